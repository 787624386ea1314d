"""The commands and their flags. A flag that is not given is left out, so `CrawlOptions` holds the defaults."""

import argparse
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from sitewell.errors import UsageError
from sitewell.version import VERSION


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removeprefix('argument ')} (see {self.prog} --help)")


def parse(argv: Sequence[str] | None) -> Namespace:
    words = sys.argv[1:] if argv is None else argv
    parser = _Parser(prog="sitewell", description="Turns websites into knowledge bases that stay true.")
    parser.add_argument("--version", action="version", version=f"sitewell {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_flags in (
        ("crawl", "save a site as a folder of Markdown; run it again to resume or refresh", _crawl),
        ("refresh", "run a folder's crawl again, with the options that it remembers", _refresh),
        ("extract", "print one page or file as Markdown", _extract),
        ("filter", "copy the pages about a subject into a folder of their own", _filter),
        ("map", "list the URLs of a whole site without saving its pages", _map),
        ("search", "find the passages of a crawled folder that answer a question", _search),
        ("read", "print one page of a crawled folder, or one section of it", _read),
        ("embed", "prepare all of a crawled folder for search by meaning, ahead of time", _input),
        ("mcp", "let an assistant search and read a crawled folder, by MCP over stdio", _input),
        ("serve", "run the API and the web app", _serve),
        ("load", "make a crawled folder a server's knowledge base", _load),
        ("worker", "share the work of servers that use PostgreSQL", _worker),
        ("keys", "list, add and revoke a server's API keys", _keys),
        ("backup", "copy a server's data, while it runs, to a folder or into PostgreSQL", _backup),
        ("rotate-secret", "encrypt a stopped server's credentials with a new secret key", _data),
        ("doctor", "check what works on this machine", lambda _: None),
    ):
        command = commands.add_parser(
            name, help=summary, description=summary, argument_default=SUPPRESS, allow_abbrev=False
        )
        if name in words[:1]:
            add_flags(command)
    if not words:
        parser.print_help(sys.stderr)
        raise UsageError("a command is needed, as in: sitewell crawl example.com/docs")
    arguments, rest = parser.parse_known_args(argv)
    # argparse takes only the first run of positional arguments, and people put URLs anywhere.
    if rest and ("sources" not in arguments or any(word.startswith("-") for word in rest)):
        raise UsageError(f"unknown arguments: {' '.join(rest)} (see sitewell {arguments.command} --help)")
    if "sources" in arguments:
        arguments.sources = [*arguments.sources, *rest]
    _expand_all(arguments)
    if "config" in arguments:
        _add_config(arguments)
    if arguments.command == "refresh":
        if "output" in arguments and arguments.folder not in (None, arguments.output):
            raise UsageError("--output names another folder than the one to refresh")
        if not (folder := arguments.folder or getattr(arguments, "output", None)):
            raise UsageError("a folder is needed, as in: sitewell refresh manual")
        arguments.output = folder
    elif arguments.command == "crawl" and "output" not in arguments:
        arguments.output = Path(".tmp/crawled")
    return arguments


def _expand_all(arguments: Namespace) -> None:
    if "all" in arguments:
        from sitewell.cli.flags import WHOLE_SITE

        vars(arguments).update(WHOLE_SITE | vars(arguments))


def _add_config(arguments: Namespace) -> None:
    """A flag wins. One file serves every command, and each takes from it what it has a use for."""
    from sitewell.cli.config import read_config

    _crawl(parser := _Parser(argument_default=SUPPRESS, allow_abbrev=False))
    _expand_all(configured := read_config(arguments.config, parser))
    given = vars(configured)
    start_urls = given.pop("url", [])
    if arguments.sources or arguments.url or "url_file" in arguments:
        given.pop("url_file", None)
    else:
        arguments.url = start_urls
    if getattr(arguments, "folder", None):
        given.pop("output", None)
    vars(arguments).update(given | vars(arguments))


def _crawl(parser: ArgumentParser) -> None:
    _sources(parser, "URL", "where to start; example.com/docs is enough")
    _run(parser)


def _refresh(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=_path, default=None, metavar="DIR", help="one that crawl wrote")
    _sources(parser, "URL", "in place of the start URLs that it remembers")
    _run(parser)


def _run(parser: ArgumentParser) -> None:
    _files(parser)
    add = parser.add_argument_group("running unattended").add_argument
    add("--json", action="store_true", help="print the run's report on standard output")
    add("--quiet", action="store_true", help="say nothing but errors")
    add("--dry-run", action="store_true", help="say what would change, and write nothing")
    add = parser.add_argument_group("output").add_argument
    add("--output", type=_path, metavar="DIR", help="the folder (default .tmp/crawled)")
    add("--format", type=_word, choices=("md", "json", "both"), help="pages/, content.json or both (the default)")
    add("--include-images", action=argparse.BooleanOptionalAction, help="download images and link the copies")
    add("--chunks", action=argparse.BooleanOptionalAction, help="also write chunks.jsonl, for a vector store")
    add("--llms-txt", action=argparse.BooleanOptionalAction, help="also write llms.txt and llms-full.txt")
    _options(parser, "crawl")


def _extract(parser: ArgumentParser) -> None:
    _sources(parser, "URL|FILE|-", "the page; with a FILE or -, --url says where it came from")
    add = parser.add_argument_group("output").add_argument
    add("--output", type=_path, default=None, metavar="FILE", help="default: standard output")
    add("--format", type=_word, choices=("md", "json"), default="md", help="default md")
    add("--screenshot", dest="image", type=_path, default=None, metavar="FILE", help="also save a .png or .jpg of it")
    add("--full-page", action="store_true", default=False, help="the screenshot shows the whole length of the page")
    _options(parser, "extract")


