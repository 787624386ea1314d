"""A proxy on loopback that applies the guard to programs which open their own connections."""

import asyncio
import re
import socket
from asyncio import StreamReader, StreamWriter
from contextlib import closing, suppress

from aiohappyeyeballs import start_connection
from yarl import URL

from sitewell.fetch.guard.addresses import REFUSAL, Guard, RefusedError

_CONNECT_SECONDS = 30
CHUNK_BYTES = 1 << 16
_HOP_HEADERS = re.compile(r"(?im)^(proxy-[\w-]+|connection|keep-alive):.*\n")


class GuardProxy:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._server: asyncio.Server | None = None
        self._starting = asyncio.Lock()

    async def url(self) -> str:
        async with self._starting:
            self._server = self._server or await asyncio.start_server(self._serve, "127.0.0.1", 0)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def close(self) -> None:
        if self._server:
            self._server.close()

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        hang_ups = (OSError, ValueError, EOFError, asyncio.LimitOverrunError, asyncio.CancelledError)
        with closing(writer), suppress(*hang_ups):
            line, _, headers = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").partition("\r\n")
            method, target, version = line.split(" ")
            url = URL(f"https://{target}" if method == "CONNECT" else target, encoded=True)
            try:
                far_reader, far_writer = await connect(self._guard, url.raw_host or "", url.port)
            except OSError as error:
                writer.write(_refusal(url, error))
                return
            with closing(far_writer):
                if method == "CONNECT":
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    # One request a connection: the client's next one may be meant for another host.
                    head = f"{method} {url.raw_path_qs} {version}\r\nConnection: close\r\n"
                    far_writer.write((head + _HOP_HEADERS.sub("", headers)).encode("latin-1"))
                sending = asyncio.create_task(pipe(reader, far_writer))
                await pipe(far_reader, writer)
                sending.cancel()


async def connect(guard: Guard, host: str, port: int | None) -> tuple[StreamReader, StreamWriter]:
    async with asyncio.timeout(_CONNECT_SECONDS):
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        connected = await start_connection(found, happy_eyeballs_delay=0.25, socket_factory=guard.new_socket)
        return await asyncio.open_connection(sock=connected)


async def pipe(reader: StreamReader, writer: StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()


def _refusal(url: URL, error: OSError) -> bytes:
    status, why = (
        ("403 Forbidden", REFUSAL) if isinstance(error, RefusedError) else ("502 Bad Gateway", "is unreachable")
    )
    body = f"{url.raw_host} {why}"
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}\r\nConnection: close"
    return f"{head}\r\n\r\n{body}".encode("latin-1")
