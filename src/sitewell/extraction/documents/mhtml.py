"""Web pages that a browser or Word saved as one file."""

import email
from dataclasses import replace

from sitewell import urls
from sitewell.errors import PageError
from sitewell.extraction.settings import RawPage, Settings
from sitewell.extraction.webpages import read_webpage
from sitewell.media import Kind
from sitewell.page import Content


def read_mhtml(body: bytes, url: str | None, settings: Settings) -> Content:
    message = email.message_from_bytes(body)
    pages = [part for part in message.walk() if part.get_content_type() in ("text/html", "application/xhtml+xml")]
    if not pages:
        raise PageError("the MHTML file is broken: it holds no web page")
    page = next((part for part in pages if part["Content-ID"] == message.get_param("start", "")), pages[0])
    html = page.get_payload(decode=True)
    assert isinstance(html, bytes)
    # Its links were written for the place that it was saved from.
    origin = urls.resolve("about:blank", str(page["Content-Location"] or ""))
    source = RawPage(html, Kind.HTML, origin if origin and urls.is_web(origin) else url, page.get_content_charset())
    content = read_webpage(source, replace(settings, include_selectors=())).content
    return replace(content, canonical=None)
