"""The manuals as crawled folders, kept between runs."""

import subprocess
from pathlib import Path

from manuals import CACHE, folder_of, served
from measuring import ENVIRONMENT, SITEWELL, WHOLE

FOLDERS = CACHE / "crawled"

# A manual's own index holds the answers, so it is left out.
_INDEXES = ["--exclude", "bookindex.html", "--exclude", "genindex"]


def crawled(manual: str) -> Path:
    folder = FOLDERS / manual
    if not (folder / "index.md").exists():
        with served(folder_of(manual)) as (origin, _):
            command = [*SITEWELL, "crawl", f"{origin}/index.html", "--output", str(folder), *WHOLE, *_INDEXES]
            subprocess.run(command, check=True, env=ENVIRONMENT, capture_output=True)
    return folder
