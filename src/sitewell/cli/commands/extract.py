"""sitewell extract"""

import asyncio
import json
import os
import re
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from sitewell import limits, urls
from sitewell.cli.summary import with_advice
from sitewell.cli.terminal import give, say
from sitewell.cli.translation import is_file_name, options_of, start_urls_of
from sitewell.cli.variables import add_secrets
from sitewell.errors import OptionError, PageError, SitewellError, UsageError
from sitewell.extraction.pool import Pool
from sitewell.extraction.settings import RawPage, Settings
from sitewell.folder.disk import explained
from sitewell.folder.listings import content_entry
from sitewell.library import ascrape
from sitewell.media import DOCUMENT_KINDS, Kind, kind_of_file
from sitewell.options import RunOptions, Tag, tagged
from sitewell.page import Content, Page

_FOR_URLS_ONLY = "the browser reads only URLs; serve the file, as with python -m http.server, and give its URL"
_QUALITIES = {".png": None, ".jpg": 85, ".jpeg": 85}
_COLOUR = re.compile(rb"\x1b\[[\d;]*[mK]")


def run(arguments: Namespace) -> int:
    if len(arguments.sources) > 1 or len(arguments.url) > 1 or not (arguments.sources or arguments.url):
        raise UsageError("extract takes one URL, one file, or - for standard input")
    name = (arguments.sources or arguments.url)[0]
    try:
        if arguments.sources and _is_local(name):
            options = _with_screenshot(options_of(arguments), arguments)
            if needy := next((each for each in ("render_js", *tagged(Tag.RENDERS)) if getattr(options, each)), None):
                raise OptionError(needy, _FOR_URLS_ONLY)
            url = urls.page_address(urls.parse_start_url(arguments.url[0])) if arguments.url else None
            content = asyncio.run(_read_file(name, url, Settings.of(options)))
        elif arguments.sources and arguments.url:
            raise UsageError("extract takes one URL")
        else:
            start_urls = start_urls_of(arguments)
            add_secrets(arguments, start_urls)
            options = _with_screenshot(options_of(arguments, start_urls), arguments)
            content = page = asyncio.run(ascrape(start_urls[0], options))
            url = page.url
            if arguments.image:
                _save_screenshot(page, arguments.image)
    except PageError as error:
        raise SitewellError(with_advice(str(error), error.code)) from None

    if content.unread_pages:
        say(f"{len(content.unread_pages):,} of the PDF's pages could not be read; a warning in its text says why.")
    text = content.markdown
    if arguments.format == "json":
        fields = {"url": url, "title": content.title, "content_hash": content.content_hash} | content_entry(content)
        text = json.dumps(fields | {"text": content.text, "links": content.links}, ensure_ascii=False, indent=2)
    if arguments.output is None or str(arguments.output) == "-":
        give(text)
    else:
        with explained(arguments.output, "write"):
            arguments.output.parent.mkdir(parents=True, exist_ok=True)
            arguments.output.write_text(text + "\n", "utf-8", newline="\n")
    return 0


def _with_screenshot(options: RunOptions, arguments: Namespace) -> RunOptions:
    if arguments.image is None:
        if arguments.full_page:
            raise UsageError("--full-page goes only with --screenshot FILE")
        return options
    suffix = arguments.image.suffix.lower()
    if suffix not in _QUALITIES:
        raise OptionError("screenshot", "takes the name of a .png or .jpg file")
    extent = "full" if arguments.full_page else "viewport"
    fields: dict[str, Any] = {"screenshot": extent, "screenshot_quality": _QUALITIES[suffix]}
    return RunOptions(**dict(options) | fields)


def _save_screenshot(page: Page, path: Path) -> None:
    if page.screenshot is None:
        raise PageError(f"{page.url}: it is not an HTML page, so there is no screenshot of it")
    with explained(path, "write"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(page.screenshot)


def _is_local(name: str) -> bool:
    return name == "-" or os.path.lexists(name) or name.startswith(("/", ".", "~")) or is_file_name(name)


async def _read_file(name: str, url: str | None, settings: Settings) -> Content:
    shown = "standard input" if name == "-" else name
    with explained(Path(shown), "read"), sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
        body = file.read(limits.DOCUMENT_BYTES + 1)
    kind = kind_of_file(name, body)
    most = limits.DOCUMENT_BYTES if kind in DOCUMENT_KINDS else limits.PAGE_BYTES
    pool = Pool()
    try:
        if len(body) > most:
            raise PageError(f"it is larger than the limit of {most // limits.MB} MB")
        if kind is Kind.OTHER:
            raise PageError("it is not HTML, Markdown, plain text or a document of a known format")
        if kind in (Kind.MARKDOWN, Kind.TEXT):
            body = _COLOUR.sub(b"", body)
        reading = await pool.read(RawPage(body, kind, url), settings)
        content, problem, is_shell = reading.content, reading.problem, reading.is_shell
        if is_shell and not content.markdown:
            raise PageError(f"the page has no content until its scripts run, and {_FOR_URLS_ONLY}")
        if problem or not content.markdown:
            raise PageError(problem or "the page has no content")
    except PageError as error:
        raise PageError(f"{shown}: {error}") from None
    finally:
        await pool.close()
    return content if content.title or name == "-" else replace(content, title=Path(name).name)
