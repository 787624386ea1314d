"""One HTTP request, within the limits on time and size. Redirects and retries are the caller's."""

import re
import ssl
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import quote

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from sitewell import limits, urls
from sitewell.certificates import tls_context
from sitewell.errors import PageError
from sitewell.fetch import compression
from sitewell.fetch.access.access import Access
from sitewell.fetch.access.jar import Jar
from sitewell.fetch.connector import Connector
from sitewell.fetch.failures import NETWORK_ERRORS, explained
from sitewell.fetch.guard.addresses import Guard
from sitewell.fetch.proxies import Proxies
from sitewell.fetch.reply import Reply, Validators, is_whole_answer
from sitewell.media import SNIFF_BYTES, Kind, kind_of
from sitewell.options import RunOptions

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
_NO_CACHE = {"Cache-Control": "no-cache", "Pragma": "no-cache"}
_ANY = dict.fromkeys(Kind, limits.PAGE_BYTES)
_LONGEST_HEADER = 64 * 1024
_ENCODING_IN_ETAG = re.compile(r'[-;](gzip|br|deflate|zstd)"$')
_PRINTABLE = "".join(map(chr, range(32, 127)))


class _Response(aiohttp.ClientResponse):
    peer: str | None = None

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        # A short reply has given its connection back by the time that the caller sees it.
        if connection.transport and (name := connection.transport.get_extra_info("peername")):
            self.peer = name[0]
        return await super().start(connection)


