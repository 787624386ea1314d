"""robots.txt, by RFC 9309."""

import asyncio
import re
import time
from typing import NamedTuple

from protego import Protego

from sitewell import limits, urls
from sitewell.crawling.fetcher import ActionError, Fetcher, RedirectError
from sitewell.errors import ErrorCode, PageError

_RULES_LAST_SECONDS = 86_400
_FAILURE_LASTS_SECONDS = 60


class Rules:
    def __init__(self, body: bytes, user_agent: str) -> None:
        # Editors leave byte order marks behind, whole or in part.
        self._parsed = Protego.parse(body.lstrip(b"\xef\xbb\xbf").decode(errors="replace"))
        self._product = re.split(r"[/ ]", user_agent)[0]

    def allow(self, url: str) -> bool:
        return self._parsed.can_fetch(url, self._product)

    @property
    def crawl_delay(self) -> float:
        return min(self._parsed.crawl_delay(self._product) or 0, limits.CRAWL_DELAY_SECONDS)

    @property
    def sitemaps(self) -> list[str]:
        return list(self._parsed.sitemaps)


class _Known(NamedTuple):
    rules: Rules | PageError | None  # None where the site has no rules.
    until: float


class Robots:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._known: dict[str, _Known] = {}
        self._reading: dict[str, asyncio.Lock] = {}

    async def allow(self, url: str) -> bool:
        """Raises PageError while the rules cannot be read: they might forbid anything."""
        if self._fetcher.options.ignore_robots:
            return True
        rules = await self._rules(urls.split(url).origin)
        if isinstance(rules, PageError):
            raise PageError(str(rules), code=rules.code)
        return rules is None or rules.allow(url)

    async def sitemaps(self, origin: str) -> list[str]:
        rules = await self._rules(origin)
        return rules.sitemaps if isinstance(rules, Rules) else []

    async def _rules(self, origin: str) -> Rules | PageError | None:
        async with self._reading.setdefault(origin, asyncio.Lock()):
            if origin not in self._known or self._known[origin].until < time.monotonic():
                try:
                    self._known[origin] = _Known(await self._read(origin), time.monotonic() + _RULES_LAST_SECONDS)
                except PageError as error:
                    self._known[origin] = _Known(error, time.monotonic() + _FAILURE_LASTS_SECONDS)
            return self._known[origin].rules

    async def _read(self, origin: str) -> Rules | None:
        try:
            reply = await self._fetcher.get_file(f"{origin}/robots.txt", limits.ROBOTS_BYTES, truncate=True)
        except (RedirectError, ActionError):
            return None
        if reply.status >= 500 or reply.status == 429:
            problem = f"{reply.error()} for robots.txt, and no page may be requested until it can be read"
            raise PageError(problem, code=ErrorCode.ROBOTS_UNREADABLE)
        if not reply.body:
            return None
        rules = await asyncio.to_thread(Rules, reply.body, self._fetcher.options.user_agent)
        if not self._fetcher.options.ignore_robots:
            self._fetcher.pacer(origin).crawl_delay = rules.crawl_delay
        return rules
