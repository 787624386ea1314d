"""Real processes, stopped at bad moments."""

import random
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
from commands import SITEWELL, WHOLE, Output, sitewell, wait_until
from websites import Answer, html, redirect, tree

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")

CONCURRENCY = 4


def started(site, output, *flags):
    command = [*SITEWELL, "crawl", site.url, "--output", output.root, *WHOLE, "--concurrency", str(CONCURRENCY), *flags]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def awkward_site(website):
    routes = tree(150) | {"/p90": html("Page 91"), "/p92": redirect("/p93"), "/p94": 404}
    routes |= {"/p95": html("Page 95", "/Twin", "/twin"), "/Twin": html("Upper"), "/twin": html("Lower")}
    slowed = {path: Answer(route, wait=0.01) if isinstance(route, str) else route for path, route in routes.items()}
    return website(slowed, etags=False)


@pytest.mark.parametrize("flags", [(), ("--max-pages", "120")])
def test_after_kills_the_folder_is_that_of_an_unbroken_run(website, output, tmp_path, flags):
    site, unbroken = awkward_site(website), Output(tmp_path / "unbroken")
    with started(site, unbroken, *flags, "--concurrency", "16") as process:
        process.communicate()
    needed = len(site.paths)
    site.forget()
    moments = sorted(random.Random(1).sample(range(1, needed - 10), 4))
    for moment in moments:
        with started(site, output, *flags) as process:
            wait_until(lambda moment=moment: len(site.paths) >= moment)
            process.kill()
    assert sitewell("crawl", site.url, "--output", output.root, *WHOLE, *flags).returncode == 0
    assert output.without_times() == unbroken.without_times()
    assert len(site.paths) - needed <= len(moments) * 2 * CONCURRENCY


def test_ctrl_c_leaves_a_readable_folder_and_the_same_command_goes_on(website, output, crawl):
    site = awkward_site(website)
    with started(site, output) as process:
        wait_until(lambda: len(site.paths) > 40)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert process.returncode == 130
    assert "Run the same command" in said
    assert "Traceback" not in said
    saved = set(output.pages)
    assert len(saved) > 20
    assert "Resuming" in crawl(site).err
    assert len(output.pages) == 149
    assert {count for path, count in Counter(site.paths).items() if path in saved} == {1}


def test_a_second_process_on_the_folder_is_refused(website, output, crawl):
    release = threading.Event()
    site = website({"/": lambda _: release.wait(30) and html("Home")})
    with started(site, output) as first:
        wait_until(lambda: site.paths)
        assert "another Sitewell process" in crawl(site, status=1).err
        release.set()
        first.communicate()
    assert first.returncode == 0


def test_running_out_of_room_gives_one_line_and_loses_nothing(website, output, crawl):
    import resource

    site = website({path: page + f"<main>{path * 3000}</main>" for path, page in tree(80).items()})

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    full = sitewell("crawl", site.url, "--output", output.root, *WHOLE, preexec_fn=small_files)
    assert full.returncode == 1
    assert "disk" in full.stderr
    assert len(full.stderr.splitlines()) == 1
    crawl(site)
    assert len(output.pages) == 80
