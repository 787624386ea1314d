"""Work whose size a user or a site decides is limited, or done a little at a time."""

import asyncio
import os
import random
from difflib import unified_diff

import pytest
from sqlalchemy import event, func, select
from sqlalchemy.exc import DBAPIError
from stepping import HOUR
from websites import Answer, html, tree

from sitewell import limits
from sitewell.api import streams
from sitewell.crawling import crawler, runs, settle, sitemaps
from sitewell.crawling.discovery import Discovery
from sitewell.deliver import diffs
from sitewell.jobs.tasks import deliveries, slices
from sitewell.page import Content
from sitewell.service.crawls import lifecycle
from sitewell.service.sources import discovery, websites
from sitewell.store import knowledge_base, tables
from sitewell.store.database import Database
from sitewell.store.frontier import Frontier
from sitewell.store.records import Entry


def sizes_of(monkeypatch, owner, name, size):
    """Gives a list, to which each call adds its size."""
    real, sizes = getattr(owner, name), []

    def spy(*arguments, **options):
        sizes.append(size(*arguments))
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, spy)
    return sizes


def transactions_with(server, words):
    """Gives a list that has, for each transaction from now on, how many of its statements begin with the words."""
    counts = []

    @event.listens_for(server.service.store.database._engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, *_):
        if statement.startswith("BEGIN"):
            counts.append(0)
        elif statement.startswith(words):
            counts[-1] += 1

    return counts


def run_import(server, base, url, **payload):
    whole = {"urls": [url], "maxPages": None, "delay": 0} | payload
    crawl_id = server.api.post(f"{base}/imports", whole)["crawl_id"]
    server.work()
    return server.api.get(f"/crawls/{crawl_id}")


def test_requests_that_would_take_quadratic_time_or_endless_errors(stepped):
    api, url = stepped().api, "http://127.0.0.1:9/"
    assert "longer than" in api.refusal("POST", "/scrape", {"url": f"{url}a{' ' * 1_000_000}b"})
    assert "blacklist" in api.refusal("POST", "/scrape", {"url": url, "blacklist": ["(" + "|" * 1_000_000]})
    assert "exclude" in api.refusal("POST", f"{api.knowledge_base()}/imports", {"urls": [url], "exclude": "a*" * 2_000})
    assert "50,000 other" in api.refusal("POST", "/scrape", {"url": [0] * 60_000}, status=413)
    assert "250,000 texts" in api.refusal("POST", "/scrape", {"url": [""] * 260_000}, status=413)


def test_a_blacklist_of_known_pages_is_stored_in_parts_before_the_crawl(stepped, website, monkeypatch):
    monkeypatch.setattr(slices, "_KEYS_AT_ONCE", 2)
    server, site = stepped(), website({"/": html("Home", "/old", "/new"), "/old": html("Old"), "/new": html("New")})
    stored = transactions_with(server, "INSERT INTO exclusions")
    crawl_id = server.api.background(site.url, blacklist=[site.url + path for path in ("a", "b", "c", "d", "old")])
    assert not any(stored)
    server.work()
    assert list(filter(None, stored)) == [1, 1, 1]
    assert {each["url"] for each in server.api.items(f"/crawls/{crawl_id}/kept")} == {site.url, f"{site.url}new"}


def test_chosen_pages_are_checked_outside_the_transaction_and_written_once(stepped, website, monkeypatch):
    server, url = stepped(), website({}).url
    base, database = server.api.knowledge_base(), server.service.store.database
    within = sizes_of(monkeypatch, websites, "checked_urls", lambda *_: database.in_transaction)
    stored = transactions_with(server, "INSERT INTO source_pages")
    server.api.post(f"{base}/sources", {"name": "Site", "pages": [url, {"url": f"{url}a", "parent": url}]})
    assert (set(within), sum(stored)) == ({False}, 1)


def test_the_urls_to_discover_are_checked_off_the_event_loop(stepped, monkeypatch):
    api = stepped().api
    loops = sizes_of(monkeypatch, discovery, "checked_urls", lambda *_: asyncio._get_running_loop())
    assert "ftp://a" in api.refusal("POST", f"{api.knowledge_base()}/sources/discover", {"urls": ["ftp://a"]})
    assert loops == [None]


