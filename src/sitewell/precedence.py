"""Lets a server's requests pass its bulk work, with which they share one interpreter and SQLite's one writer."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_SHORT_SECONDS = 0.5  # A request that takes longer is bulk work itself.
_LONGEST_PAUSE = 0.1  # So bulk work gets on, however many requests there are.
_BUSY_TENANT_FACTOR = 4  # Both times are that much longer when the work is a busier tenant's.
_POLL_SECONDS = 0.03


@dataclass(eq=False)
class _Request:
    began_at: float
    tenant: str | None = None


_changed = threading.Condition()
_requests: set[_Request] = set()
_tasks_in_hand: Counter[str] = Counter()
_own_request: ContextVar[_Request | None] = ContextVar("own_request", default=None)
_own_tenant: ContextVar[str | None] = ContextVar("own_tenant", default=None)


@contextmanager
def going_first() -> Iterator[None]:
    token = _own_request.set(request := _Request(time.monotonic()))
    with _changed:
        _requests.add(request)
    try:
        yield
    finally:
        _own_request.reset(token)
        with _changed:
            _requests.discard(request)
            _changed.notify_all()


def name_tenant(tenant: str) -> None:
    """Of the request that is being served."""
    if request := _own_request.get():
        request.tenant = tenant


@contextmanager
def working_for(tenant: str) -> Iterator[None]:
    token = _own_tenant.set(tenant)
    with _changed:
        _tasks_in_hand[tenant] += 1
    try:
        yield
    finally:
        _own_tenant.reset(token)
        with _changed:
            _tasks_in_hand[tenant] -= 1


def give_way() -> None:
    """Between two steps of long work, in a thread and outside any transaction. It pauses while a request is served."""
    with _changed:
        _requests.discard(_own_request.get())
        _changed.wait_for(lambda: not _younger_than(_SHORT_SECONDS), _LONGEST_PAUSE)
    wait_for_turn()


def wait_for_turn() -> None:
    """In a task's thread. It pauses while a tenant with less work in hand waits for a reply."""
    if _own_tenant.get() is not None and asyncio._get_running_loop() is None:
        with _changed:
            _changed.wait_for(_has_turn, _BUSY_TENANT_FACTOR * _LONGEST_PAUSE)


async def turn() -> None:
    """The same, before a step that holds the event loop."""
    ends_at = time.monotonic() + _BUSY_TENANT_FACTOR * _LONGEST_PAUSE
    while not _has_turn() and time.monotonic() < ends_at:  # Requests end on another loop.
        await asyncio.sleep(_POLL_SECONDS)


def _has_turn() -> bool:
    if (own := _own_tenant.get()) is None:
        return True
    waiting = (each.tenant for each in _younger_than(_BUSY_TENANT_FACTOR * _SHORT_SECONDS))
    return not any(tenant and _tasks_in_hand[tenant] + 1 < _tasks_in_hand[own] for tenant in waiting)


def _younger_than(seconds: float) -> list[_Request]:
    with _changed:
        return [each for each in _requests if time.monotonic() - each.began_at <= seconds]
