"""The commands and their flags. A flag that is not given is left out, so `CrawlOptions` holds the defaults."""

import argparse
import sys
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from sitewell.errors import UsageError
from sitewell.version import VERSION

_FLAGS = {
    "include_selectors": "--include-selector",
    "exclude_selectors": "--exclude-selector",
    "cookies": "--cookie",
    "headers": "--header",
    "tokens": "--token",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removeprefix('argument ')} (see {self.prog} --help)")


def flag_for(field: str) -> str:
    return _FLAGS.get(field, f"--{field.replace('_', '-')}")


def parse(argv: Sequence[str] | None) -> Namespace:
    parser = _Parser(prog="sitewell", description="Turns websites into knowledge bases that stay true.")
    parser.add_argument("--version", action="version", version=f"sitewell {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_flags in (
        ("crawl", "save a site as a folder of Markdown; run it again to resume or refresh", _crawl),
        ("extract", "print one page or file as Markdown", _extract),
        ("filter", "copy the pages about a subject into a folder of their own", _filter),
        ("map", "list the URLs of a whole site without saving its pages", _map),
        ("search", "find the passages of a crawled folder that answer a question", _search),
        ("mcp", "let an assistant search and read a crawled folder, by MCP over stdio", _input),
        ("serve", "run the API and the web app", _serve),
        ("worker", "share the work of servers that use PostgreSQL", _worker),
        ("keys", "list, add and revoke a server's API keys", _keys),
        ("backup", "copy a server's data, while it runs, to a folder or into PostgreSQL", _backup),
        ("doctor", "check what works on this machine", lambda _: None),
    ):
        add_flags(
            commands.add_parser(name, help=summary, description=summary, argument_default=SUPPRESS, allow_abbrev=False)
        )
    if not (sys.argv[1:] if argv is None else argv):
        parser.print_help(sys.stderr)
        raise UsageError("a command is needed, as in: sitewell crawl example.com/docs")
    arguments, rest = parser.parse_known_args(argv)
    # argparse takes only the first run of positional arguments, and people put URLs anywhere.
    if rest and ("sources" not in arguments or any(word.startswith("-") for word in rest)):
        raise UsageError(f"unknown arguments: {' '.join(rest)} (see sitewell {arguments.command} --help)")
    if "sources" in arguments:
        arguments.sources = [*arguments.sources, *rest]
    return arguments


def _crawl(parser: ArgumentParser) -> None:
    _sources(parser, "URL", "where to start; example.com/docs is enough")
    add = parser.add_argument_group("output").add_argument
    add("--output", type=_path, default=Path(".tmp/crawled"), metavar="DIR", help="the folder (default .tmp/crawled)")
    add("--format", type=_word, choices=("md", "json", "both"), default="both", help="pages/, content.json or both")
    add("--prune", action="store_true", help="delete the pages that are gone, rather than marking them")
    add("--include-images", action="store_true", default=False, help="download images and link the copies")
    add("--chunks", action="store_true", default=False, help="also write chunks.jsonl, for a vector store")
    add("--llms-txt", action="store_true", default=False, help="also write llms.txt and llms-full.txt")
    _reach(parser, "default 2", "default 100")
    _content(parser)
    _requests(parser, "0.5")


def _extract(parser: ArgumentParser) -> None:
    _sources(parser, "URL|FILE|-", "the page; with a FILE or -, --url says where it came from")
    add = parser.add_argument_group("output").add_argument
    add("--output", type=_path, default=None, metavar="FILE", help="default: standard output")
    add("--format", type=_word, choices=("md", "json"), default="md", help="default md")
    _content(parser)
    _requests(parser, "0")


def _filter(parser: ArgumentParser) -> None:
    _input(parser)
    add = parser.add_argument
    add("--subject", required=True, metavar="TOPIC", help="what the pages should be about")
    add("--output", type=_path, required=True, metavar="DIR", help="the new folder")
    add("--threshold", type=_share, metavar="0..1", help="the least relevance to keep (default 0.3)")


def _map(parser: ArgumentParser) -> None:
    _sources(parser, "URL", "where to start")
    _reach(parser, "default none", "default none")
    _requests(parser, "auto")


