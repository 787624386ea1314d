# /// script
# requires-python = ">=3.11"
# dependencies = ["markitdown[pdf,docx,pptx,xlsx]>=0.1.9"]
# ///
"""Answers each path on standard input with MarkItDown's Markdown and the CPU time it took."""

import json
import sys
import time

from markitdown import MarkItDown

converter = MarkItDown()
for line in sys.stdin:
    started = time.process_time()
    markdown = converter.convert_local(line.rstrip("\n")).markdown
    print(json.dumps({"markdown": markdown, "seconds": time.process_time() - started}), flush=True)
