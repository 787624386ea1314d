"""Runs extraction in worker processes, so that it uses every core and a bad page fails alone.

The workers are plain subprocesses: `multiprocessing` would run the user's script again in each.
"""

import asyncio
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

from sitewell import limits
from sitewell.errors import PageError, SitewellError
from sitewell.extraction.settings import Reading, Settings, Source
from sitewell.extraction.worker import LENGTH, framed

_MOST_WORKERS = 8
_PIPE_BYTES = 1 << 20
_COMMAND = (sys.executable, "-P", "-m", "sitewell.extraction.worker")


class Pool:
    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        # One more than the cores, as a worker idles between sending a result and getting its next page.
        self._size = min(cores + 1, _MOST_WORKERS)
        self._room = asyncio.Semaphore(self._size)
        self._idle: list[Process] = []
        self._starting: list[Process] = []
        self._running: set[Process] = set()

    async def read(self, source: Source, settings: Settings) -> Reading:
        async with self._room:
            worker = self._idle.pop() if self._idle else await self._ready_worker()
            if worker.returncode is not None:
                worker = await self._ready_worker()
            try:
                async with asyncio.timeout(limits.EXTRACTION_SECONDS):
                    assert worker.stdin is not None
                    worker.stdin.write(framed((source, settings)))
                    result = await _receive(worker)
            except TimeoutError:
                await self._stop(worker)
                raise PageError(f"reading it took more than {limits.EXTRACTION_SECONDS} s") from None
            except asyncio.CancelledError:
                await self._stop(worker)  # Its answer would be taken for the next page's.
                raise
            except asyncio.IncompleteReadError:
                await self._stop(worker)
                raise PageError("the worker that was reading it crashed") from None
            self._idle.append(worker)
        if isinstance(result, Reading):
            return result
        raise PageError(str(result))

    async def warm_up(self) -> None:
        """Lets the workers start while the caller does something else."""
        self._starting += [await self._start() for _ in range(self._size)]

    async def close(self) -> None:
        await asyncio.gather(*map(self._stop, list(self._running)))

    async def _start(self) -> Process:
        # Workers find modules where this process does. Their own session keeps Ctrl+C for the parent.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        worker = await asyncio.create_subprocess_exec(
            *_COMMAND, stdin=PIPE, stdout=PIPE, env=environment, limit=_PIPE_BYTES, start_new_session=True
        )
        self._running.add(worker)
        return worker

    async def _ready_worker(self) -> Process:
        worker = self._starting.pop() if self._starting else await self._start()
        try:
            await _receive(worker)
        except asyncio.IncompleteReadError:
            raise SitewellError("an extraction worker could not start") from None
        except asyncio.CancelledError:
            await self._stop(worker)
            raise
        return worker

    async def _stop(self, worker: Process) -> None:
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.communicate()
        self._running.discard(worker)


async def _receive(worker: Process) -> object:
    assert worker.stdout is not None
    (length,) = LENGTH.unpack(await worker.stdout.readexactly(LENGTH.size))
    return pickle.loads(await worker.stdout.readexactly(length))
