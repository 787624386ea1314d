"""Runs `sitewell crawl` with this script's arguments."""

import sys

try:
    from sitewell.cli import main
except ModuleNotFoundError:
    sys.exit("Sitewell is not installed for this Python. In its checkout, run: python -m pip install .")

sys.exit(main(["crawl", *sys.argv[1:]]))
