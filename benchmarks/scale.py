"""Time a page and peak memory on generated sites of 10,000 and 100,000 pages, for the command line and the server."""

import tempfile
import time
from pathlib import Path

from generated import generated
from measuring import SITEWELL, WHOLE, measured, pages_in, tree_megabytes
from serving import running, streamed

SIZES = (10_000, 100_000)


def on_the_command_line(url: str) -> tuple[float, float, int]:
    with tempfile.TemporaryDirectory() as output:
        cost = measured([*SITEWELL, "crawl", url, "--output", output, *WHOLE], watch_memory=True)
        return cost.seconds, max(cost.megabytes), pages_in(Path(output))


def on_the_server(url: str) -> tuple[float, float, int]:
    with running() as server:
        started, peak, pages = time.perf_counter(), 0.0, 0
        for pages, _ in enumerate(streamed(server.api(), url), 1):
            if pages % 500 == 0:
                peak = max(peak, tree_megabytes(server.process.pid))
        return time.perf_counter() - started, peak, pages


for name, crawl in (("command line", on_the_command_line), ("server", on_the_server)):
    each_page = []
    for size in SIZES:
        with generated(size) as (start,):
            seconds, megabytes, kept = crawl(start)
        assert kept == size
        each_page.append(seconds / size * 1000)
        print(f"{name}, {size:,} pages: {each_page[-1]:.2f} ms a page, peak {megabytes:.0f} MB", flush=True)
    print(f"{name}: time a page changes by {each_page[1] / each_page[0] - 1:+.0%}")
