"""CPU time a page and peak memory on generated sites of growing size, for the command line and the server."""

import argparse
import tempfile
import time
from pathlib import Path

from generated import generated
from measuring import SITEWELL, WHOLE, Cost, measured, pages_in, tree_cpu_seconds, tree_megabytes
from serving import running, streamed


def on_the_command_line(url: str) -> tuple[Cost, int]:
    with tempfile.TemporaryDirectory() as output:
        cost = measured([*SITEWELL, "crawl", url, "--output", output, *WHOLE], watch_memory=True)
        return cost, pages_in(Path(output))


def on_the_server(url: str) -> tuple[Cost, int]:
    with running() as server:
        pid, megabytes, pages = server.process.pid, [], 0
        started, cpu_before = time.perf_counter(), tree_cpu_seconds(pid)
        for pages, _ in enumerate(streamed(server.api(), url), 1):
            if pages % 500 == 0:
                megabytes.append(tree_megabytes(pid))
        return Cost(time.perf_counter() - started, tree_cpu_seconds(pid) - cpu_before, megabytes), pages


PLACES = {"folder": on_the_command_line, "server": on_the_server}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000], help="1000000 needs 20 GB of disk")
parser.add_argument("--places", choices=PLACES, nargs="+", default=list(PLACES))
arguments = parser.parse_args()
for place in arguments.places:
    first = 0.0
    for size in arguments.sizes:
        with generated(size) as (start,):
            cost, kept = PLACES[place](start)
        assert kept == size
        cpu = cost.cpu_seconds / size * 1000
        first = first or cpu
        print(
            f"{place}, {size:,} pages in {cost.seconds:.0f} s: {cpu:.2f} ms of CPU a page ({cpu / first - 1:+.0%})",
            end="",
        )
        print(f", peak {max(cost.megabytes):.0f} MB", flush=True)
