"""The command line. Each command's module is imported only when it runs, so `--help` is quick."""

import json
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from types import FrameType

from sitewell.cli.arguments import parse
from sitewell.cli.terminal import ReportedError, give, quiet, say
from sitewell.errors import OptionError, SitewellError, UsageError

FAILED, WRONG_USAGE, INTERRUPTED, TERMINATED = 1, 2, 130, 143


def main(argv: Sequence[str] | None = None) -> int:
    terminations: list[int] = []
    wants_report = False
    try:
        arguments = parse(argv)
        wants_report = arguments.command in ("crawl", "refresh") and "json" in arguments
        with _termination_as_interrupt(arguments.command, terminations), quiet("quiet" in arguments):
            module = "crawl" if arguments.command == "refresh" else arguments.command.replace("-", "_")
            status: int = import_module(f"sitewell.cli.commands.{module}").run(arguments)
        sys.stdout.flush()
        return status
    except SitewellError as error:
        say(f"sitewell: {_worded(error)}")
        if wants_report and not isinstance(error, ReportedError):
            give(json.dumps({"status": "failed", "error": _worded(error), "error_code": None}))
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except KeyboardInterrupt:
        return TERMINATED if terminations else INTERRUPTED
    except OSError as error:
        # Without this, Python would try standard output again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # The reader, such as `head`, has all that it wants.
            return 0
        say(f"sitewell: {error}")
        return FAILED


def _worded(error: SitewellError) -> str:
    if not isinstance(error, OptionError):
        return str(error)
    from sitewell.cli.flags import flag_for

    return f"{flag_for(error.field)}: {error.problem}"


@contextmanager
def _termination_as_interrupt(command: str, terminations: list[int]) -> Iterator[None]:
    """So that a crawl stopped by `timeout` or a service manager writes out what it has. Servers have their own way."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        terminations.append(number)
        handler = signal.getsignal(signal.SIGINT)  # While a loop runs, this is asyncio's.
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    with ExitStack() as undo:
        if command in ("crawl", "refresh", "map", "extract"):
            with suppress(ValueError):  # Only the main thread may.
                undo.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, interrupt))
        yield
