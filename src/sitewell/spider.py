"""Points the official `spider-client` package, whose address is fixed, at a Sitewell server."""

import secrets
import time
from typing import Any, TypeVar

from sitewell import limits, urls
from sitewell.errors import UsageError

__all__ = ["connect"]

_Client = TypeVar("_Client")

_CLOUD = "https://api.spider.cloud"


def connect(client: _Client, base_url: str) -> _Client:
    """Takes a `Spider`, or an `AsyncSpider` before or inside its `async with`, and gives it back."""
    address, given = urls.parse_start_url(base_url).rstrip("/"), vars(client) if hasattr(client, "__dict__") else {}
    if "_session" in given:
        given["_session"] = _Rerouted(given["_session"], address)
    elif "session" in given:
        # It makes a new session each time it is entered, so the attribute itself is what must reroute.
        def session(own: Any) -> _Rerouted | None:
            return vars(own)["session"] and _Rerouted(vars(own)["session"], address)

        rerouting = property(session, lambda own, made: vars(own).update(session=made))
        client.__class__ = type(type(client).__name__, (type(client),), {"session": rerouting})
    else:
        raise UsageError(f"client must be a Spider or an AsyncSpider, not {type(client).__name__}")
    return client


class _Rerouted:
    """A session of requests or of aiohttp. The address changes before either looks at it, or picks a proxy."""

    def __init__(self, session: Any, address: str) -> None:
        self._session: Any = session._session if isinstance(session, _Rerouted) else session
        self._address = address
        self._unanswered: dict[str, tuple[str, float]] = {}

    def __getattr__(self, name: str) -> Any:
        if name in ("get", "post", "put", "patch", "delete"):
            return lambda url, **options: self.request(name.upper(), url, **options)
        return getattr(self._session, name)

    def request(self, method: str, url: str, **options: Any) -> Any:
        """The client posts again after a failure. With the same key, that starts no second crawl."""
        url = url.replace(_CLOUD, self._address, 1)
        same, now = repr((method, url, options.get("json"))), time.monotonic()
        key, failed_at = self._unanswered.pop(same, ("", now))
        key = key if key and now - failed_at < limits.REPOST_SECONDS else secrets.token_hex(16)
        headers = {"Idempotency-Key": key, **(options.pop("headers", None) or {})}
        try:
            return self._session.request(method, url, headers=headers, **options)
        except OSError:  # As all the errors of `requests` are.
            self._unanswered[same] = (key, time.monotonic())
            raise
