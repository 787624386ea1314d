"""Results go to standard output, and everything else to standard error."""

import re
import sys

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text from a site must not steer the terminal."""
    return _CONTROL.sub(" ", text)


def say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def give(text: str) -> None:
    """As UTF-8, whatever the locale."""
    sys.stdout.buffer.write(text.encode(errors="surrogateescape") + b"\n")
    sys.stdout.buffer.flush()