def test_a_sitemap_is_stored_and_skipped_in_parts(stepped, website, monkeypatch):
    monkeypatch.setattr(sitemaps, "_BATCH", 10)
    monkeypatch.setattr(runs, "_SKIPPED_AT_ONCE", 10)
    server, site = stepped(), website(tree(1) | {f"/item/{number:02}": html(f"Item {number}") for number in range(2)})
    site.routes["/sitemap.xml"] = Answer("\n".join(f"{site.url}item/{n:02}" for n in range(55)), type="text/plain")
    stored, skipped = (
        transactions_with(server, "INSERT INTO frontier"),
        transactions_with(server, "UPDATE frontier SET state"),
    )
    crawl_id = server.api.background(site.url, sitemap=True, limit=3)
    server.work()
    crawl = server.api.get(f"/crawls/{crawl_id}")
    assert (crawl["counts"]["kept"], crawl["counts"]["skipped"], crawl["stopped_by"]) == (3, 53, "page_limit")
    assert sum(map(bool, stored)) > 6
    assert [count for count in skipped if count] == [1] * 5


@pytest.mark.parametrize("crowded", ["/", "/list"])
def test_a_pages_many_links_are_stored_in_parts(stepped, website, monkeypatch, crowded):
    monkeypatch.setattr(settle, "_MANY_LINKS", 10)
    monkeypatch.setattr(crawler, "_LINKS_AT_ONCE", 4)
    items = {f"/item/{number:02}": html(f"Item {number}") for number in range(20)}
    server, site = stepped(), website({"/": html("Home", "/list")} | items | {crowded: html("List", *items)})
    found = sizes_of(monkeypatch, Discovery, "flush", lambda discovery: len(discovery._found))
    crawl_id = server.api.background(site.url)
    server.work()
    assert [page["url"] for page in server.api.pages(crawl_id)][-20:] == [site.url + path[1:] for path in items]
    assert max(found) == 4


def test_a_long_url_fails_alone(stepped, website):
    long, server = os.urandom(2_000).hex(), stepped()
    site = website({"/": html("Home", "/away"), "/away": Answer(status=302, headers={"Location": f"/{long}"})})
    site.routes["/sitemap.xml"] = f"<sitemapindex><sitemap><loc>{site.url}{long}</loc></sitemap></sitemapindex>"
    escaped = "".join(random.Random(1).choices([chr(0x4E00 + number) for number in range(5_000)], k=2_000))
    crawl_id = server.api.background([site.url, site.url + escaped], sitemap=True)
    server.work()
    assert server.api.get(f"/crawls/{crawl_id}")["status"] == "completed"
    errors = [each["error"] for each in server.api.items(f"/crawls/{crawl_id}/failed")]
    assert "sitemap: its URL is longer than 2048 characters" in errors


def test_a_value_that_postgresql_refuses_is_no_outage(postgres):
    with Database(postgres.new_database()) as database, pytest.raises(DBAPIError, match="index row"):
        Frontier(database, 1).put([Entry(os.urandom(4_000).hex(), "url", 0, 0)])


def test_streams_deliveries_and_the_feed_load_pages_by_their_size(stepped, website, receiver, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 50_000)
    streamed = sizes_of(monkeypatch, streams, "page_results", lambda *given: len(given[2]))
    sent = sizes_of(monkeypatch, deliveries, "messages_of", lambda *given: sum(bool(each.url) for each in given[3]))
    pages = {f"/{number}": html(f"Page {number}", text=f"Word{number} " * 1_700) for number in range(5)}
    server, site = stepped(), website(pages | {"/": html("Home", *pages, text="Start " * 6_000)})
    api, base = server.api, server.api.knowledge_base(webhook={"url": receiver.url})
    crawl = run_import(server, base, site.url)
    assert len(api.pages(crawl["id"])) == len(api.items(f"{base}/changes")) == len(receiver.bodies()) == 6
    assert streamed == [each for each in sent if each] == [1, 2, 2, 1]
    assert len(api.get(f"{base}/changes")["items"]) == 1


def test_a_small_page_cannot_grow_without_limit(stepped, website):
    links = "".join(f'<a href="{number}">link</a> ' for number in range(64))
    server, site = stepped(), website({"/": html("A", head=f'<base href="/{"d" * 1_000_000}/">', main=f"<p>{links}")})
    crawl_id = server.api.background(site.url)
    server.work()
    assert "limit of 60 MB" in server.api.pages(crawl_id)[0]["error"]


def test_a_long_anchor_or_title_is_not_copied_into_each_chunk(stepped, website):
    main = f'<h1 id="top">Guide</h1><p>Read.</p><h2 id="{"a" * 5_000}">Steps</h2><p>Turn the key.</p>'
    server, site = stepped(), website({"/": html("Long " * 5_000, main=main)})
    run_import(server, base := server.api.knowledge_base(), site.url)
    [hit], chunks = server.api.get(f"{base}/search", q="key")["items"], server.api.items(f"{base}/chunks")
    assert hit["url"] == f"{site.url}#top:~:text=Turn%20the%20key."
    assert {chunk["url"] for chunk in chunks} == {f"{site.url}#top"}
    assert max(len(item["title"]) for item in (hit, *chunks)) <= 1_000


