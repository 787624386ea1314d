"""--render-js beside Crawl4AI's browser mode on 200 manual pages, and its memory over 2,000 pages."""

import tempfile
from pathlib import Path
from statistics import median

from environments import peer_command
from manuals import folder_of, served
from measuring import SITEWELL, Cost, measured, pages_in


def rendered(url: str, output: str, pages: int, *, watch_memory: bool = False) -> Cost:
    flags = ["--render-js", "--depth", "none", "--delay", "0", "--max-pages", str(pages)]
    return measured([*SITEWELL, "crawl", url, "--output", output, *flags], watch_memory=watch_memory)


def speed() -> None:
    with (
        served(folder_of("postgresql")) as (origin, _),
        tempfile.TemporaryDirectory() as ours,
        tempfile.TemporaryDirectory() as theirs,
    ):
        url = f"{origin}/index.html"
        peer = measured([*peer_command("crawl4ai_crawl"), url, theirs, "browser", "200"])
        own = rendered(url, ours, 200)
        for name, cost, folder in (("crawl4ai", peer, theirs), ("sitewell", own, ours)):
            print(f"{name:10}{cost.seconds:7.1f} s{pages_in(Path(folder)):5} pages  {peer.seconds / cost.seconds:.1f}x")


def memory() -> None:
    with served(folder_of("java")) as (origin, _), tempfile.TemporaryDirectory() as output:
        samples = rendered(f"{origin}/index.html", output, 2_000, watch_memory=True).megabytes
        quarters = [median(samples[len(samples) * n // 4 : len(samples) * (n + 1) // 4]) for n in range(4)]
        shown = ", ".join(f"{each:.0f}" for each in quarters)
        print(f"{pages_in(Path(output))} pages; median MB of the process tree in each quarter: {shown}")
        print(f"last quarter against first: {quarters[-1] / quarters[0]:.2f}")


if __name__ == "__main__":
    speed()
    memory()
