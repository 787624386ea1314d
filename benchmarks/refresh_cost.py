"""Refreshing the unchanged Python manual beside its first crawl, in a knowledge base and in a folder."""

import json
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from manuals import folder_of, served
from measuring import SITEWELL, WHOLE, measured
from serving import running

RUNS = 3


def cpu_seconds(pid: int) -> float:
    """Of a process and its workers."""
    root = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in (root, *root.children(recursive=True)))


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
            before = cpu_seconds(server.process.pid)
            crawl_id = api.post(f"{base}/imports", {"urls": [url], "maxDepth": None, "maxPages": None, "delay": 0})[
                "crawl_id"
            ]
            while (crawl := api.get(f"/crawls/{crawl_id}"))["finished_at"] is None:
                time.sleep(0.5)
            costs.append(cpu_seconds(server.process.pid) - before)
            while not api.get(f"{base}/search", q="asyncio")["complete"]:
                time.sleep(0.5)  # Indexing the first crawl is no cost of the second.
        return costs[0], costs[1], downloads(log), sum(crawl["counts"][kind] for kind in ("added", "changed", "gone"))


def in_folder(url: str, log: Path) -> tuple[float, float, int, int]:
    with tempfile.TemporaryDirectory() as output:
        command = [*SITEWELL, "crawl", url, "--output", output, *WHOLE]
        first, _, again = measured(command), downloads(log), measured(command)
        changes = json.loads(Path(output, "metadata.json").read_text())["changes"]
        return first.cpu_seconds, again.cpu_seconds, downloads(log), sum(map(len, changes.values()))


with served(folder_of("python")) as (origin, access_log):
    for place, measure in (("knowledge base", in_knowledge_base), ("folder", in_folder)):
        rows = [measure(f"{origin}/index.html", access_log) for _ in range(RUNS)]
        first_cpu, again_cpu, bodies, changed = zip(*rows, strict=True)
        share = median(again_cpu) / median(first_cpu)
        print(f"{place}: {median(again_cpu):.2f} s of CPU, {share:.0%} of the first crawl's {median(first_cpu):.2f} s")
        print(f"  {max(bodies)} page bodies downloaded, {max(changed)} changes")
