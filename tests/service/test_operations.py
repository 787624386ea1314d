import json
import re
import signal
from pathlib import Path

import psycopg
import pytest
from commands import sitewell, wait_until
from servers import KEY, SECRET, Sitewell
from websites import Answer, tree

from sitewell.errors import SitewellError
from sitewell.jobs.tasks.slices import run_slice
from sitewell.store import schema
from sitewell.store.server.records import TaskKind
from sitewell.store.server.store import Store
from sitewell.store.server.tasks import SupersededError


def test_the_first_start_shows_a_key_and_keys_come_and_go_while_it_runs(own_server):
    server = own_server(api_key=None, cold=True)
    first = server.api(re.search(r"sw_\w+", server.log)[0])
    first.knowledge_base()
    other = server.api(sitewell("keys", "create", "Acme", env=server.environment).stdout.strip())
    assert (len(first.items("/knowledge_base")), other.items("/knowledge_base")) == (1, [])
    (acme_id, acme), (_, default) = (
        line.split()[:2] for line in sitewell("keys", "--data", server.data).stdout.splitlines()
    )
    assert (acme, default) == ("acme", "default")
    assert sitewell("keys", "revoke", acme_id, env=server.environment).returncode == 0
    other.refusal("GET", "/crawls", status=401)
    assert "another server is using" in sitewell("serve", "--port", 0, env=server.environment).stderr
    assert server.stop(signal.SIGINT) == 0
    assert server.start().log.count("sw_") == 1


def test_sigterm_drains_and_no_page_is_fetched_twice(own_server, website):
    server, site = own_server(cold=True), website({path: Answer(page, wait=0.3) for path, page in tree(30).items()})
    crawl_id = server.api().background(site.url, concurrency_limit=2)
    wait_until(lambda: len(site.paths) > 3)
    assert server.stop(signal.SIGTERM) == 0
    assert len(site.paths) < 30
    assert len(server.start().api().pages(crawl_id)) == len(site.paths) == 30
    events = [json.loads(line) for line in server.log.splitlines() if not line.startswith("Sitewell is at")]
    assert {"request", "crawl ended"} == {event["event"] for event in events}


def test_a_large_crawl_does_not_starve_a_small_one(own_server, website):
    api = own_server(crawl_slots=1).api()
    large = api.background(website(tree(5000)).url, delay=20)
    wait_until(lambda: api.get(f"/crawls/{large}")["status"] == "running")
    assert len(api.crawl(website(tree(3)).url)) == 3
    assert api.get(f"/crawls/{large}")["status"] == "running"


def test_a_backup_of_a_busy_server_restores_on_either_database(own_server, postgres, website, receiver, tmp_path):
    server, site, slow = own_server(), website(tree(5)), website(tree(40))
    api, receiver.failing_share = server.api(), 1
    base = api.knowledge_base()
    api.imported(base, site.url)
    api.post(
        "/knowledge_base/crawl-schedules",
        {"knowledgeBase": "docs", "config": {"startDate": "2999-01-01"}, "payload": {"urls": [site.url]}},
    )
    held = [api.items(path) for path in (f"{base}/documents", f"{base}/changes", "/knowledge_base/crawl-schedules")]
    assert [len(items) for items in held] == [5, 5, 1]
    page, slow.routes["/p9"] = slow.routes["/p9"], Answer(wait=60)
    running = api.background(slow.url, webhook={"url": receiver.url, "on_find": True})
    wait_until(lambda: "/p9" in slow.paths)

    database_url = postgres.new_database()
    for target in (tmp_path / "restored" / "data", database_url):
        assert sitewell("backup", target, env=server.environment).returncode == 0
    assert "not empty" in sitewell("backup", database_url, env=server.environment).stderr
    server.stop()
    slow.routes["/p9"], receiver.failing_share = page, 0
    secret = (server.data / "secret.key").read_text()
    for restored in (
        own_server(folder=tmp_path / "restored", api_key=None),
        own_server(database_url, secret_key=secret, api_key=None),
    ):
        api = restored.api(KEY)
        assert held == [
            api.items(path) for path in (f"{base}/documents", f"{base}/changes", "/knowledge_base/crawl-schedules")
        ]
        assert api.delivered(running)[0]["delivered"] == len(api.pages(running)) == 40
        assert api.imported(api.knowledge_base("new"), site.url)["counts"]["added"] == 5
        assert api.get(f"{base}/search", q="Page 3")["items"][0]["title"] == "Page 3"


