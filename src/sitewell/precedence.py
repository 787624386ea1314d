"""Lets a server's requests pass its bulk work, with which they share one interpreter and SQLite's one writer."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_SHORT_SECONDS = 0.5  # A request that takes longer is bulk work itself.
_LONGEST_PAUSE = 0.1  # So bulk work gets on, however many requests there are.

_changed = threading.Condition()
_began_at: dict[object, float] = {}
_own_request: ContextVar[object] = ContextVar("own_request", default=None)


@contextmanager
def going_first() -> Iterator[None]:
    token = _own_request.set(request := object())
    with _changed:
        _began_at[request] = time.monotonic()
    try:
        yield
    finally:
        _own_request.reset(token)
        with _changed:
            _began_at.pop(request, None)
            _changed.notify_all()


def give_way() -> None:
    """Between two steps of long work, in a thread and outside any transaction. It pauses while a request is served."""
    with _changed:
        _began_at.pop(_own_request.get(), None)
        _changed.wait_for(_is_quiet, _LONGEST_PAUSE)


def _is_quiet() -> bool:
    return time.monotonic() - max(_began_at.values(), default=float("-inf")) > _SHORT_SECONDS
