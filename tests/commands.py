"""The command line, run as a user would, and the folder that it leaves."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

SITEWELL = [sys.executable, "-m", "sitewell"]
WHOLE = ["--depth", "none", "--max-pages", "none", "--delay", "0"]
ROOT = Path(__file__).parent.parent
# They heed different flags, so tests of what a browser may send and load run on both.
BROWSERS = ("chromium-headless-shell", "chromium")


def sitewell(*arguments, **options):
    command = [*SITEWELL, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def missing(reason):
    """Skips the test, but in CI fails it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def data_set(path):
    """A file or folder of outside data, which is not in the repository."""
    if not path.exists():
        missing(f"there is no data set at {path}")
    return path


def program(name, *folders):
    """Where a server or a browser is installed."""
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, folders)]))
    if found is None:
        missing(f"{name} is not installed")
    return found


def path_of(url):
    parts = urlsplit(url)
    return parts.path + (f"?{parts.query}" if parts.query else "") + (f"#{parts.fragment}" if parts.fragment else "")


def png_size(image):
    assert image.startswith(b"\x89PNG"), image[:100]
    return int.from_bytes(image[16:20]), int.from_bytes(image[20:24])


class Output:
    """Addresses are given without their origin."""

    def __init__(self, root):
        self.root = root

    @property
    def metadata(self):
        return json.loads((self.root / "metadata.json").read_text("utf-8"))

    @property
    def pages(self):
        listed = json.loads((self.root / "content.json").read_text("utf-8"))["pages"]
        return {path_of(page["url"]): page for page in listed}

    @property
    def texts(self):
        return {path: page["markdown"] for path, page in self.pages.items() if not page["gone"]}

    @property
    def skipped(self):
        return {path_of(entry["url"]): entry["reason"] for entry in self.metadata["skipped"]}

    @property
    def failed(self):
        return {path_of(entry["url"]): entry["error"] for entry in self.metadata["failed"]}

    @property
    def changes(self):
        return {kind: sorted(map(path_of, urls)) for kind, urls in self.metadata["changes"].items() if urls}

    def text(self, path):
        return (self.root / path).read_text("utf-8")

    def files(self):
        paths = (path.relative_to(self.root) for path in self.root.rglob("*") if path.is_file())
        return sorted(path.as_posix() for path in paths if path.parts[0] != ".sitewell")

    def readers_files(self):
        """Without those that are for Git."""
        return [path for path in self.files() if path not in (".gitignore", "sitewell.json")]

    def without_times(self):
        """Nor the digests of files, which hold times."""
        timed = r'\d{4}-\d\d-\d\dT[\d:]{8}Z|(?:"digest":|\.md": |\.json": )"\w{32}"'
        return {path: re.sub(timed, "TIME", self.text(path)) for path in self.files()}

    def stamps(self):
        return {path: ((stat := (self.root / path).stat()).st_ino, stat.st_mtime_ns) for path in self.files()}