def _search(parser: ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", default=[], metavar="QUERY", help="put -- before one that starts with -")
    _input(parser)
    parser.add_argument("--limit", type=_whole, default=10, metavar="N", help="the most hits (default 10)")
    parser.add_argument("--json", action="store_true", default=False, help="print a JSON array")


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
    add("name", nargs="?", type=str.strip, default=None, metavar="TENANT|ID", help="whose new key, or which to revoke")
    _data(parser)


def _backup(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="DIR|URL", help="a new folder, or an empty postgresql:// database")
    _data(parser)


def _data(parser: ArgumentParser) -> None:
    meaning = "the server's data folder (default: SITEWELL_DATA, or sitewell-data)"
    parser.add_argument("--data", type=_path, default=None, metavar="DIR", help=meaning)


def _input(parser: ArgumentParser) -> None:
    parser.add_argument("--input", type=_path, required=True, metavar="DIR", help="a folder that sitewell crawl wrote")


def _sources(parser: ArgumentParser, name: str, meaning: str) -> None:
    parser.add_argument("sources", nargs="*", default=[], metavar=name, help=meaning)
    parser.add_argument("--url", action="append", default=[], help="the same as giving a URL first")


def _reach(parser: ArgumentParser, depth: str, pages: str) -> None:
    add = parser.add_argument_group("which pages").add_argument
    add("--depth", type=_count, metavar="N|none", help=f"link hops from a start URL ({depth})")
    add("--max-pages", type=_count, metavar="N|none", help=f"pages to keep ({pages})")
    add("--max-requests", type=_budget, metavar="N|none|auto", help="pages to ask for (auto: 20 times --max-pages)")
    add("--all", action="store_true", help="short for --depth none --max-pages none --delay auto")
    add("--subject", metavar="TOPIC", help="keep only the pages about this")
    add("--filter", action="append", metavar="PATTERN", help="keep only paths that hold this text or fit this glob")
    add("--exclude", action="append", metavar="PATTERN", help="never request such paths")
    add("--same-domain", action=BooleanOptionalAction, help="stay on the start URL's site (default)")
    add("--same-path", action="store_true", help="stay under the start URL's folder")
    add("--allow-subdomains", action="store_true", help="follow links to subdomains too")
    add("--sitemap", action="store_true", help="also start from the site's sitemaps")
    add("--documents", action="store_true", help="read PDF, Word, PowerPoint and Excel files too")
    add("--skip-404", action=BooleanOptionalAction, help="a broken link does not fail the crawl (default)")


def _content(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("what of a page").add_argument
    add("--include-code", action=BooleanOptionalAction, help="keep code blocks (default)")
    add("--include-links", action=BooleanOptionalAction, help="keep links (default)")
    add("--image-links", action="store_true", help="keep images, as links to the site")
    add("--include-selector", dest="include_selectors", action="append", metavar="CSS", help="keep only these parts")
    add("--exclude-selector", dest="exclude_selectors", action="append", metavar="CSS", help="drop these parts")


def _requests(parser: ArgumentParser, delay: str) -> None:
    add = parser.add_argument_group("requests").add_argument
    add("--delay", type=_delay, metavar="SECONDS|auto", help=f"between requests to one host (default {delay})")
    add("--timeout", type=_number, metavar="SECONDS", help="for one whole reply (default 30)")
    add("--retries", type=_whole, metavar="N", help="after a passing failure (default 3)")
    add("--concurrency", type=_whole, metavar="N", help="requests at once (default 16)")
    add("--ignore-robots", action="store_true", help="disregard robots.txt")
    add("--cookie", dest="cookies", action="append", metavar='"a=1; b=2"', help="sent to the start URL's site only")
    add("--header", dest="headers", action="append", type=_header, metavar='"K: V"', help="likewise")
    add("--user-agent", metavar="TEXT", help="what Sitewell calls itself")
    add("--proxy", metavar="URL", help="default: the http_proxy and https_proxy variables")
    _browser(parser)


def _browser(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("browser", "Any flag from --token to --wait-for implies --render-js.").add_argument
    add("--render-js", action=BooleanOptionalAction, help="always or never (default: the pages that need it)")
    add("--token", dest="tokens", action="append", type=_token, metavar="NAME=VALUE", help="put in local storage")
    add("--click", action="append", metavar="CSS", help="press these, again while that shows more")
    add("--scroll", type=_word, choices=("full", "step"), help="jump to the end, or go a screen at a time")
    add("--iframes", action="store_true", help="read every iframe (default: where the page is little else)")
    add("--sleep", type=_number, metavar="SECONDS", help="wait this long after the page is ready")
    add("--wait-for", metavar="CSS", help="wait until this is on the page")
    add("--implicit-timeout", type=_number, metavar="SECONDS", help="for content to appear (default 10)")
    add("--page-load-timeout", type=_whole, metavar="MS", help="for the page to load (default 30000)")
    add("--script-timeout", type=_whole, metavar="MS", help="for its scripts to finish (default 30000)")


def _word(text: str) -> str:
    return text.strip().lower()


def _path(text: str) -> Path:
    if not text.strip():
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser()


def _whole(text: str, otherwise: str = "") -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number{otherwise}") from None


def _port(text: str) -> int:
    if not 0 <= (port := _whole(text)) <= 65_535:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 65535")
    return port


def _count(text: str) -> int | None:
    return None if _word(text) == "none" else _whole(text, " or none")


def _budget(text: str) -> int | str | None:
    return "auto" if _word(text) == "auto" else _count(text)


def _number(text: str, otherwise: str = "") -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 0.5{otherwise}") from None


def _delay(text: str) -> float | str:
    return "auto" if _word(text) == "auto" else _number(text, " or auto")


def _share(text: str) -> float:
    if not 0 <= (share := _number(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 1")
    return share


def _token(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError("a token looks like NAME=VALUE")
    return name, value


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise argparse.ArgumentTypeError('a header looks like "Name: value"')
    return name, value
