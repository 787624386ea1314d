# /// script
# requires-python = ">=3.11"
# dependencies = ["trafilatura>=2"]
# ///
"""Answers each line of JSON (`html`, `url`) on standard input with trafilatura's text and the CPU time it took."""

import json
import sys
import time

import trafilatura

for line in sys.stdin:
    page = json.loads(line)
    started = time.process_time()
    text = trafilatura.extract(page["html"], url=page["url"])
    print(json.dumps({"text": text or "", "seconds": time.process_time() - started}), flush=True)
