"""Cookies, by RFC 6265, but each bound to a port. aiohttp's jar knows no ports and refuses names that sites use."""

import re
import time
from collections.abc import Iterable, Iterator
from http.cookiejar import http2time  # type: ignore[attr-defined]
from typing import Any

from sitewell import urls
from sitewell.cookies import Cookie, host_and_port
from sitewell.fetch.access.access import Access

_MOST_COOKIES = 3_000
_LONGEST_COOKIE = 4_096
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_IS_ADDRESS = re.compile(r"[\d.]+|\[.*")


class Jar:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._cookies: dict[tuple[Any, ...], Cookie] = {}
        self.generation = 0  # The reply to a request from before `reset` must not bring the old session back.
        self.reset()

    def __iter__(self) -> Iterator[Cookie]:
        now = time.time()
        return iter([cookie for cookie in self._cookies.values() if cookie.expires is None or cookie.expires > now])

    def reset(self) -> None:
        """Leaves only those of the user's cookie file."""
        self._cookies = {cookie.identity: cookie for cookie in self._access.file_cookies if cookie.fits_a_header}
        self.generation += 1

    def put(self, cookie: Cookie) -> None:
        if cookie.expires is not None and cookie.expires <= time.time():
            self._cookies.pop(cookie.identity, None)
            return
        if len(self._cookies) >= _MOST_COOKIES and cookie.identity not in self._cookies:
            self._cookies.popitem()  # The session is among the first, so a flood must not push those out.
        self._cookies[cookie.identity] = cookie

    def take(self, url: str, set_cookie_headers: Iterable[str]) -> None:
        for header in set_cookie_headers:
            if cookie := _parsed(header, url):
                # A session that began over https stays there, unless the user named the site's http address too.
                self.put(cookie._replace(secure=True) if self._access.is_https_only(url) else cookie)

    def header_for(self, url: str) -> str:
        """With the cookies that the user typed, but for those that the site has replaced."""
        given = self._access.cookies if self._access.covers(url) else {}
        if not (given or self._cookies):
            return ""
        is_named = self._access.covers(url)
        fitting = [cookie for cookie in self if cookie.goes_to(url, is_named=is_named)]
        fitting.sort(key=lambda cookie: -len(cookie.path))
        names = {cookie.name for cookie in fitting}
        pairs = [pair for pair in given.items() if pair[0] not in names] + [cookie[:2] for cookie in fitting]
        return "; ".join(f"{name}={value}" if name else value for name, value in pairs)

    def dump(self) -> list[list[Any]]:
        return list(map(list, self))

    def load(self, dumped: list[list[Any]]) -> None:
        self._cookies = {cookie.identity: cookie for cookie in (Cookie(*each) for each in dumped)}


def _parsed(header: str, url: str) -> Cookie | None:
    pair, *attributes = header.encode(errors="replace").decode().split(";")
    name, _, value = pair.partition("=") if "=" in pair else ("", "", pair)
    if len(pair) > _LONGEST_COOKIE or _CONTROL.search(pair) or not pair.strip("= \t"):
        return None
    given = {key.strip().lower(): each.strip() for key, _, each in (each.partition("=") for each in attributes)}
    host, port = host_and_port(url)
    domain = given.get("domain", "").lstrip(".").lower()
    is_host_only = not domain or (domain == host and ("." not in host or bool(_IS_ADDRESS.fullmatch(host))))
    if not is_host_only and ("." not in domain or _IS_ADDRESS.fullmatch(host) or not f".{host}".endswith(f".{domain}")):
        return None
    path = given.get("path", "")
    return Cookie(
        name=name.strip(),
        value=value.strip(),
        domain=domain or host,
        path=path if path.startswith("/") else urls.split(url).path.rpartition("/")[0] or "/",
        secure="secure" in given,
        is_host_only=is_host_only,
        port=port,
        expires=_expiry(given),
        http_only="httponly" in given,
    )


def _expiry(attributes: dict[str, str]) -> float | None:
    if re.fullmatch(r"-?[0-9]{1,15}", attributes.get("max-age", "")):
        return time.time() + int(attributes["max-age"])
    try:
        expires: float | None = http2time(attributes.get("expires", ""))
    except ValueError:
        return None
    return expires