class HttpClient:
    def __init__(self, options: RunOptions, guard: Guard | None = None) -> None:
        self._is_guarded = guard is not None
        self.options = options
        self.access = Access(options)
        self.jar = Jar(self.access)
        self._tls: dict[bool, ssl.SSLContext] = {}
        self.proxies = Proxies(options.proxy)
        self._proxy_of: dict[str, str | None] = {}
        self._session = aiohttp.ClientSession(
            connector=Connector(limit=0, ttl_dns_cache=300, socket_factory=guard.new_socket if guard else None),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            response_class=_Response,
            headers={"User-Agent": options.user_agent, "Accept": _ACCEPT, "Accept-Encoding": compression.ACCEPTED},
            timeout=aiohttp.ClientTimeout(total=options.timeout),
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
            max_headers=limits.HEADERS,
        )

    async def close(self) -> None:
        await self._session.close()

    async def get(
        self,
        url: str,
        sizes: Mapping[Kind, int],
        validators: Validators | None = None,
        *,
        truncate: bool = False,
        past_caches: bool = False,
    ) -> Reply:
        """The body is read only if its kind is in `sizes`, and no further than its size there."""
        headers = self._own_headers(url)
        if validators and validators.etag:
            headers["If-None-Match"] = _spellings_of(validators.etag)
        if validators and validators.last_modified:
            headers["If-Modified-Since"] = validators.last_modified
        if past_caches:
            headers = {name: value for name, value in headers.items() if not name.startswith("If-")} | _NO_CACHE
        return await self._request("GET", url, headers, sizes, truncate=truncate)

    async def send(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None = None) -> Reply:
        """One step of signing in. The reply's body is read whatever its status."""
        return await self._request(method, url, self._own_headers(url) | dict(headers), _ANY, body, any_status=True)

    async def relay(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> Reply:
        """A request of the browser's, which sends and keeps its own cookies."""
        return await self._request(method, url, headers, _ANY, body, any_status=True, keeps_cookies=False)

    def proxy_for(self, url: str) -> str | None:
        if self._is_guarded:  # Behind a proxy, the guard would see only the proxy.
            return None
        parts = urls.split(url)
        # aiohttp's `trust_env` would look this up in a thread for every request, and read .netrc too.
        if parts.origin not in self._proxy_of:
            self._proxy_of[parts.origin] = self.proxies.for_url(url)
        return self._proxy_of[parts.origin]

    def has_credentials_for(self, url: str) -> bool:
        return self.access.covers(url) or bool(self._own_headers(url))

    def shows_certificate(self, url: str) -> bool:
        return bool(self.options.client_cert) and (self.access.covers(url) or self.access.may_sign_in_at(url))

    def _own_headers(self, url: str) -> dict[str, str]:
        cookies = self.jar.header_for(url)
        return self.access.headers_for(url) | ({"Cookie": cookies} if cookies else {})

    def _tls_for(self, url: str) -> ssl.SSLContext | bool:
        if not self.options.checks_certificates:
            return False
        shown = self.shows_certificate(url)
        if shown not in self._tls:
            self._tls[shown] = tls_context(self.options.ca_file, self.options.client_cert if shown else None)
        return self._tls[shown]

    async def _request(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        sizes: Mapping[Kind, int],
        data: bytes | None = None,
        *,
        truncate: bool = False,
        any_status: bool = False,
        keeps_cookies: bool = True,
    ) -> Reply:
        parts, started, generation = urls.split(url), time.monotonic(), self.jar.generation
        try:
            address, proxy = URL(url.partition("#")[0], encoded=True), self.proxy_for(url)
            tls = self._tls_for(url) if parts.scheme == "https" else True
            request = self._session.request(
                method, address, headers=headers, data=data, allow_redirects=False, proxy=proxy, ssl=tls
            )
            async with request as response:
                seconds = time.monotonic() - started
                if keeps_cookies and generation == self.jar.generation:
                    self.jar.take(url, response.headers.getall("Set-Cookie", ()))
                kind, body = Kind.OTHER, None
                media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
                if any_status or is_whole_answer(response.status):
                    kind, body = await _read(response, media_type, parts.path, sizes, truncate)
                return Reply(
                    url=url,
                    status=response.status,
                    seconds=seconds,
                    location=_location(response, url),
                    retry_after=_retry_after(response.headers.get("Retry-After")),
                    validators=Validators(_ascii(response, "ETag"), _ascii(response, "Last-Modified")),
                    media_type=media_type if media_type.isascii() else "",
                    charset=response.charset,
                    kind=kind,
                    body=body,
                    headers=response.raw_headers,
                    peer=response.peer if isinstance(response, _Response) and not proxy else None,
                )
        except NETWORK_ERRORS as error:
            raise explained(error, parts.host, self.options.timeout) from None


async def _read(
    response: aiohttp.ClientResponse, media_type: str, path: str, sizes: Mapping[Kind, int], truncate: bool
) -> tuple[Kind, bytes | None]:
    encoding = ",".join(response.headers.getall("Content-Encoding", ()))
    head, stream = b"", compression.decoded(response.content.iter_any(), encoding)
    while len(head) < SNIFF_BYTES and (chunk := await anext(stream, b"")):
        head += chunk
    kind = kind_of(media_type, path, head[:SNIFF_BYTES])
    if kind not in sizes:
        return kind, None
    chunks, size, most = [head], len(head), sizes[kind]
    is_too_long = not truncate and (response.content_length or 0) > most
    while not is_too_long and size <= most and (chunk := await anext(stream, b"")):
        chunks.append(chunk)
        size += len(chunk)
    if (is_too_long or size > most) and not truncate:
        raise PageError(f"the body is larger than the limit of {most / limits.MB:.3g} MB", response.status)
    return kind, b"".join(chunks)[:most]


def _location(response: aiohttp.ClientResponse, url: str) -> str | None:
    if response.status not in _REDIRECTS or "Location" not in response.headers:
        return None
    href = quote(response.headers["Location"], safe=_PRINTABLE, errors="surrogateescape")
    target = urls.resolve(url, href)
    if target is None or not urls.is_web(target):
        raise PageError(f"redirects to {href[:80]!r}, which is not an http or https URL", response.status)
    if "#" not in href and "#" in url:  # RFC 9110, 10.2.2: it inherits the request's fragment.
        target += f"#{urls.split(url).fragment}"
    return urls.page_address(target)


def _spellings_of(etag: str) -> str:
    """Apache adds the encoding to the tag that it sends, and then matches only the bare one."""
    bare = _ENCODING_IN_ETAG.sub('"', etag)
    return etag if bare == etag else f"{bare}, {etag}"


def _retry_after(value: str | None) -> float | None:
    if not value:
        return None
    try:
        date = parsedate_tz(value)
        seconds = max(mktime_tz(date) - time.time(), 0) if date else float(value)
    except (ValueError, OverflowError):
        return None
    return seconds if 0 <= seconds <= limits.BELIEVABLE_WAIT_SECONDS else None


def _ascii(response: aiohttp.ClientResponse, name: str) -> str | None:
    value = response.headers.get(name)
    return value if value and value.isascii() else None
