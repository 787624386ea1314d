"""Runs `sitewell extract` with this script's arguments."""

import shutil
import subprocess
import sys
from importlib.util import find_spec

command = [sys.executable, "-m", "sitewell"] if find_spec("sitewell") else [shutil.which("sitewell")]
if command[0] is None:
    sys.exit("Sitewell is not installed. Run: uv tool install /path/to/sitewell")

sys.exit(subprocess.call([*command, "extract", *sys.argv[1:]]))
