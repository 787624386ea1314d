"""Sitewell's servers, started as the tests start them."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import measuring  # noqa: F401 - it compiles the package.

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from servers import Api, Postgres, Sitewell

__all__ = ["Api", "Postgres", "running", "streamed"]


@contextmanager
def running(database_url: str | None = None, **options: object) -> Iterator[Sitewell]:
    with tempfile.TemporaryDirectory() as folder:
        process = Sitewell(folder, database_url, cold=True, **options).start()
        try:
            yield process
        finally:
            process.stop()


def streamed(api: Api, url: str, **fields: object) -> Iterator[bytes]:
    """A crawl's pages, as they come."""
    headers, body = {"Content-Type": "application/jsonl"}, {"url": url, "delay": 0} | fields
    with api.send("POST", "/crawl", body, headers=headers, stream=True) as reply:
        reply.raise_for_status()
        yield from filter(None, reply.iter_lines(chunk_size=None))
