"""Results go to standard output, and everything else to standard error."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sitewell.errors import SitewellError

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


is_quiet = ContextVar("is_quiet", default=False)


class ReportedError(SitewellError):
    """The run failed, and its report has said so if one was asked for."""


@contextmanager
def quiet(is_wanted: bool) -> Iterator[None]:
    token = is_quiet.set(is_wanted)
    try:
        yield
    finally:
        is_quiet.reset(token)


def printable(text: str) -> str:
    """Text from a site must not steer the terminal."""
    return _CONTROL.sub(" ", text)


def say(line: str) -> None:
    if not is_quiet.get():
        print(printable(line), file=sys.stderr, flush=True)


def give(text: str) -> None:
    """As UTF-8, whatever the locale."""
    sys.stdout.buffer.write(text.encode(errors="surrogateescape") + b"\n")
    sys.stdout.buffer.flush()
