"""Whole processes, measured from outside."""

import compileall
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

import sitewell

SITEWELL = [str(Path(sys.executable).with_name("sitewell"))]
WHOLE = ["--depth", "none", "--max-pages", "none", "--delay", "0"]
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name != "PYTHONDONTWRITEBYTECODE" and not name.lower().endswith("_proxy")
}

compileall.compile_dir(Path(sitewell.__file__).parent, quiet=1)  # As an installed copy is.


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: list[float]  # Of the process tree, over time.


def tree_megabytes(pid: int) -> float:
    """Proportional set size, which counts shared pages once."""
    total = 0
    try:
        for process in (root := psutil.Process(pid), *root.children(recursive=True)):
            total += process.memory_full_info().pss
    except psutil.Error:
        pass
    return total / 1e6


def tree_cpu_seconds(pid: int) -> float:
    root = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in (root, *root.children(recursive=True)))


def measured(command: list[str], *, watch_memory: bool = False, **variables: str) -> Cost:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    megabytes: list[float] = []
    started, cpu_before = time.perf_counter(), cpu()
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(command, stdout=log, stderr=log, env=ENVIRONMENT | variables) as process:
            while watch_memory and process.poll() is None:
                megabytes.append(tree_megabytes(process.pid))
                time.sleep(0.25)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read()[-3000:]}")
    return Cost(time.perf_counter() - started, cpu() - cpu_before, megabytes)


def pages_in(folder: Path) -> int:
    return sum(1 for _ in (folder / "pages").rglob("*.md"))
