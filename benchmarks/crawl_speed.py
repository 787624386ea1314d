"""Crawls two real manuals into Markdown files, beside the peers: whole processes, medians of one run."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from environments import node_peer_command, peer_command
from manuals import folder_of, served
from measuring import SITEWELL, WHOLE, measured, pages_in

RIVALS = ("scrapy_trafilatura", "crawlee_markdownify")
RUST = "crawlberg_crawl"
FETCH_ONLY = "spider_fetch"
OTHERS = ("crawl4ai_http", "floor")


def command_for(name: str, url: str, output: Path) -> list[str]:
    if name == "sitewell":
        return [*SITEWELL, "crawl", url, "--output", str(output), *WHOLE]
    if name == FETCH_ONLY:
        return [*node_peer_command(name, "@spider-rs/spider-rs@0.0.157"), url, str(output)]
    if name == "crawl4ai_http":
        return [*peer_command("crawl4ai_crawl"), url, str(output), "http"]
    return [*peer_command(name), url, str(output)]


def compare(manual: str, names: list[str], runs: int) -> None:
    results: dict[str, list[tuple[float, float, int]]] = {name: [] for name in names}
    with served(folder_of(manual)) as (origin, _):
        for _ in range(runs):
            for name in names:
                with tempfile.TemporaryDirectory() as output:
                    cost = measured(command_for(name, f"{origin}/index.html", Path(output)))
                    pages = int(Path(output, "count").read_text()) if name == FETCH_ONLY else pages_in(Path(output))
                    results[name].append((cost.seconds, cost.cpu_seconds, pages))
    medians = {name: [median(column) for column in zip(*rows, strict=True)] for name, rows in results.items()}
    rivals = [name for name in RIVALS if name in names] or [RUST]
    rival = min(medians[name][0] for name in rivals)
    print(f"\n{manual:22}{'seconds':>9}{'CPU':>8}{'pages':>7}  speed against the fastest of {', '.join(rivals)}")
    for name, (seconds, cpu, pages) in medians.items():
        is_whole = pages >= 0.95 * max(row[2] for row in medians.values())
        speed = f"{rival / seconds:.1f}x" if is_whole else "did not crawl the whole site"
        print(f"{name:22}{seconds:9.2f}{cpu:8.2f}{pages:7.0f}  {speed}")
    sys.stdout.flush()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--rivals-only", action="store_true", help="leave out Crawl4AI and the floor")
    parser.add_argument("--rust-only", action="store_true", help="compare with crawlberg and Spider alone")
    arguments = parser.parse_args()
    others = [] if arguments.rust_only else [*RIVALS, *(() if arguments.rivals_only else OTHERS)]
    for each in ("postgresql", "python"):
        compare(each, ["sitewell", RUST, FETCH_ONLY, *others], arguments.runs)
