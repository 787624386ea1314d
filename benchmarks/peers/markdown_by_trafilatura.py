# /// script
# requires-python = ">=3.11"
# dependencies = ["trafilatura>=2,<3"]
# ///
"""Reads a JSON list of HTML files on standard input; prints their Markdown and the CPU seconds that it took."""

import json
import sys
import time
from pathlib import Path

import trafilatura

pages = [Path(name).read_bytes() for name in json.load(sys.stdin)]
started = time.process_time()
markdowns = [
    trafilatura.extract(page, output_format="markdown", include_tables=True, include_formatting=True) or ""
    for page in pages
]
seconds = time.process_time() - started
json.dump({"markdowns": markdowns, "seconds": seconds}, sys.stdout)
