# /// script
# requires-python = ">=3.11"
# dependencies = ["pdfplumber>=0.11"]
# ///
"""Answers each path on standard input with pdfplumber's text, its tables' rows, and the CPU time it took."""

import json
import sys
import time

import pdfplumber

for line in sys.stdin:
    started = time.process_time()
    texts, rows = [], []
    with pdfplumber.open(line.rstrip("\n")) as file:
        for page in file.pages:
            # Its defaults run TeX's words together and mix columns, so it gets the settings that avoid both.
            texts.append(page.extract_text(x_tolerance_ratio=0.15, use_text_flow=True))
            rows += [[cell or "" for cell in row] for table in page.extract_tables() for row in table]
            page.close()
    seconds = time.process_time() - started
    print(json.dumps({"markdown": "\n".join(texts), "rows": rows, "seconds": seconds}), flush=True)
