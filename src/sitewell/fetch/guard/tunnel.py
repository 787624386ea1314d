"""A port on loopback that leads to one host behind the guard, for a library that knows no proxy.

Whoever holds it can also cut the library off, however the host stalls and however much it sends.
"""

import asyncio
from asyncio import StreamReader, StreamWriter
from contextlib import closing, suppress
from typing import Self

from sitewell.fetch.guard.addresses import Guard
from sitewell.fetch.guard.proxy import CHUNK_BYTES, connect, pipe


class Tunnel:
    def __init__(self, guard: Guard, host: str, port: int) -> None:
        self._guard, self._far_host, self._far_port = guard, host, port
        self._writers: list[StreamWriter] = []
        self.bytes_left = 0  # That the host may still send.

    async def __aenter__(self) -> Self:
        """Connects at once, so that a failure is raised here and is not the library's to explain."""
        self._unused = [await connect(self._guard, self._far_host, self._far_port)]
        self._writers.append(self._unused[0][1])
        self.peer: str = self._writers[0].get_extra_info("peername")[0]
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port: int = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_: object) -> None:
        self.cut()

    def cut(self) -> None:
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        self._writers.append(writer)
        with closing(writer), suppress(OSError, asyncio.CancelledError):
            far = self._unused.pop() if self._unused else await connect(self._guard, self.peer, self._far_port)
            self._writers.append(far[1])
            with closing(far[1]):
                sending = asyncio.create_task(pipe(reader, far[1]))
                try:
                    await self._receive(far[0], writer)
                finally:
                    sending.cancel()

    async def _receive(self, reader: StreamReader, writer: StreamWriter) -> None:
        while chunk := await reader.read(CHUNK_BYTES):
            self.bytes_left -= len(chunk)
            if self.bytes_left < 0:
                return
            writer.write(chunk)
            await writer.drain()
