"""Shorthands for reading HTML as a page."""

from sitewell.extraction.reading import read
from sitewell.extraction.settings import RawPage, Settings
from sitewell.page import Content

SITE = "https://site.test"
URL = f"{SITE}/docs/page.html"


def page(html: str | bytes, **settings) -> Content:
    return read(RawPage(html, url=URL), Settings(**settings)).content


def content_of(html: str, head: str = "", **settings) -> Content:
    """All of `html` counts as content, so that these tests do not depend on how content is chosen."""
    return page(f"<!doctype html><head>{head}</head><main>{html}</main>", include_selectors=("main",), **settings)


def markdown_of(html: str, head: str = "", **settings) -> str:
    return content_of(html, head, **settings).markdown
