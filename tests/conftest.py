import asyncio
import gc
import os
import shutil
import signal
from typing import NamedTuple

import pytest
from anyio.from_thread import start_blocking_portal
from commands import BROWSERS, Output, program
from websites import Website

from sitewell.cli import main
from sitewell.extraction.pool import Pool

pytest_plugins = ["server_fixtures"]

# A shell's background job ignores Ctrl-C, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The collector would go through all that the imports made, again and again.
gc.set_threshold(50_000)

# These take longest, so they start first and no worker is left with one at the end.
FIRST = ("tests/faults/", "tests/service/test_operations.py", "tests/fetch/test_browser.py", "tests/api/", "tests/ui/")

# A test that takes one of these starts a server or a browser, and is marked as slow.
SLOW_FIXTURES = {
    "server",
    "own_server",
    "stepped",
    "guarded",
    "rendering",
    "postgres",
    "minio",
    "chromium",
    "each_browser",
}
# So are the tests of these files, which start many processes or try many inputs.
SLOW_FILES = {"accuracy", "calendar", "commands", "mcp_folder", "outsized", "pool", "resume", "round_trip"}
# And so is a test that crawls a website, but for these, which stand for the rest.
QUICK_CRAWL_FILES = {"reach", "refresh"}


class Ended(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or (name.startswith("SITEWELL_") and name != "SITEWELL_BROWSER"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SITEWELL_EMBEDDING_MODEL", "none")


@pytest.fixture(scope="session")
def session_pool():
    with start_blocking_portal() as portal:
        pool = Pool()
        yield lambda *job, read=Pool.read: portal.start_task_soon(read, pool, *job)
        portal.call(pool.close)


@pytest.fixture(autouse=True)
def shared_workers(session_pool, monkeypatch):
    """Crawls in this process share their extraction workers. Starting them was most of a small crawl."""
    monkeypatch.setattr(Pool, "read", lambda _, *job: asyncio.wrap_future(session_pool(*job)))
    monkeypatch.setattr(Pool, "warm_up", lambda _: asyncio.sleep(0))


@pytest.fixture
def website():
    started = []

    def start(routes, **options):
        started.append(Website(routes, **options))
        return started[-1]

    yield start
    for site in started:
        site.close()


@pytest.fixture
def command(capfd):
    """The command line within this process, which is quicker than a new one."""

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return Ended(status, *capfd.readouterr())

    return run


@pytest.fixture
def output(tmp_path):
    return Output(tmp_path / "out")


@pytest.fixture
def crawl(command, output):
    """Crawls into `output`, by default the whole site, and insists on the exit status."""

    def run(start, *flags, status=0):
        url = getattr(start, "url", start)
        whole = ("--depth", "none", "--max-pages", "none", "--delay", "0", "--retries", "0")
        ended = command("crawl", url, "--output", output.root, *whole, *flags)
        assert ended.status == status, ended.err
        return ended

    return run


@pytest.fixture(scope="session")
def chromium():
    """The one that Sitewell finds."""
    return program(os.environ.get("SITEWELL_BROWSER") or shutil.which(BROWSERS[0]) or BROWSERS[1])


@pytest.fixture(params=BROWSERS)
def each_browser(request, monkeypatch):
    monkeypatch.setenv("SITEWELL_BROWSER", program(request.param))


def _is_slow(item):
    file, parameters = item.path.stem.removeprefix("test_"), item.name.partition("[")[2]
    if file in SLOW_FILES or SLOW_FIXTURES.intersection(item.fixturenames) or "postgresql" in parameters:
        return True
    return "website" in item.fixturenames and file not in QUICK_CRAWL_FILES


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def turn(item):
        return next((place for place, start in enumerate(FIRST) if item.nodeid.startswith(start)), len(FIRST))

    for item in filter(_is_slow, items):
        item.add_marker("slow")
    items.sort(key=turn)
    gc.freeze()


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault scripts in tests/faults at their full size")
