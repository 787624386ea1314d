"""The secrets that the user gave, and where they may go."""

import re
from base64 import b64encode
from urllib.parse import unquote_to_bytes

from sitewell import urls
from sitewell.options import RunOptions, Tag, tagged

_NAMES_NOBODY = re.compile(r"accept(-.*)?|user-agent|referer|dnt|cache-control|pragma|from", re.I)


class Access:
    """They go to the sites that they were given for, and never from https down to http."""

    def __init__(self, options: RunOptions) -> None:
        given = {name.title(): value for name, value in options.headers.items()}
        pairs = (pair.strip().partition("=") for pair in given.pop("Cookie", "").split(";"))
        self.cookies = {name: value for name, _, value in pairs if name} | options.cookies
        if self.cookies:
            given["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        others = set(tagged(Tag.SECRET)).intersection(tagged(Tag.TEXT)) - {"headers", "passwords"}
        has_other_secrets = any(getattr(options, name) for name in others)
        self._headers: dict[tuple[str, str], dict[str, str]] = {}
        for parts in map(urls.split, options.sites):
            for scheme in {parts.scheme, "https"}:
                headers = self._headers.setdefault((scheme, parts.site), dict(given))
                if userinfo := options.passwords.get(parts.origin):
                    login = unquote_to_bytes(userinfo if ":" in userinfo else f"{userinfo}:")
                    headers["Authorization"] = f"Basic {b64encode(login).decode()}"
        names = (name for headers in self._headers.values() for name in headers)
        # A language header says nothing of who is asking.
        self.is_signed_in = has_other_secrets or not all(map(_NAMES_NOBODY.fullmatch, names))

    @property
    def origins(self) -> list[str]:
        spellings = (f"{scheme}://{www}{site}" for scheme, site in self._headers for www in ("", "www."))
        return [origin for origin in spellings if urls.resolve(origin, "/")]  # An address takes no `www.`.

    def covers(self, url: str) -> bool:
        parts = urls.split(url)
        return (parts.scheme, parts.site) in self._headers

    def extra_headers(self, url: str) -> dict[str, str]:
        """For a browser, which keeps its cookies itself."""
        return {name: value for name, value in self.headers_for(url).items() if name != "Cookie"}

    def headers_for(self, url: str) -> dict[str, str]:
        parts = urls.split(url)
        return self._headers.get((parts.scheme, parts.site), {})
