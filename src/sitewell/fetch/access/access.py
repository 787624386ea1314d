"""The secrets that the user gave, and where they may go."""

import re
from base64 import b64encode
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from sitewell import urls
from sitewell.cookies import Cookie, host_and_port, read_cookie_file
from sitewell.errors import SignInError
from sitewell.options import RunOptions, credentials

_NAMES_NOBODY = re.compile(r"accept(-.*)?|user-agent|referer|dnt|cache-control|pragma|from", re.I)


class Access:
    """They go to the sites that they were given for, and never from https down to http."""

    def __init__(self, options: RunOptions) -> None:
        given = {name.title(): value for name, value in options.headers.items()}
        pairs = (pair.strip().partition("=") for pair in given.pop("Cookie", "").split(";"))
        self.cookies = {name: value for name, _, value in pairs if name} | options.cookies
        others = set(credentials()) - {"headers", "passwords"}
        has_other_secrets = bool(self.cookies) or any(getattr(options, name) for name in others)
        self._headers: dict[tuple[str, str], dict[str, str]] = {}
        self._basic: dict[tuple[str, str], str] = {}
        for parts in map(urls.split, options.sites):
            for scheme in {parts.scheme, "https"}:
                headers = self._headers.setdefault((scheme, parts.site), dict(given))
                if userinfo := options.passwords.get(parts.origin):
                    headers["Authorization"] = _basic(unquote_to_bytes(userinfo if ":" in userinfo else f"{userinfo}:"))
        names = (name for headers in self._headers.values() for name in headers)
        # A language header says nothing of who is asking.
        self.is_signed_in = has_other_secrets or not all(map(_NAMES_NOBODY.fullmatch, names))
        self._login = urls.split(options.login.url) if options.login else None
        self.file_cookies = list(self._bound(read_cookie_file(options.cookie_file))) if options.cookie_file else []

    @property
    def origins(self) -> list[str]:
        spellings = (f"{scheme}://{www}{site}" for scheme, site in self._headers for www in ("", "www."))
        return [origin for origin in spellings if urls.resolve(origin, "/")]  # An address takes no `www.`.

    def covers(self, url: str) -> bool:
        parts = urls.split(url)
        return (parts.scheme, parts.site) in self._headers

    def is_https_only(self, url: str) -> bool:
        parts = urls.split(url)
        is_trusted = self.covers(url) or self.may_sign_in_at(url)
        return parts.scheme == "https" and is_trusted and ("http", parts.site) not in self._headers

    def may_sign_in_at(self, url: str) -> bool:
        """Whether the log-in's password may go there."""
        if self._login is None or not urls.is_web(url):
            return False
        parts = urls.split(url)
        is_safe = parts.scheme == "https" or self._login.scheme == "http"
        return is_safe and (parts.site == self._login.site or self.covers(url))

    def use_basic_auth(self, url: str, username: str, password: str) -> None:
        """For a log-in URL that asks for it, in place of showing a form."""
        parts = urls.split(url)
        for scheme in {parts.scheme, "https"}:
            self._basic[scheme, parts.site] = _basic(f"{username}:{password}".encode())

    def headers_for(self, url: str) -> dict[str, str]:
        """Without cookies, which the jar and the browser add."""
        parts = urls.split(url)
        headers, basic = self._headers.get((parts.scheme, parts.site), {}), self._basic.get((parts.scheme, parts.site))
        return headers | {"Authorization": basic} if basic else headers

    def _bound(self, cookies: list[Cookie]) -> Iterator[Cookie]:
        """An export holds every site's cookies and no ports. Those of the given sites are kept, for their ports."""
        for origin in [*self.origins, *([self._login.origin] if self._login else [])]:
            host, port = host_and_port(origin)
            secure = self.is_https_only(origin)
            fitting = (cookie for cookie in cookies if cookie.fits_host(host))
            yield from (cookie._replace(port=port, secure=cookie.secure or secure) for cookie in fitting)


def misdirected(url: str) -> SignInError:
    """For a form that would send the password where it may not go."""
    place = urls.split(url).origin if urls.is_web(url) else "an address that is not http or https"
    return SignInError(
        f"its form leads to {place}, and the password goes only to the sites of the log-in URL and the start URLs,"
        " and never from https to http"
    )


def _basic(login: bytes) -> str:
    return f"Basic {b64encode(login).decode()}"
