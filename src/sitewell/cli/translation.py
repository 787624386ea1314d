"""Flags into the core's own words."""

from argparse import Namespace
from typing import Any

from sitewell import urls
from sitewell.crawling import runs
from sitewell.errors import UsageError
from sitewell.options import CrawlOptions

WHOLE_SITE: dict[str, Any] = {"depth": None, "max_pages": None, "delay": "auto"}


def options_of(arguments: Namespace, **defaults: Any) -> CrawlOptions:
    given = {name: value for name, value in vars(arguments).items() if name in CrawlOptions.model_fields}
    if "cookies" in given:
        given["cookies"] = "\n".join(given["cookies"])
    given |= {name: dict(given[name]) for name in ("headers", "tokens") if name in given}
    if getattr(arguments, "include_images", False):
        given["image_links"] = True
    return runs.checked(CrawlOptions(**defaults | (WHOLE_SITE if "all" in arguments else {}) | given))


def start_urls_of(arguments: Namespace) -> list[str]:
    typed = [*arguments.sources, *arguments.url]
    if not typed:
        raise UsageError(f"a URL is needed, as in: sitewell {arguments.command} example.com/docs")
    return list(map(urls.parse_start_url, typed))
