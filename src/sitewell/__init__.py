"""Sitewell turns websites into knowledge bases that stay true."""

from importlib import import_module
from typing import TYPE_CHECKING

from sitewell.version import VERSION as __version__  # noqa: F401, N811

if TYPE_CHECKING:
    from sitewell.errors import SitewellError
    from sitewell.library import acrawl, ascrape, crawl, extract, scrape
    from sitewell.options import CrawlOptions, Login
    from sitewell.page import Content, Page

__all__ = [
    "Content",
    "CrawlOptions",
    "Login",
    "Page",
    "SitewellError",
    "acrawl",
    "ascrape",
    "crawl",
    "extract",
    "scrape",
]

_MODULES = {"Content": "page", "Page": "page", "CrawlOptions": "options", "Login": "options", "SitewellError": "errors"}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `--help` and the extraction workers start quickly.
    if name == "spider":
        return import_module("sitewell.spider")
    if name not in __all__:
        raise AttributeError(f"module 'sitewell' has no attribute {name!r}")
    return getattr(import_module(f"sitewell.{_MODULES.get(name, 'library')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
