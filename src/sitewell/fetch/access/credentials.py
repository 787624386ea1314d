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
        pairs = (pair.strip().partition("=") for pair in given.pop("Cookie", "").split(";"))
        self.cookies = {name: value for name, _, value in pairs if name} | options.cookies
        if self.cookies:
            given["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        self._headers: dict[tuple[str, str], dict[str, str]] = {}
        for parts in map(urls.split, start_urls):
            for scheme in {parts.scheme, "https"}:
                headers = self._headers.setdefault((scheme, parts.site), dict(given))
                if parts.userinfo:
                    login = unquote_to_bytes(parts.userinfo if ":" in parts.userinfo else f"{parts.userinfo}:")
                    headers["Authorization"] = f"Basic {b64encode(login).decode()}"

    @property
    def origins(self) -> list[str]:
        spellings = (f"{scheme}://{www}{site}" for scheme, site in self._headers for www in ("", "www."))
        return [origin for origin in spellings if urls.resolve(origin, "/")]  # An address takes no `www.`.

    def extra_headers(self, url: str) -> dict[str, str]:
        """For a browser, which keeps its cookies itself."""
        return {name: value for name, value in self.headers_for(url).items() if name != "Cookie"}

    def headers_for(self, url: str) -> dict[str, str]:
        parts = urls.split(url)
        return self._headers.get((parts.scheme, parts.site), {})
