"""A site of any size on loopback, made as it is asked for. It costs little CPU, so it does not hold a crawl back."""

import asyncio
import random
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

BRANCHING = 20
_WORDS = [f"{a}{b}{c}" for a in "bcdfgklmnprst" for b in ("a", "ei", "o", "u") for c in ("n", "rt", "s", "ble", "tion")]
_PARAGRAPHS = [" ".join(random.Random(seed).choices(_WORDS, k=60)) + "." for seed in range(997)]


def address(number: int, hosts: int, port: int) -> str:
    return f"http://127.0.0.{1 + number % hosts}:{port}/{number // 1000}/{number}.html"


def page(number: int, size: int, hosts: int, port: int) -> bytes:
    children = range(number * BRANCHING + 1, min(number * BRANCHING + BRANCHING + 1, size))
    menu = "".join(f'<a href="{address(each, hosts, port)}">Section {each}</a>' for each in range(min(30, size)))
    links = "".join(f'<li><a href="{address(each, hosts, port)}">Page {each}</a>' for each in children)
    text = "".join(f"<h2>Part {part}</h2><p>{_PARAGRAPHS[(number * 7 + part) % 997]}</p>" for part in range(6))
    main = f"<h1>Page {number}</h1>{text}<pre><code>print({number})</code></pre><ul>{links}</ul>"
    return f"<!doctype html><title>Page {number}</title><nav>{menu}</nav><main>{main}</main>".encode()


@contextmanager
def generated(size: int, latency: float = 0, hosts: int = 1) -> Iterator[list[str]]:
    """The address of a page on each host. The first leads to all the others."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, __file__, *map(str, (size, latency, hosts, port))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            yield [address(number, hosts, port) for number in range(hosts)]
        finally:
            server.kill()


async def _serve(size: int, latency: float, hosts: int, port: int) -> None:
    class Connection(asyncio.Protocol):
        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            self.transport = transport

        def data_received(self, request: bytes) -> None:
            name = request.split(b" ")[1].rpartition(b"/")[2].removesuffix(b".html")
            status, body = (200, page(int(name), size, hosts, port)) if name.isdigit() else (404, b"")
            head = (
                f"HTTP/1.1 {status} -\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {len(body)}\r\n\r\n"
            )
            loop.call_later(latency, self.transport.write, head.encode() + body)

    loop = asyncio.get_running_loop()
    server = await loop.create_server(Connection, [f"127.0.0.{1 + each}" for each in range(hosts)], port, backlog=1024)
    print("ready", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])))
