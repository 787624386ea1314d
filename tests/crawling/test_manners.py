"""robots.txt, pace, retries and credentials."""

import codecs
import re
import threading
import time
from itertools import pairwise

import pytest
from commands import ROOT, data_set
from websites import Answer, html, redirect, tree

from sitewell.crawling.policy.pacing import Pacer
from sitewell.crawling.policy.robots import Rules

CONFORMANCE = ROOT.parent / "shared/data/conformance/robotstxt"


def robots(text):
    return {"/robots.txt": Answer(text, type="text/plain")}


def gaps(site):
    return [later.at - earlier.at for earlier, later in pairwise(site.seen)]


def test_robots_rules_are_obeyed_for_links_and_for_redirects(website, crawl, output):
    routes = {"/": html("Home", "/private/a", "/jump"), "/jump": redirect("/private/b"), "*": html("Secret")}
    site = website(routes | robots("User-agent: *\nDisallow: /\n\nUser-agent: SITEWELL\nDisallow: /private"))
    assert "--ignore-robots" in crawl(site).err
    assert sorted(site.paths) == ["/", "/jump"]
    assert output.skipped == {"/private/a": "robots", "/jump": "robots"}
    crawl(site, "--ignore-robots")
    assert "/private/a" in site.paths


@pytest.mark.parametrize(("status", "exit_status"), [(404, 0), (403, 0), (503, 1)])
def test_missing_robots_allow_everything_and_unreadable_ones_nothing(website, crawl, status, exit_status):
    site = website({"/": html("Home"), "/robots.txt": status})
    crawl(site, status=exit_status)
    assert bool(site.paths) == (exit_status == 0)


def test_robots_agree_with_the_conformance_suite_where_the_rfc_does():
    def text(block, name):
        quoted = re.search(rf'{name}:((?:\s*"(?:[^"\\]|\\.)*")+)', block)[1]
        return codecs.escape_decode("".join(re.findall(r'"((?:[^"\\]|\\.)*)"', quoted)).encode())[0]

    checked, wrong = 0, []
    for path in sorted(data_set(CONFORMANCE).rglob("*.textproto")):
        for test in re.split(r"(?m)^(?= *robotstxt:)", path.read_text("utf-8"))[1:]:
            for expectation in re.split(r"(?m)^(?= *testurl:)", test)[1:]:
                url, agent = text(expectation, "testurl").decode(), text(expectation, "useragent").decode()
                # Section 2.2.2 compares paths after normalising their escapes; the suite compares their spelling.
                is_about_spelling = not url.isascii() or (url.endswith("/baz") and "%62%61%7A" in test)
                if "GOOGLE_SPECIFIC" not in expectation and not is_about_spelling:
                    checked += 1
                    if Rules(text(test, "robotstxt"), agent).allow(url) == ("DISALLOWED" in expectation):
                        wrong.append((path.name, url, agent))
    assert wrong == []
    assert checked > 100


@pytest.mark.parametrize(("rule", "path"), [("/ツ", "/%E3%83%84"), ("/%62%61%7A", "/baz"), ("/baz", "/%62%61%7A")])
def test_robots_paths_match_however_they_are_escaped(rule, path):
    assert not Rules(f"User-agent: *\nDisallow: {rule}".encode(), "Sitewell/1").allow(f"http://example.test{path}")


@pytest.mark.parametrize(("routes", "delay"), [({}, "0.2"), (robots("User-agent: *\nCrawl-delay: 0.2"), "0")])
def test_requests_keep_their_distance(website, crawl, routes, delay):
    site = website(tree(5) | routes)
    crawl(site, "--delay", delay)
    assert sum(gaps(site)) > 0.2 * 4


def test_the_automatic_delay_follows_latency_and_trouble():
    pacer = Pacer("example.test", "auto")
    pacer.note_answer(0.4)
    calm = pacer.gap
    for _ in range(4):
        pacer.note_trouble()
    assert pacer.gap > 4 * calm
    for _ in range(30):
        pacer.note_answer(0.4)
    assert pacer.gap == calm == 0.1


def test_concurrency_is_a_ceiling(website, crawl):
    lock, running = threading.Lock(), [0]

    def counted(request):
        with lock:
            running.append(running[-1] + 1)
        time.sleep(0.03)
        with lock:
            running.append(running[-1] - 1)
        return html(request.path)

    crawl(website({"/": html("Home", *(f"/{n}" for n in range(20))), "*": counted}), "--concurrency", "3")
    assert max(running) == 3


def test_passing_failures_are_tried_again_after_the_wait_that_the_site_asks_for(website, crawl, output):
    busy = Answer(status=429, headers={"Retry-After": "1"})
    site = website({"/": [busy, html("Home", "/cut", "/no")], "/cut": [lambda _: None, 503, html("Cut")], "/no": 403})
    crawl(site, "--retries", "2")
    assert set(output.pages) == {"/", "/cut"}
    assert gaps(site)[1] >= 0.95
    assert site.paths.count("/no") == 1


def test_a_wait_past_the_limit_is_refused_at_once(website, crawl):
    site = website({"/": Answer(status=503, headers={"Retry-After": "86400"})})
    assert "86400 s" in crawl(site, "--retries", "3", status=1).err
    assert site.paths == ["/"]


def test_credentials_go_to_the_start_site_only_and_are_never_stored(website, crawl, output):
    other = website({"/far": html("Far")})
    home = Answer(html("Home", "/a", "/away"), headers={"Set-Cookie": "given=2"})
    site = website({"/": home, "/a": html("A"), "/away": redirect(f"{other.origin}/far")})
    start = site.url.replace("//", "//ann:hunter2@")
    crawl(start, "--cookie", "mine=hunter3", "--header", "X-Token: hunter4", "--no-same-domain")
    sent = site.request_for("/a").headers
    assert set(sent["cookie"].split("; ")) == {"mine=hunter3", "given=2"}
    assert (sent["x-token"], sent["authorization"]) == ("hunter4", "Basic YW5uOmh1bnRlcjI=")
    assert sent["user-agent"].startswith("Sitewell/")
    far = other.request_for("/far").headers
    assert "hunter" not in str(far)
    assert "authorization" not in far
    assert not any(b"hunter" in path.read_bytes() for path in output.root.rglob("*") if path.is_file())


@pytest.mark.parametrize("is_signed_in", [False, True])
def test_a_pause_holds_other_crawls_of_the_host_unless_it_is_for_one_account(is_signed_in):
    limited, other = (
        Pacer(f"paused-{is_signed_in}.test", 0, is_signed_in=is_signed_in),
        Pacer(f"paused-{is_signed_in}.test", 0),
    )
    limited.pause(100)
    assert (limited._take_turn() > 0, other._take_turn() == 0) == (True, is_signed_in)
