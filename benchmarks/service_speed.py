"""A streamed crawl beside the command line's, the wait for its first page, and /health under 50 crawls."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from manuals import folder_of, served
from measuring import SITEWELL, WHOLE, measured
from serving import Api, running, streamed

RUNS, CRAWLS_AT_ONCE, PAGES_OF_EACH = 5, 50, 150


def timed_stream(api: Api, url: str, **fields: object) -> tuple[float, float, int]:
    started = time.perf_counter()
    arrivals = [time.perf_counter() - started for _ in streamed(api, url, **fields)]
    return arrivals[0], time.perf_counter() - started, len(arrivals)


def timed_command(url: str) -> float:
    with tempfile.TemporaryDirectory() as output:
        return measured([*SITEWELL, "crawl", url, "--output", output, *WHOLE]).seconds


with served(folder_of("postgresql")) as (origin, _), running() as server:
    start = f"{origin}/index.html"
    rows = [(*timed_stream(server.api(), start), timed_command(start)) for _ in range(RUNS)]
    first, stream, pages, command = map(median, zip(*rows, strict=True))
    print(f"{pages} pages streamed in {stream:.2f} s, {stream / command:.2f} times the command line's {command:.2f} s")
    print(f"first page after {first * 1000:.0f} ms (slowest {max(row[0] for row in rows) * 1000:.0f} ms)")

    waits: list[float] = []
    with ThreadPoolExecutor(CRAWLS_AT_ONCE) as clients:
        crawls = [clients.submit(timed_stream, server.api(), start, limit=PAGES_OF_EACH) for _ in range(CRAWLS_AT_ONCE)]
        while not all(crawl.done() for crawl in crawls):
            asked = time.perf_counter()
            server.api().get("/health")
            waits.append((time.perf_counter() - asked) * 1000)
            time.sleep(0.05)
    assert {crawl.result()[2] for crawl in crawls} == {PAGES_OF_EACH}
    waits.sort()
    shares = ", ".join(
        f"{name} {waits[round(share * (len(waits) - 1))]:.0f} ms"
        for name, share in [("median", 0.5), ("99%", 0.99), ("slowest", 1)]
    )
    print(f"/health under {CRAWLS_AT_ONCE} crawls, of {len(waits)} requests: {shares}")
