"""Lets a server's short requests pass its bulk work, with which they share one interpreter and SQLite's one writer.

Sharing the interpreter evenly is not enough: a request gives it up hundreds of times, and waits to get it back each
time. So while urgent work is under way, all other work stands still at its next checkpoint.
"""

import asyncio
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_YOUNG_SECONDS = 2  # Work that takes longer is bulk work itself.
_ACTIVE_SECONDS = 0.05  # Work that reaches no checkpoint for so long is waiting for something, and holds nobody up.
_MOST_OF_A_TENANT = 4  # Its further requests are bulk work.
# However many requests there are, bulk work gets a quarter of the time.
_LONGEST_HOLD = 0.9
_FREE_SECONDS = 0.3


@dataclass(eq=False)
class _Urgent:
    began_at: float
    active_at: float
    tenant: str | None = None


class _Allowance:
    """How long bulk work has lately stood still."""

    def __init__(self) -> None:
        self._held, self._asked_at, self._free_until, self._is_holding = 0.0, 0.0, 0.0, False

    def may_hold(self, is_wanted: bool, now: float) -> bool:
        elapsed, self._asked_at = now - self._asked_at, now
        if self._is_holding:
            self._held += min(elapsed, 2 * _ACTIVE_SECONDS)
        else:
            self._held = max(self._held - elapsed * _LONGEST_HOLD / _FREE_SECONDS, 0)
        if self._is_holding and self._held > _LONGEST_HOLD:
            self._free_until = now + _FREE_SECONDS
        self._is_holding = is_wanted and now >= self._free_until
        return self._is_holding


_changed = threading.Condition()
_urgent: set[_Urgent] = set()
_allowance = _Allowance()
_own: ContextVar[_Urgent | None] = ContextVar("own", default=None)


@contextmanager
def going_first() -> Iterator[None]:
    now = time.monotonic()
    token = _own.set(work := _Urgent(began_at=now, active_at=now))
    with _changed:
        _urgent.add(work)
    try:
        yield
    finally:
        step_back()
        _own.reset(token)


def name_tenant(tenant: str) -> None:
    """Of the request that is being served."""
    if work := _own.get():
        with _changed:
            work.tenant = tenant
            if sum(each.tenant == tenant for each in _young(time.monotonic())) > _MOST_OF_A_TENANT:
                step_back()


def step_back() -> None:
    """What is left of this request is bulk work."""
    with _changed:
        if (work := _own.get()) in _urgent:
            _urgent.remove(work)
            _wake_if_free()


def rest() -> None:
    """This request is about to wait for other work, which must not wait for it."""
    if work := _own.get():
        with _changed:
            work.active_at = -math.inf
            _wake_if_free()


def is_urgent() -> bool:
    work = _own.get()
    return work is not None and work in _urgent and time.monotonic() - work.began_at <= _YOUNG_SECONDS


def has_turn() -> bool:
    if not _urgent:
        return True
    work, now = _own.get(), time.monotonic()
    if work and is_urgent():
        work.active_at = now
        return True
    if work and asyncio._get_running_loop():  # This loop serves urgent work too.
        return True
    with _changed:
        return not _is_held(now)


def checkpoint() -> None:
    """Bulk work pauses here while urgent work goes on. Not for use within a transaction."""
    if not has_turn():
        with _changed:
            while _is_held(time.monotonic()):
                _changed.wait(_ACTIVE_SECONDS)


def give_way() -> None:
    """Between two steps of long work, also that of a request."""
    step_back()
    checkpoint()


def _young(now: float) -> list[_Urgent]:
    return [each for each in _urgent if now - each.began_at <= _YOUNG_SECONDS]


def _is_held(now: float) -> bool:
    return _allowance.may_hold(any(now - each.active_at <= _ACTIVE_SECONDS for each in _young(now)), now)


def _wake_if_free() -> None:
    if not _is_held(time.monotonic()):
        _changed.notify_all()
