"""Cookies and headers that the user gave, and where they may go."""

from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import unquote_to_bytes

from sitewell import urls
from sitewell.options import CrawlOptions


class Credentials:
    """They go to the sites of the start URLs as typed, and never from https down to http."""

    def __init__(self, start_urls: Iterable[str], options: CrawlOptions) -> None:
        given = {name.title(): value for name, value in options.headers.items()}
        if options.cookies:
            pairs = [given.get("Cookie", ""), *(f"{name}={value}" for name, value in options.cookies.items())]
            given["Cookie"] = "; ".join(filter(None, pairs))
        self._headers: dict[tuple[str, str], dict[str, str]] = {}
        for parts in map(urls.split, start_urls):
            for scheme in {parts.scheme, "https"}:
                headers = self._headers.setdefault((scheme, parts.site), dict(given))
                if parts.userinfo:
                    login = unquote_to_bytes(parts.userinfo if ":" in parts.userinfo else f"{parts.userinfo}:")
                    headers["Authorization"] = f"Basic {b64encode(login).decode()}"

    def headers_for(self, url: str) -> dict[str, str]:
        parts = urls.split(url)
        return self._headers.get((parts.scheme, parts.site), {})
