"""What every destination is given, and how it says that it failed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import aiohttp
from yarl import URL

from sitewell import limits, urls
from sitewell.errors import SitewellError
from sitewell.fetch.failures import NETWORK_ERRORS, explained
from sitewell.fetch.guard.addresses import Guard
from sitewell.fetch.guard.proxy import GuardProxy
from sitewell.page import digest
from sitewell.version import VERSION

_ERROR_BYTES = 300


UNSUBSCRIBED = "the receiver answered HTTP 410, which asks for no more deliveries"


class DeliveryError(SitewellError):
    """One try failed. The message holds no secret."""


class Message(NamedTuple):
    crawl_id: str
    seq: int
    body: dict[str, Any]  # A page object, or for a webhook the crawl's status.

    @property
    def name(self) -> str:
        """Fixed by crawl and URL, so a retry makes no duplicate. One URL can be gone and deleted in one crawl."""
        return digest(self.crawl_id, self.body["url"], self.body.get("kind", ""))[:32]


class Sender(Protocol):
    async def send(self, message: Message) -> None:
        """Raises DeliveryError unless the destination has taken it."""


class Connector(Sender, Protocol):
    async def test(self) -> str:
        """Says what worked, or raises DeliveryError."""


@dataclass(frozen=True)
class Transports:
    """The guarded ways out, for one event loop."""

    session: aiohttp.ClientSession
    proxy: GuardProxy
    guard: Guard

    @classmethod
    def behind(cls, guard: Guard, proxy: GuardProxy) -> "Transports":
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=guard.new_socket),
            cookie_jar=aiohttp.DummyCookieJar(),  # Tenants share the session.
            headers={"User-Agent": f"Sitewell/{VERSION}", "Content-Type": "application/json"},
            timeout=aiohttp.ClientTimeout(total=limits.DELIVERY_SECONDS),
        )
        return cls(session, proxy, guard)

    async def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> tuple[int, str]:
        """The status, and how the reply begins. A redirect is not followed."""
        try:
            request = self.session.post(URL(url, encoded=True), data=body, headers=headers, allow_redirects=False)
            async with request as response:
                return response.status, (await response.content.read(_ERROR_BYTES)).decode(errors="replace")
        except NETWORK_ERRORS as error:
            raise DeliveryError(str(explained(error, urls.split(url).host, limits.DELIVERY_SECONDS))) from None


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def without(secrets: list[str | None], text: str) -> str:
    """A destination's own words may quote what it was sent."""
    for secret in filter(None, secrets):
        text = text.replace(secret, "[secret]")
    return " ".join(text.split())[:_ERROR_BYTES]
