"""Flags into the core's own words."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

from sitewell import urls
from sitewell.cli.flags import PASSWORD_VARIABLE
from sitewell.cli.variables import secret_for
from sitewell.crawling import runs
from sitewell.errors import UsageError
from sitewell.options import CrawlOptions, RunOptions

_NUMBER = re.compile(r"\d+(\.\d+)?")
_BARE_WORD = re.compile(r"(?!localhost$)([^./:]*[.:]?|[^./:]*=.*)", re.I | re.S)
# Of these only .md also ends host names, and far more often it ends a file's.
_FILE_NAME = re.compile(
    r".*\.([mx]?html?|mht|txt|md|markdown|rst|pdf|docx?|pptx?|xlsx?|od[tsp]|rtf|epub|[ct]sv|json|xml|js)", re.I
)


def options_of(arguments: Namespace, start_urls: Sequence[str] = ()) -> RunOptions:
    given = {name: value for name, value in vars(arguments).items() if name in CrawlOptions.model_fields}
    if "login_url" in arguments or "login_user" in arguments:
        given["login"] = _login_of(arguments, start_urls)
    if "basic_auth" in arguments:
        given["passwords"] = dict.fromkeys((urls.split(url).origin for url in start_urls), _userinfo(arguments))
    defaults = getattr(arguments, "option_defaults", {})
    return runs.checked(RunOptions(**defaults | given), start_urls)


def start_urls_of(arguments: Namespace) -> list[str]:
    """A stray word must not become a host, which would be sent the credentials."""
    typed = [*arguments.sources, *arguments.url]
    if not typed and "url_file" not in arguments:
        raise UsageError(f"a URL is needed, as in: sitewell {arguments.command} example.com/docs")
    for word in map(str.strip, arguments.sources):
        if _NUMBER.fullmatch(word) or ((len(typed) > 1 or "url_file" in arguments) and _BARE_WORD.fullmatch(word)):
            shown = re.sub(r"(?s)=.*", "=...", word)  # It may be a cookie that lost its quotes.
            raise UsageError(f"{shown!r} {_why_stray(word)}")
    for word in typed:
        is_there = os.path.isfile(word)  # noqa: PTH113 - Path raises on a long URL.
        if is_there or ("/" not in word and is_file_name(word)):
            raise UsageError(
                f"{word} names a file; a URL starts with https:// or http://; extract FILE reads a file"
                + ", and --url-file a list of URLs" * (arguments.command != "extract")
            )
    found = list(map(urls.parse_start_url, typed))
    if "url_file" in arguments:
        from sitewell.cli.url_lists import read_url_list

        found += read_url_list(None if str(arguments.url_file) == "-" else arguments.url_file)
    return found


def is_file_name(word: str) -> bool:
    """Whether it reads as a relative path to a file rather than as a URL."""
    first, slash, _ = word.partition("/")
    is_host = slash and ("." in first or ":" in first or first == "localhost")
    return not is_host and _FILE_NAME.fullmatch(word) is not None


def _login_of(arguments: Namespace, start_urls: Sequence[str]) -> dict[str, str]:
    if "login_user" not in arguments:
        raise UsageError("--login-url needs --login-user, the name to sign in with")
    url = getattr(arguments, "login_url", None) or next(iter(start_urls), None)  # A private site shows its form there.
    if url is None:
        raise UsageError("--login-user needs a URL to sign in to")
    password = getattr(arguments, "login_password", None) or secret_for("login_password", start_urls)
    if not password and sys.stdin and sys.stdin.isatty():
        from getpass import getpass

        with suppress(EOFError):
            password = getpass(f"Password of {arguments.login_user}: ")
    if not password:
        raise UsageError(f"--login-user needs a password: set {PASSWORD_VARIABLE}, or run in a terminal to be asked")
    return {"url": url, "username": arguments.login_user, "password": password}


def _userinfo(arguments: Namespace) -> str:
    if ":" not in arguments.basic_auth:
        raise UsageError("basic auth must look like user:password")
    return quote(arguments.basic_auth, safe=":")


def _why_stray(word: str) -> str:
    if word.startswith(("–", "—")):
        return "is not a URL or a flag; a flag begins with two hyphens"
    if word.lower() in ("true", "false", "yes", "no", "on", "off"):
        return "is not a URL, and a switch takes no value: write --same-domain or --no-same-domain, for example"
    return "is not a URL; quote a value that holds a space, or put http:// before a host's name"
