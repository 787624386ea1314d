"""The time and memory that a worker allows one document. Outside a worker, nothing here has an effect."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from sitewell import limits
from sitewell.media import DOCUMENT_KINDS, Kind

on_progress: Callable[[int], None] | None = None  # Set by the worker.


def report_progress(*, before_slow_step: bool = False) -> None:
    """Called after each page or batch of rows, so that a long file is told from one that hangs."""
    if on_progress:
        on_progress(limits.SLOW_STEP_SECONDS if before_slow_step else limits.EXTRACTION_SECONDS)


def megabytes_for(kind: Kind) -> int:
    return (limits.DOCUMENT_MEMORY_BYTES if kind in DOCUMENT_KINDS else limits.WORKER_MEMORY_BYTES) // limits.MB


def memory_for(kind: Kind) -> AbstractContextManager[None]:
    """Documents are compressed, so their size says little of what they will need."""
    return more_memory(limits.DOCUMENT_MEMORY_BYTES) if kind in DOCUMENT_KINDS else nullcontext()


@contextmanager
def more_memory(size: int) -> Iterator[None]:
    """Lets the process grow by that many bytes and no more, within the worker's own cap."""
    statistics = Path("/proc/self/statm")
    if sys.platform != "linux" or on_progress is None or not statistics.exists():
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    wanted = int(statistics.read_text().split()[5]) * resource.getpagesize() + size
    resource.setrlimit(resource.RLIMIT_DATA, (wanted if hard == resource.RLIM_INFINITY else min(wanted, hard), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
