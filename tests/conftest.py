import os
import signal
from typing import NamedTuple

import pytest
from commands import Output, program
from websites import Website

from sitewell.cli import main

pytest_plugins = ["server_fixtures"]

# A shell's background job ignores Ctrl-C, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Ended(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or (name.startswith("SITEWELL_") and name != "SITEWELL_BROWSER"):
            monkeypatch.delenv(name)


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
    return program(os.environ.get("SITEWELL_BROWSER", "chromium"))


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault scripts in tests/faults at their full size")
