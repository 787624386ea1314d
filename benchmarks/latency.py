"""How much of what the concurrency allows is reached when each request takes 100 ms, and how soon --help is done."""

import asyncio
import sys
import tempfile
import time
from statistics import median

import aiohttp
from generated import generated
from measuring import SITEWELL, WHOLE, measured

PAGES, LATENCY, RUNS = 6_000, 0.1, 3
CONCURRENCY = 16  # The default.


def crawl_seconds(url: str, concurrency: int) -> float:
    with tempfile.TemporaryDirectory() as output:
        command = [*SITEWELL, "crawl", url, "--output", output, *WHOLE, "--concurrency", str(concurrency)]
        return measured(command).seconds


async def fetch_seconds(url: str, concurrency: int) -> float:
    """As many requests, with no start-up and nothing done with the replies."""

    async def ask(session: aiohttp.ClientSession) -> None:
        for _ in range(PAGES // concurrency):
            async with session.get(url) as response:
                await response.read()

    started = time.perf_counter()
    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(ask(session) for _ in range(concurrency)))
    return time.perf_counter() - started


helping, python = (
    median(measured(command).seconds for _ in range(15))
    for command in ([*SITEWELL, "--help"], [sys.executable, "-c", ""])
)
print(f"--help: {helping:.3f} s, where Python alone takes {python:.3f} s")
with generated(PAGES, LATENCY) as (start,):
    best = PAGES * LATENCY / CONCURRENCY
    seconds = median(crawl_seconds(start, CONCURRENCY) for _ in range(RUNS))
    bare = asyncio.run(fetch_seconds(start, CONCURRENCY))
    print(
        f"{seconds:.1f} s, {best / seconds:.1%} of what is allowed; a loop that only fetches reaches {best / bare:.1%}"
    )
