"""When the next request to a host may leave. Every crawl in the process shares a host's pace."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol
from weakref import WeakValueDictionary

from sitewell.errors import ErrorCode, PageError

_AUTO_REQUESTS_IN_FLIGHT = 4
_AUTO_FIRST_LATENCY = 0.2
_AUTO_LONGEST_GAP = 10
_AUTO_RECOVERY = 0.8
_SHORTEST_GAP = 0.002  # A timer cannot keep a shorter one.
_LOOK_SECONDS = 0.25  # Another crawl's turn can bring this one's nearer.
_SHARED_LOOK_SECONDS = 2
_GIVING_WAY_SECONDS = 0.01

# Called when a request of the current task is about to leave. Until then, cancelling the task wastes nothing.
on_request: ContextVar[Callable[[], None]] = ContextVar("on_request", default=lambda: None)


class HostClosedError(PageError):
    """The request was not sent, as its host has asked for a longer wait than a run makes."""

    def __init__(self, message: str) -> None:
        super().__init__(message, code=ErrorCode.RETRY_LATER)


class SharedTurns(Protocol):
    """The turns of hosts among several processes."""

    def take_turn(self, site: str, gap: float) -> float: ...

    def pause(self, site: str, seconds: float) -> None: ...


class _Request(NamedTuple):
    at: float
    gap: float


@dataclass
class _Host:
    """Two requests are apart by the shorter of their crawls' gaps, so neither a fast nor a slow one holds up others."""

    paused_until: float = float("-inf")
    sent: dict[object, _Request] = field(default_factory=dict)  # Each crawl's last, while its gap lasts.
    waiting: dict[object, _Request] = field(default_factory=dict)  # In order of arrival, with when each last asked.
    lock: threading.Lock = field(default_factory=threading.Lock)

    def take_turn(self, asker: object, gap: float, now: float) -> float:
        """Zero if the turn is taken; otherwise how long to wait before asking again."""
        with self.lock:
            self.waiting[asker] = _Request(now, gap)
            if (wait := self._free_at(gap) - now) > 0:
                return wait
            for other, asked in self.waiting.items():
                if other is asker:
                    break
                if now - asked.at < 4 * _LOOK_SECONDS and self._free_at(asked.gap) <= now:
                    return _GIVING_WAY_SECONDS
            self.sent = {other: each for other, each in self.sent.items() if each.at + each.gap > now}
            self.sent[asker] = self.waiting.pop(asker)
            return 0

    def leave(self, asker: object) -> None:
        with self.lock:
            self.waiting.pop(asker, None)

    def _free_at(self, gap: float) -> float:
        return max([self.paused_until, *(each.at + min(each.gap, gap) for each in self.sent.values())])


_hosts: WeakValueDictionary[str, _Host] = WeakValueDictionary()


class Pacer:
    """One crawl's dealings with one host."""

    def __init__(
        self,
        site: str,
        delay: float | Literal["auto"],
        shared: SharedTurns | None = None,
        *,
        is_signed_in: bool = False,
    ) -> None:
        self._site, self._shared, self._is_signed_in = site, shared, is_signed_in
        self.crawl_delay = 0.0  # What robots.txt asks for.
        self._host = _hosts.setdefault(site, _Host())
        self._delay = delay
        self._queue = asyncio.Lock()
        self._latency: float | None = None
        self._strain = 0.0
        self._why_closed: str | None = None
        self._name = object()  # The host must not keep this pacer alive.
        self._sent_at = self._turn_at = self._paused_until = float("-inf")

    @property
    def wait_left(self) -> float:
        return max(self._turn_at - time.monotonic(), 0)

    @property
    def gap(self) -> float:
        if self._delay != "auto":
            return max(self._delay, self.crawl_delay)
        latency = _AUTO_FIRST_LATENCY if self._latency is None else self._latency
        gap = min(max(latency / _AUTO_REQUESTS_IN_FLIGHT, self._strain), _AUTO_LONGEST_GAP)
        return max(gap if gap >= _SHORTEST_GAP else 0, self.crawl_delay)

    async def wait_for_turn(self) -> None:
        # No send time is promised ahead, so a pause also holds the requests that are already waiting.
        async with self._queue:
            try:
                while wait := self._take_turn():
                    await self._sleep(wait, _LOOK_SECONDS)
                while self._shared and self.gap and (wait := self._shared.take_turn(self._site, self.gap)):
                    await self._sleep(wait, _SHARED_LOOK_SECONDS)
            finally:
                self._host.leave(self._name)
                self._turn_at = float("-inf")
            self._sent_at = time.monotonic()
        on_request.get()()

    def pause(self, seconds: float) -> None:
        if self._is_signed_in:  # The site is limiting this account, which is nothing to other crawls.
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)
            return
        self._host.paused_until = max(self._host.paused_until, time.monotonic() + seconds)
        if self._shared:
            self._shared.pause(self._site, seconds)

    def close(self, why: str) -> None:
        """This crawl sends the host nothing more, including the requests that are waiting."""
        self._why_closed = why

    def note_answer(self, seconds: float) -> None:
        self._latency = seconds if self._latency is None else self._latency + (seconds - self._latency) / 5
        self._strain *= _AUTO_RECOVERY

    def note_trouble(self) -> None:
        self._strain = min(max(self._strain * 2, 0.1), _AUTO_LONGEST_GAP)

    def _take_turn(self) -> float:
        if self._why_closed:
            raise HostClosedError(self._why_closed)
        now = time.monotonic()
        if (own_wait := max(self._sent_at + self.gap, self._paused_until) - now) > 0:
            self._host.leave(self._name)
            return own_wait
        return self._host.take_turn(self._name, self.gap, now)

    async def _sleep(self, wait: float, at_most: float) -> None:
        self._turn_at = time.monotonic() + wait
        await asyncio.sleep(min(wait, at_most))
