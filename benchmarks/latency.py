"""How much of what the concurrency allows is reached when each request takes 50 ms, and how soon --help is done."""

import sys
import tempfile
from statistics import median

from generated import generated
from measuring import SITEWELL, WHOLE, measured

PAGES, LATENCY, CONCURRENCY, RUNS = 6_000, 0.05, 16, 3


def seconds_for(url: str) -> float:
    with tempfile.TemporaryDirectory() as output:
        return measured(
            [*SITEWELL, "crawl", url, "--output", output, *WHOLE, "--concurrency", str(CONCURRENCY)]
        ).seconds


helping, python = (
    median(measured(command).seconds for _ in range(15))
    for command in ([*SITEWELL, "--help"], [sys.executable, "-c", ""])
)
print(f"--help: {helping:.3f} s, where Python alone takes {python:.3f} s")
with generated(PAGES, LATENCY) as (start,):
    seconds = median(seconds_for(start) for _ in range(RUNS))
best = PAGES * LATENCY / CONCURRENCY
print(f"{PAGES:,} pages in {seconds:.1f} s, whole process: {best / seconds:.0%} of what is allowed")
