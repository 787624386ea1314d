import asyncio
import logging
import subprocess
import sys
import time

import pytest
from websites import html, tree

import sitewell
from sitewell import CrawlOptions, SitewellError

WHOLE = CrawlOptions(depth=None, max_pages=None, delay=0, concurrency=2)


def test_extract_gives_title_markdown_text_and_links():
    content = sitewell.extract(html("Hello", "/a", text="Some <b>bold</b> words."), url="https://example.test/")
    assert (content.title, content.markdown) == ("Hello", "# Hello\n\nSome **bold** words.")
    assert "Some bold words." in content.text
    assert content.links == ("https://example.test/a",)


def test_crawl_gives_shallow_pages_first(website):
    assert [page.depth for page in sitewell.crawl(website(tree(8)).url, WHOLE)] == [0, 1, 1, 1, 1, 2, 2, 2]


def test_a_crawl_says_that_a_limit_cut_it_short(website, caplog):
    def ending(**options):
        pages = sitewell.crawl(site.url, CrawlOptions(delay=0, **options))
        return len(list(pages)), pages.stopped_by

    site = website(tree(4, branching=1))
    assert (ending(depth=None), ending(max_pages=2)) == ((4, None), (2, "page_limit"))
    assert caplog.messages == []
    assert ending() == (3, "depth_limit")
    assert "depth=None" in caplog.text


def test_crawl_waits_for_its_reader_and_stops_when_closed(website):
    site = website(tree(300, branching=300))
    pages = sitewell.crawl([site.url], WHOLE)
    next(pages), next(pages)
    time.sleep(0.3)
    pages.close()
    assert len(site.paths) < 20


def test_both_kinds_of_call_work_where_a_loop_is_running(website):
    site = website(tree(3))

    async def notebook_cell():
        titles = [sitewell.scrape(site.url, WHOLE).title, (await sitewell.ascrape(site.url, WHOLE)).title]
        return (
            titles,
            len(list(sitewell.crawl(site.url, WHOLE))),
            len([_ async for _ in sitewell.acrawl(site.url, WHOLE)]),
        )

    assert asyncio.run(notebook_cell()) == (["Page 0", "Page 0"], 3, 3)


def test_a_script_needs_no_main_guard_and_may_leave_a_crawl_open(website, tmp_path):
    (tmp_path / "script.py").write_text(
        "import sitewell\n"
        f"pages = sitewell.crawl({website(tree(50)).url!r}, sitewell.CrawlOptions(delay=0))\n"
        "print(next(pages).title)\n"
    )
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, tmp_path / "script.py"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60, env={"TMPDIR": str(temporary)})
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "Page 0\n", "")
    assert list(temporary.iterdir()) == []


def test_every_error_is_a_sitewell_error_that_names_its_cause(website):
    site = website({"/": 404})
    for call, cause in [
        (lambda: sitewell.scrape(site.url, WHOLE), "404"),
        (lambda: list(sitewell.crawl(site.url, WHOLE)), "404"),
        (lambda: sitewell.crawl([]), "no start URL"),
        (lambda: sitewell.extract(None), "str or bytes"),
        (lambda: sitewell.extract(b"%PDF-1.7"), "not HTML"),
        (lambda: sitewell.scrape(None), "not NoneType"),
        (lambda: sitewell.crawl(None), "not NoneType"),
        (lambda: sitewell.crawl(b"x"), "not bytes"),
        (lambda: CrawlOptions(deph=1), "deph"),
        (lambda: CrawlOptions(depth=True), "depth: must be a number"),
        (lambda: CrawlOptions(delay="x"), "number, or 'auto'"),
        (lambda: sitewell.extract("", options=CrawlOptions(exclude_selectors="a[[")), "exclude_selectors"),
    ]:
        with pytest.raises(SitewellError, match=cause):
            call()


def test_a_page_that_fails_is_logged(website, caplog):
    site = website(tree(3) | {"/p1": 403})
    assert len(list(sitewell.crawl(site.url, WHOLE))) == 2
    assert caplog.record_tuples == [("sitewell", logging.WARNING, f"{site.url}p1: HTTP 403 Forbidden")]


def test_credentials_are_not_shown():
    assert "hunter2" not in repr(
        CrawlOptions(cookies="a=hunter2", headers={"A": "hunter2"}, proxy="a:hunter2@b", tokens={"a": "hunter2"})
    )
