"""A process that reads pages. Jobs come on standard input and results leave on standard output."""

import gc
import os
import pickle
import signal
import struct
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO

from sitewell import limits
from sitewell.errors import PageError
from sitewell.extraction import allowance

if TYPE_CHECKING:
    from sitewell.extraction.settings import RawPage, Settings

LENGTH = struct.Struct("!Q")
PIPE_BYTES = 1 << 20
URGENT = "--urgent"

_NICENESS = 5
_HEARTBEAT_SECONDS = 0.25
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # More than most pages hold at once.


def framed(value: object) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def serve() -> None:
    gc.disable()  # Imports leave no garbage, and looking for it is a tenth of the start.
    import_module("sitewell.extraction.reading")
    jobs, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A library that prints must not corrupt the results.
    _cap_memory()
    if URGENT not in sys.argv:
        _keep_out_of_the_way(jobs.fileno(), results.fileno())
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    results.write(framed("ready"))
    results.flush()
    while header := jobs.read(LENGTH.size):
        results.write(_answer(pickle.loads(jobs.read(LENGTH.unpack(header)[0])), results))
        results.flush()


def _answer(job: "tuple[RawPage, Settings]", results: BinaryIO) -> bytes:
    """Apart from the loop, so that a large page's memory is freed before the wait for the next."""
    from sitewell.extraction.reading import read_fetched

    source, settings = job
    _die_after(2 * limits.EXTRACTION_SECONDS)
    allowance.on_progress = _Heartbeat(results)
    result: object
    try:
        with allowance.memory_for(source.kind):
            result = read_fetched(source, settings)
    except PageError as error:
        result = str(error)
    except MemoryError:
        result = f"reading it took more than {allowance.megabytes_for(source.kind):,} MB of memory"
    except Exception as error:  # noqa: BLE001 - whatever one page does, it fails alone, with the reason.
        result = f"could not be read: {type(error).__name__}: {error}"
    _die_after(0)
    if len(answer := framed(result)) > limits.READING_BYTES:
        return framed(f"its text and links are larger than the limit of {limits.READING_BYTES // limits.MB} MB")
    return answer


class _Heartbeat:
    """Tells the parent that a long document is not stuck, by sending the seconds that its next step may take."""

    def __init__(self, results: BinaryIO) -> None:
        self._results = results
        self._started = self._last_sent = time.monotonic()

    def __call__(self, seconds: int) -> None:
        now = time.monotonic()
        if now - self._started > limits.DOCUMENT_SECONDS:
            raise PageError(f"reading it took more than {limits.DOCUMENT_SECONDS} s")
        if now - self._last_sent > _HEARTBEAT_SECONDS or seconds > limits.EXTRACTION_SECONDS:
            self._last_sent = now
            _die_after(2 * seconds)
            self._results.write(framed(seconds))
            self._results.flush()


def _cap_memory() -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # A lower cap is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (limits.WORKER_MEMORY_BYTES, limits.WORKER_MEMORY_BYTES))


def _keep_out_of_the_way(*pipes: int) -> None:
    """The parent feeds every worker, so it gets a core first, and its pipes hold many jobs."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # A sandbox or a quota may forbid either.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            os.nice(_NICENESS)
            for pipe in pipes:
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def _die_after(seconds: int) -> None:
    """The parent ends a hung worker, unless the parent was killed first."""
    if sys.platform != "win32":
        signal.alarm(seconds)


if __name__ == "__main__":
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):  # The parent was killed.
        serve()
    os._exit(0)
