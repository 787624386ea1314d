"""When the next request to a host may leave. Every crawl in the process shares a host's pace."""

import asyncio
import threading
import time
from dataclasses import dataclass, field
from typing import Literal, Protocol
from weakref import WeakValueDictionary

_AUTO_REQUESTS_IN_FLIGHT = 4
_AUTO_FIRST_LATENCY = 0.2
_AUTO_LONGEST_GAP = 10
_AUTO_RECOVERY = 0.8
_SHORTEST_GAP = 0.002  # A timer cannot keep a shorter one.


class SharedTurns(Protocol):
    """The turns of hosts among several processes."""

    def take_turn(self, site: str, gap: float) -> float: ...

    def pause(self, site: str, seconds: float) -> None: ...


@dataclass
class _Host:
    last_sent: float = float("-inf")
    paused_until: float = float("-inf")
    lock: threading.Lock = field(default_factory=threading.Lock)

    def take_turn(self, gap: float) -> float:
        """Zero if the turn is taken; otherwise how long to wait before asking again."""
        with self.lock:
            now = time.monotonic()
            wait = max(self.last_sent + gap, self.paused_until) - now
            if wait <= 0:
                self.last_sent = now
            return max(wait, 0)


_hosts: WeakValueDictionary[str, _Host] = WeakValueDictionary()


class Pacer:
    """One crawl's dealings with one host."""

    def __init__(self, site: str, delay: float | Literal["auto"], shared: SharedTurns | None = None) -> None:
        self._site, self._shared = site, shared
        self.crawl_delay = 0.0  # What robots.txt asks for.
        self._host = _hosts.setdefault(site, _Host())
        self._delay = delay
        self._queue = asyncio.Lock()
        self._latency: float | None = None
        self._strain = 0.0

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
            while wait := self._host.take_turn(self.gap):
                await asyncio.sleep(wait)
            while self._shared and self.gap and (wait := self._shared.take_turn(self._site, self.gap)):
                await asyncio.sleep(wait)

    def pause(self, seconds: float) -> None:
        self._host.paused_until = max(self._host.paused_until, time.monotonic() + seconds)
        if self._shared:
            self._shared.pause(self._site, seconds)

    def note_answer(self, seconds: float) -> None:
        self._latency = seconds if self._latency is None else self._latency + (seconds - self._latency) / 5
        self._strain *= _AUTO_RECOVERY

    def note_trouble(self) -> None:
        self._strain = min(max(self._strain * 2, 0.1), _AUTO_LONGEST_GAP)