def test_pruning_and_deleting_a_source_take_a_transaction_for_each_batch(stepped, website, monkeypatch):
    monkeypatch.setattr(runs, "_BATCH", 2)
    monkeypatch.setattr(websites, "_RELEASED_AT_ONCE", 2)
    server, site = stepped(), website(tree(8, branching=7))
    api, base = server.api, server.api.knowledge_base()
    run_import(server, base, site.url)
    site.routes |= {"/p1": 404, "/p2": 404, "/p3": 404}
    deleting = transactions_with(server, "DELETE FROM documents")
    source_id = run_import(server, base, site.url, prune=True, acceptRemovals=True)["import_id"]
    assert ([count for count in deleting if count], len(api.documents(base))) == ([1, 1], 5)
    deleting.clear()
    api.delete(f"{base}/imports/{source_id}")
    assert ([count for count in deleting if count], api.documents(base)) == ([1, 1, 1], {})
    assert [each["kind"] for each in api.items(f"{base}/changes")].count("deleted") == 8


def test_a_knowledge_base_whose_deletion_was_cut_short_is_erased_later(stepped, website, monkeypatch):
    monkeypatch.setattr(knowledge_base, "_CONTENTS_AT_ONCE", 2)
    server, site = stepped(), website(tree(5))
    api, base = server.api, server.api.knowledge_base()
    run_import(server, base, site.url)
    with monkeypatch.context() as patch:
        patch.setattr(lifecycle, "clear_away", lambda *_: 1 / 0)
        assert api.send("DELETE", base).status_code == 500
    api.refusal("GET", base, status=404)
    server.go(HOUR)
    run = server.service.store.database.run
    filled = [
        name for name, table in tables.metadata.tables.items() if run(select(func.count()).select_from(table))[0][0]
    ]
    assert (filled, api.items("/crawls")) == (["store_format"], [])


def test_erasing_an_unfinished_crawl_takes_its_task_away(stepped, website):
    server = stepped()
    store = server.service.store
    lifecycle.erase(server.service, store.jobs.one(id=server.api.background(website(tree(1)).url)))
    assert (store.tasks.count(kind="slice"), store.jobs.count()) == (0, 0)


def diff_of(before, after):
    return diffs.diff("u", *(Content(title="", markdown="\n".join(each), text="") for each in (before, after)))


@pytest.mark.parametrize("seed", range(20))
def test_a_diff_of_distinct_lines_is_that_of_difflib(seed):
    chance, before = random.Random(seed), [f"line {number}" for number in range(seed * 2 + 1)]
    after = [
        new
        for line in before
        for new in chance.choices([[line], [], [f"{line}!"], [line, f"{line}+"]], [9, 1, 1, 1])[0]
    ]
    assert diff_of(before, after or [""]).text.splitlines() == list(
        unified_diff(before, after or [""], "u", "u", lineterm="")
    )


def test_a_diff_of_many_repeated_lines_is_the_shortest_and_a_cut_one_counts_every_line():
    before = [f"{number % 120:40}" for number in range(9_000)]
    text, added, removed = diff_of(before, [line + "!" * (number % 2) for number, line in enumerate(before)])
    assert (added, removed) == (4_500, 4_500)
    assert text.endswith("The rest of this diff is left out\n")


@pytest.mark.parametrize("new_lines", [("new", "newer"), ("line 700", "line 701")], ids=["new", "found elsewhere"])
def test_edits_at_both_ends_of_a_huge_page_are_all_that_its_diff_shows(new_lines):
    before = [line for number in range(15_000) for line in (f"line {number % 5_000}", "")]
    after = [*before[:10], new_lines[0], *before[11:-10], new_lines[1], *before[-9:]]
    text, added, removed = diff_of(before, after)
    assert (added, removed) == (2, 2)
    assert [line[1:] for line in text.splitlines()[2:] if line[0] == "+"] == list(new_lines)


def test_the_search_for_shared_lines_is_bounded(monkeypatch):
    monkeypatch.setattr(diffs, "_MOST_PAIRS", 0)
    monkeypatch.setattr(diffs, "_MOST_STEPS", 10)
    assert diff_of("abcdefg", "afcdebg")[1:] == (2, 2)
    assert diff_of("abcdefg", "afedcbg")[1:] == (5, 5)
