"""Refreshing two unchanged manuals beside their first crawls, in a knowledge base and in a folder."""

import json
import tempfile
import time
from pathlib import Path
from statistics import median

from manuals import folder_of, served
from measuring import SITEWELL, WHOLE, measured, tree_cpu_seconds
from serving import running

RUNS = 3


def downloads(log: Path) -> int:
    """Since the last call."""
    count = sum('.html HTTP/1.1" 200 ' in line for line in log.read_text().splitlines())
    log.write_text("")
    return count


def in_knowledge_base(url: str, log: Path) -> tuple[float, float, int, int]:
    with running() as server:
        api, costs = server.api(), []
        base = api.knowledge_base()
        for _ in range(2):
            downloads(log)
            before = tree_cpu_seconds(server.process.pid)
            crawl_id = api.post(f"{base}/imports", {"urls": [url], "maxDepth": None, "maxPages": None, "delay": 0})[
                "crawl_id"
            ]
            while (crawl := api.get(f"/crawls/{crawl_id}"))["finished_at"] is None:
                time.sleep(0.5)
            costs.append(tree_cpu_seconds(server.process.pid) - before)
            while not api.get(f"{base}/search", q="asyncio")["complete"]:
                time.sleep(0.5)  # Indexing the first crawl is no cost of the second.
        return costs[0], costs[1], downloads(log), sum(crawl["counts"][kind] for kind in ("added", "changed", "gone"))


def in_folder(url: str, log: Path) -> tuple[float, float, int, int]:
    with tempfile.TemporaryDirectory() as output:
        command = [*SITEWELL, "crawl", url, "--output", output, *WHOLE]
        first, _, again = measured(command), downloads(log), measured(command)
        changes = json.loads(Path(output, "metadata.json").read_text())["changes"]
        return first.cpu_seconds, again.cpu_seconds, downloads(log), sum(map(len, changes.values()))


def compare(manual: str) -> None:
    with served(folder_of(manual)) as (origin, log):
        for place, measure in (("knowledge base", in_knowledge_base), ("folder", in_folder)):
            rows = [measure(f"{origin}/index.html", log) for _ in range(RUNS)]
            first_cpu, again_cpu, bodies, changed = zip(*rows, strict=True)
            first, again = median(first_cpu), median(again_cpu)
            print(f"{manual}, {place}: {again:.2f} s of CPU, {again / first:.0%} of the first crawl's {first:.2f} s")
            print(f"  {max(bodies)} page bodies downloaded, {max(changed)} changes", flush=True)


for each in ("postgresql", "python"):
    compare(each)
