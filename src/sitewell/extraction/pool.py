"""Runs extraction in worker processes, so that it uses every core and a bad page fails alone.

The workers are plain subprocesses: `multiprocessing` would run the user's script again in each.
"""

import asyncio
import os
import pickle
import sys
import time
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from typing import Self

from sitewell import limits
from sitewell.errors import PageError, SitewellError
from sitewell.extraction.settings import RawPage, Reading, Settings
from sitewell.extraction.worker import LENGTH, PIPE_BYTES, URGENT, framed

_MOST_WORKERS = 8
_JOBS_A_WORKER = 12  # Enough to keep it busy while this process commits.
_SPARE_WORKERS = 2  # For when the others are held up.
_HELD_UP_SECONDS = 1
# Or glibc gives each page's tree back to the system, and faults it in again for the next.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(16 << 20), "MALLOC_MMAP_THRESHOLD_": str(4 << 20)}
_COMMAND = (sys.executable, "-P", "-m", "sitewell.extraction.worker")


class _Worker:
    """Takes jobs ahead of their turn, and answers them in order."""

    def __init__(self, process: Process) -> None:
        self.waiting_bytes = 0
        self._process = process
        self._turn = asyncio.Lock()
        self._busy_since = 0.0
        self._is_ready = self._is_stopped = False

    @classmethod
    async def started(cls, is_urgent: bool) -> Self:
        # Workers find modules where this process does. Their own group keeps Ctrl+C for the parent.
        environment = _KEEP_FREED_MEMORY | os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        command = (*_COMMAND, URGENT) if is_urgent else _COMMAND
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, env=environment, limit=PIPE_BYTES, process_group=0
        )
        return cls(process)

    @property
    def is_alive(self) -> bool:
        return not self._is_stopped and self._process.returncode is None

    @property
    def is_held_up(self) -> bool:
        return self._is_ready and self._turn.locked() and time.monotonic() - self._busy_since > _HELD_UP_SECONDS

    async def run(self, job: bytes) -> object:
        """None if another job was the end of this worker."""
        assert self._process.stdin is not None
        self._process.stdin.write(job)
        self.waiting_bytes += len(job)
        try:
            async with self._turn:
                return None if self._is_stopped else await self._next_answer()
        except BaseException:
            self.kill()  # A late answer would be taken for the next page's.
            raise
        finally:
            self.waiting_bytes -= len(job)

    def kill(self) -> None:
        self._is_stopped = True
        with suppress(ProcessLookupError):
            self._process.kill()

    async def close(self) -> None:
        self.kill()
        async with self._turn:
            await self._process.communicate()

    async def _next_answer(self) -> object:
        seconds = limits.EXTRACTION_SECONDS
        try:
            if not self._is_ready:
                self._is_ready = bool(await self._receive())
            self._busy_since = time.monotonic()
            while True:
                async with asyncio.timeout(seconds):
                    answer = await self._receive()
                if not isinstance(answer, int):
                    return answer
                seconds = answer  # A long document has made progress.
        except TimeoutError:
            raise PageError(f"reading it took more than {seconds} s") from None
        except asyncio.IncompleteReadError:
            if self._is_stopped:
                return None
            if not self._is_ready:
                raise SitewellError("an extraction worker could not start") from None
            raise PageError("the worker that was reading it crashed: it is broken, or needs too much memory") from None

    async def _receive(self) -> object:
        assert self._process.stdout is not None
        (length,) = LENGTH.unpack(await self._process.stdout.readexactly(LENGTH.size))
        return pickle.loads(await self._process.stdout.readexactly(length))


class Pool:
    def __init__(self, *, is_urgent: bool = False) -> None:
        """Unless `is_urgent`, the workers run at a low priority."""
        self._is_urgent = is_urgent
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._size = min(cores, _MOST_WORKERS)
        self._room = asyncio.Semaphore(self._size * _JOBS_A_WORKER)
        self._choosing = asyncio.Lock()
        self._workers: list[_Worker] = []

    async def read(self, source: RawPage, settings: Settings) -> Reading:
        async with self._room:
            job, result = framed((source, settings)), None
            while result is None:
                result = await (await self._least_busy()).run(job)
        if isinstance(result, Reading):
            return result
        raise PageError(str(result))

    async def warm_up(self, most: int = _MOST_WORKERS) -> None:
        """Lets the workers start while the caller does something else."""
        while len(self._workers) < min(self._size, most):
            self._workers.append(await _Worker.started(self._is_urgent))

    async def close(self) -> None:
        workers, self._workers = self._workers, []
        await asyncio.gather(*(worker.close() for worker in workers))

    async def _least_busy(self) -> _Worker:
        async with self._choosing:
            while dead := next((worker for worker in self._workers if not worker.is_alive), None):
                await dead.close()
                self._workers.remove(dead)
            best = min(self._workers, key=lambda worker: (worker.is_held_up, worker.waiting_bytes), default=None)
            if best is None or (
                best.waiting_bytes and len(self._workers) < self._size + _SPARE_WORKERS * best.is_held_up
            ):
                self._workers.append(best := await _Worker.started(self._is_urgent))
            return best