def test_a_missing_or_different_secret_is_refused_with_the_reason(stepped, database_url, tmp_path):
    stepped()
    for secret, reason in [
        (None, "SITEWELL_SECRET_KEY is (missing|not set)"),
        (f"not-{SECRET}", "SITEWELL_SECRET_KEY is different"),
    ]:
        refused = sitewell(
            "serve", "--port", 0, env=Sitewell(tmp_path, database_url, secret_key=secret, data=tmp_path).environment
        )
        assert refused.returncode != 0
        assert re.fullmatch(f"sitewell: {reason}.*\n", refused.stderr)


def dump_of(place):
    """A SQLite file's bytes, or PostgreSQL's columns and rows. A row's `xmin` changes with any write to it."""
    if isinstance(place, Path):
        return place.read_bytes()
    with psycopg.connect(place) as connection:
        columns = connection.execute(
            "SELECT table_schema || '.' || table_name, column_name, data_type FROM information_schema.columns"
            " WHERE table_schema NOT IN ('pg_catalog', 'information_schema')"
        ).fetchall()
        rows = {table: set(connection.execute(f"SELECT xmin::text, t::text FROM {table} t")) for table, *_ in columns}
    assert any(rows.values())
    return set(columns), rows


def test_a_store_is_migrated_once_and_a_newer_one_is_refused_untouched(database_url, tmp_path, monkeypatch):
    place, migrated = database_url or tmp_path / "sitewell.db", []
    Store(place).database.close()
    with monkeypatch.context() as newer:
        newer.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, lambda *given: migrated.append(given)])
        for _ in range(2):
            Store(place).database.close()
    assert len(migrated) == 1
    before = dump_of(place)
    with pytest.raises(SitewellError, match="newer Sitewell"):
        Store(place)
    assert dump_of(place) == before


def test_a_worker_that_was_taken_over_cannot_commit(stepped, website):
    server = stepped()
    crawl_id, store = server.api.background(website(tree(3)).url), server.service.store
    (ticket,) = [task for task in store.tasks.issue(server.now) if task.kind == TaskKind.SLICE]
    frozen, successor = store.tasks.hold(ticket), store.tasks.hold(ticket)
    with pytest.raises(SupersededError):
        run_slice(server.service, server.engine, frozen, lambda: None)
    store.tasks.finish(frozen, None)
    assert run_slice(server.service, server.engine, successor, lambda: None) is None
    assert len(server.api.pages(crawl_id)) == 3


def test_a_dead_workers_crawl_is_taken_over_and_workers_share_a_hosts_pace(own_server, postgres, website):
    url, site = postgres.new_database(), website(tree(60))
    doomed = own_server(url, crawl_slots=1)
    stranded = doomed.api().background(site.url, delay=100)
    wait_until(lambda: len(site.paths) > 3)
    doomed.stop()
    server, worker = (own_server(url, role=role, wait=False, crawl_slots=1) for role in ("serve", "worker"))
    api = server.wait().api()
    worker.wait()

    paced = website(tree(8))
    for crawl_id in [api.background(paced.url, delay=200) for _ in range(2)]:
        api.ended(crawl_id)
    assert paced.seen[-1].at - paced.seen[0].at > 0.2 * (len(paced.seen) - 3)
    assert len(api.pages(stranded)) == 60


def test_workers_share_one_large_crawl_and_its_cookies(own_server, postgres, website):
    def inside(request):
        return Answer(pages[request.path], wait=0.1) if request.headers["Cookie"] == "visit=1" else 403

    pages, url = tree(450, branching=30), postgres.new_database()
    site = website(dict.fromkeys(pages, inside) | {"/": Answer(pages["/"], headers={"Set-Cookie": "visit=1"})})
    started = [own_server(url, role=role, wait=False, concurrency=2) for role in ("serve", "worker", "worker")]
    server, *_ = [each.wait() for each in started]
    api = server.api()
    assert [page["status"] for page in api.pages(api.background(site.url))] == [200] * 450
    assert len(site.paths) == 450
    # One worker can begin at most four requests in a fifth of a second.
    assert any(later.at - seen.at < 0.19 for seen, later in zip(site.seen[9:], site.seen[15:], strict=False))