def _filter(parser: ArgumentParser) -> None:
    _input(parser)
    add = parser.add_argument
    add("--subject", required=True, metavar="TOPIC", help="what the pages should be about")
    add("--output", type=_path, required=True, metavar="DIR", help="the new folder")
    add("--threshold", type=_share, metavar="0..1", help="the least relevance to keep (default 0.3)")


def _map(parser: ArgumentParser) -> None:
    _sources(parser, "URL", "where to start")
    _files(parser)
    _options(parser, "map")


def _search(parser: ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", default=[], metavar="QUERY", help="put -- before one that starts with -")
    _input(parser)
    parser.add_argument("--limit", type=_whole, default=10, metavar="N", help="the most hits (default 10)")
    modes = ("hybrid", "words", "meaning")
    parser.add_argument("--mode", type=_word, choices=modes, default="hybrid", help="default hybrid, which is both")
    parser.add_argument("--url-prefix", default="", metavar="URL", help="only pages whose address starts with this")
    parser.add_argument("--include-gone", action="store_true", default=False, help="also pages that are withdrawn")
    parser.add_argument("--json", action="store_true", default=False, help="print a JSON array")


def _read(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("page", metavar="URL", help="as search gives it; with an #anchor, only that section")
    _input(parser)
    add("--section", default=None, metavar="HEADING", help="only this one, with its subsections")
    add("--offset", type=_count, default=0, metavar="N", help="where to go on in a long text")
    add("--include-gone", action="store_true", default=False, help="also a page that is withdrawn")


def _load(parser: ArgumentParser) -> None:
    from sitewell.cli.flags import add_flags
    from sitewell.options import Group

    add = parser.add_argument
    add("folder", type=_path, metavar="DIR", help="one that crawl wrote")
    add("--into", required=True, metavar="SLUG", help="the knowledge base, which is made if need be")
    add("--name", default=None, help="that of a new knowledge base (default: its slug)")
    add("--tenant", default="default", help="whose it is (default: that of the first key)")
    _data(parser)
    _sources(parser, "URL", "in place of the start URLs that it remembers")
    _files(parser)
    add_flags(parser, [Group.SIGN_IN], {})


def _files(parser: ArgumentParser) -> None:
    parser.add_argument("--url-file", type=_path, metavar="FILE|-", help="start URLs, one a line or a CSV column")
    parser.add_argument("--config", type=_path, metavar="FILE", help="TOML with the flags' names; a flag wins")


def _serve(parser: ArgumentParser) -> None:
    parser.add_argument("--host", type=str.strip, default="127.0.0.1", help="the address to listen on (127.0.0.1)")
    parser.add_argument("--port", type=_port, default=8000, help="default 8000")
    _data(parser)
    _worker(parser)


def _worker(parser: ArgumentParser) -> None:
    meaning = "a private network that may be reached, such as 10.0.0.0/8; repeatable"
    parser.add_argument("--allow-network", action="append", default=[], metavar="CIDR", help=meaning)


def _keys(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", type=_word, choices=("list", "create", "revoke"), default="list", help="default list")
    add("whose", nargs="?", type=str.strip, default=None, metavar="TENANT|ID", help="whose keys, or which to revoke")
    _data(parser)
    add = parser.add_argument_group("a new key").add_argument
    add("--name", metavar="LABEL", help="what it is for")
    add("--read-only", action="store_true", help="it can search and read, and can change nothing")
    add("--knowledge-base", dest="knowledge_bases", action="append", metavar="SLUG", help="only this one; repeatable")
    add("--expires", dest="expires_at", metavar="DATE", help="its last day in UTC, such as 2031-01-31")


def _backup(parser: ArgumentParser) -> None:
    parser.add_argument(
        "target", metavar="DIR|URL", help="a new folder, an earlier backup, or an empty postgresql:// database"
    )
    _data(parser)


def _data(parser: ArgumentParser) -> None:
    meaning = "the server's data folder (default: SITEWELL_DATA, or sitewell-data)"
    parser.add_argument("--data", type=_path, default=None, metavar="DIR", help=meaning)


def _input(parser: ArgumentParser) -> None:
    parser.add_argument("--input", type=_path, required=True, metavar="DIR", help="a folder that sitewell crawl wrote")


def _sources(parser: ArgumentParser, name: str, meaning: str) -> None:
    parser.add_argument("sources", nargs="*", default=[], metavar=name, help=meaning)
    parser.add_argument("--url", action="append", default=[], help="the same as giving a URL first")


def _options(parser: ArgumentParser, command: str) -> None:
    from sitewell.cli.flags import WHOLE_SITE, add_flags  # It takes pydantic, which `sitewell --help` can do without.
    from sitewell.options import Group

    left_out = {"extract": (Group.SYNC, Group.PAGES), "map": (Group.SYNC, Group.CONTENT)}.get(command, ())
    defaults = {"extract": {"delay": 0, "documents": True}, "map": WHOLE_SITE}.get(command, {})
    add_flags(parser, [group for group in Group if group not in left_out], defaults)


def _word(text: str) -> str:
    return text.strip().lower()


def _path(text: str) -> Path:
    if not text.strip():
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser()


def _whole(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number") from None


def _count(text: str) -> int:
    if (count := _whole(text)) < 0:
        raise argparse.ArgumentTypeError(f"{text!r} is negative")
    return count


def _port(text: str) -> int:
    if not 0 <= (port := _whole(text)) <= 65_535:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 65535")
    return port


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 0.5") from None


def _share(text: str) -> float:
    if not 0 <= (share := _number(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 1")
    return share
