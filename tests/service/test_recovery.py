"""Backups, restores, a full disk, a new secret, a new destination, and the signs of a stale knowledge base."""

import json
import shutil
import tempfile
from contextlib import closing

import pytest
from servers import SECRET
from sqlalchemy import event
from stepping import DAY, HOUR, Stepped
from websites import html, tree

from sitewell import limits
from sitewell.errors import DiskFullError, UsageError
from sitewell.service import disk
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.search.index import SearchIndex
from sitewell.store.server import transfer
from sitewell.store.server.store import Store
from sitewell.store.server.transfer import copy

SCHEDULES = "/knowledge_base/crawl-schedules"
NEW_SECRET = "another-secret-that-only-tests-use"


@pytest.fixture
def operator(command, monkeypatch, database_url, tmp_path):
    """The command line, on the data of `stepped`."""
    for name, value in {"DATA": tmp_path, "DATABASE_URL": database_url or "", "SECRET_KEY": SECRET}.items():
        monkeypatch.setenv(f"SITEWELL_{name}", str(value))
    return command


def imported(server, base, site, text):
    site.routes["/"] = html("Home", text=text)
    server.api.post(f"{base}/imports", {"urls": [site.url], "delay": 0})
    server.work()
    return server.api.items(f"{base}/changes")[-1]["seq"]


def no_room(*_):
    raise DiskFullError("no room")


def cut_short(operator, target, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(transfer, "_batches", no_room)
        assert operator("backup", target).status == 1


def test_a_backup_replaces_only_a_backup_and_only_when_it_is_whole(stepped, operator, tmp_path, monkeypatch):
    server, nightly = stepped(), tmp_path / "nightly"

    cut_short(operator, nightly, monkeypatch)
    with pytest.raises(UsageError, match="cut short"):
        Stepped(data=nightly, database_url=None)
    for slug in ("first", "second"):
        server.api.knowledge_base(slug)
        assert operator("backup", nightly).status == 0
    server.api.knowledge_base("third")
    cut_short(operator, nightly, monkeypatch)
    with closing(Stepped(data=nightly, database_url=None)) as restored:
        assert [each["slug"] for each in restored.api.items("/knowledge_base")] == ["first", "second"]
    assert "nor a backup" in operator("backup", nightly).err


def test_a_restore_revives_no_revoked_key_and_says_what_is_back(stepped, operator, tmp_path, caplog):
    server, nightly = stepped(), tmp_path / "nightly"
    by_route, by_command, kept = (server.api.post("/keys", {})["id"] for _ in range(3))
    for folder in (nightly, tmp_path / "removed"):
        assert operator("backup", folder).status == 0
    shutil.rmtree(tmp_path / "removed")
    server.api.delete(f"/keys/{by_route}")
    assert operator("keys", "revoke", by_command).status == 0
    assert "backup" not in caplog.text
    with closing(Stepped(data=nightly, database_url=None)) as restored:
        assert {each["id"] for each in restored.api.items("/keys")} == {"environment", kept}
    assert "this data is a backup of 2" in caplog.text


def test_a_follower_of_the_feed_is_told_what_it_has_missed(
    request, stepped, operator, website, database_url, tmp_path, monkeypatch
):
    server, site = stepped(), website({})
    base = server.api.knowledge_base()
    backed_up = imported(server, base, site, "First.")
    target = request.getfixturevalue("postgres").new_database() if database_url else None
    if target:
        cut_short(operator, target, monkeypatch)
        with pytest.raises(UsageError, match="cut short"):
            Stepped(database_url=target)
    assert operator("backup", target or tmp_path / "nightly").status == 0
    lost = imported(server, base, site, "Second.")
    assert stepped().api.get(f"{base}/changes", after=lost)["items"] == []  # A restart is no restore.
    assert imported(server, base, site, "Third.") == lost + 1

    with closing(Stepped(data=tmp_path / "nightly", database_url=target)) as restored:
        api, feed = restored.api, f"{base}/changes?after="
        assert api.get(f"{feed}{backed_up}")["items"] == []
        first, last = (imported(restored, base, site, text) for text in ("Fourth.", "Fifth."))
        assert "restore" in api.refusal("GET", f"{feed}{lost}", status=410)
        assert [each["seq"] for each in api.get(f"{feed}{backed_up}")["items"]] == [first, last]
        assert api.get(f"{base}/search", q="Fifth")["items"]

        restored.go(8 * DAY)
        restored.go(limits.CHANGES_KEPT_SECONDS)
        assert f"after={last}" in api.refusal("GET", f"{feed}{first}", status=410)
        assert api.get(f"{feed}{last}")["items"] == []

        api.delete(base)
        assert imported(restored, api.knowledge_base(), site, "Anew.") > last
        api.refusal("GET", f"{feed}{last}", status=410)


def test_search_goes_on_when_the_index_cannot_be_written(stepped, website, monkeypatch):
    server, site = stepped(), website({"/new": html("Home again")})
    api, base = server.api, server.api.knowledge_base()
    imported(server, base, site, "First.")
    monkeypatch.setattr("sitewell.search.words.index.catch_up", lambda *_: True)
    api.post(f"{base}/imports", {"urls": [f"{site.url}new"]})
    server.work()
    monkeypatch.undo()

    monkeypatch.setattr(SearchIndex, "write", no_room)
    found = api.get(f"{base}/search", q="Home")
    assert (len(found["items"]), found["complete"]) == (1, False)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_full_disk_shows_in_health_and_a_deletion_takes_the_reserve(stepped, website):
    server, site = stepped(), website({})
    api, base, service = server.api, server.api.knowledge_base(), server.service
    imported(server, base, site, "First.")
    assert api.get("/health")["status"] == "ok"

    @event.listens_for(service.store.database._engine, "before_cursor_execute")
    def fill_up(connection, cursor, statement, *_):
        """SQLite's own error, at each commit, for as long as the reserve is whole."""
        if statement == "COMMIT" and service.reserve._file.seek(0, 2) == limits.RESERVE_BYTES:
            cursor.execute("PRAGMA max_page_count = 1")
            try:
                cursor.execute("CREATE TABLE filler AS SELECT zeroblob(9000000)")
            finally:
                cursor.execute("PRAGMA max_page_count = 1000000")

    assert "disk is full" in api.refusal("POST", "/knowledge_base", {"slug": "more"}, status=503)
    assert api.get("/health")["status"] == "disk_full"
    api.delete(f"{base}/documents/{api.documents(base)['/']['id']}")
    assert api.documents(base) == {}


def test_the_scratch_of_a_killed_process_is_removed_and_that_of_a_live_one_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with disk.scratch_folder() as live:
        (live / "page.md").touch()
        shutil.copytree(live, f"{live}0")
        disk.remove_abandoned_scratch()
        assert list(tmp_path.glob("*/*")) == [live / "page.md"]
    assert list(tmp_path.iterdir()) == []


def test_after_a_rotation_everything_opens_with_the_new_secret_alone(
    stepped, operator, website, receiver, monkeypatch, database_url, tmp_path
):
    server = stepped()
    site = website({"/": lambda request: html("Inside") if request.headers["Cookie"] == "in=1" else 403})
    base = server.api.knowledge_base(webhook={"url": receiver.url})
    payload = {"urls": [site.url], "settings": {"cookies": "in=1"}}
    server.api.post(SCHEDULES, {"knowledgeBase": "docs", "payload": payload})
    server.api.post(f"{base}/sources", {"name": "Site", "pages": [site.url], "repeat": "daily"})
    server.api.post(f"{base}/imports", payload)
    shown = [server.api.items(path) for path in (SCHEDULES, f"{base}/imports", f"{base}/sources")]

    assert "SITEWELL_NEW_SECRET_KEY" in operator("rotate-secret").err
    monkeypatch.setenv("SITEWELL_NEW_SECRET_KEY", NEW_SECRET)
    if database_url:
        server.service.store.workers.beat("busy")
        assert "stop every server" in operator("rotate-secret").err
        server.service.store.workers.leave("busy")
    assert operator("rotate-secret").status == 0
    assert "is different" in operator("rotate-secret").err
    with closing(Stepped(data=tmp_path, secret_key=NEW_SECRET)) as rotated:
        assert shown == [rotated.api.items(path) for path in (SCHEDULES, f"{base}/imports", f"{base}/sources")]
        rotated.work()
        assert any("Inside" in (body.get("content") or "") for body in receiver.bodies())


def test_a_secret_in_the_data_folder_is_replaced_even_if_the_rotation_is_cut_short(command, tmp_path):
    with closing(Stepped(data=tmp_path)) as server:
        base = server.api.knowledge_base()
    secret_file = tmp_path / "secret.key"
    old = secret_file.read_text()
    assert command("rotate-secret", "--data", tmp_path).status == 0
    new = secret_file.read_text()
    secret_file.rename(tmp_path / "secret.next")  # As it is just after the commit.
    secret_file.write_text(old)
    with closing(Stepped(data=tmp_path)) as server:
        assert server.api.get(base)["slug"] == "docs"
    assert secret_file.read_text() == new != old


def test_what_a_destination_is_owed_follows_it_when_it_changes(stepped, website):
    server, site, hooks = stepped(), website(tree(1)), website({"/new": 200, "/new-too": 200, "*": 500})
    api = server.api
    base, dropped = (api.knowledge_base(slug, webhook={"url": hooks.url + slug}) for slug in ("docs", "dropped"))
    payload = {"urls": [site.url], "webhook": {"url": f"{hooks.url}old"}}
    schedule = api.post(SCHEDULES, {"knowledgeBase": "docs", "config": {"time": "01:00"}, "payload": payload})
    api.post(f"{dropped}/imports", {"urls": [site.url]})
    server.go(2 * HOUR)
    assert set(hooks.paths) == {"/docs", "/dropped", "/old"}

    api.patch(base, {"webhook": {"url": f"{hooks.url}new"}})
    api.patch(f"{SCHEDULES}/{schedule['id']}", {"payload": {"webhook": {"url": f"{hooks.url}new-too"}}})
    api.patch(dropped, {"webhook": None})
    before = len(hooks.seen)
    for crawl in api.items("/crawls"):
        api.post(f"/crawls/{crawl['id']}/deliveries/retry")
    server.work()
    sent = sorted((seen.path, json.loads(seen.body)["kind"]) for seen in hooks.seen[before:])
    assert sent == [("/new", "added"), ("/new-too", "added")]


def test_metrics_show_a_knowledge_base_going_stale(stepped, website):
    server, site = stepped(schedules_enabled=False), website(tree(4))
    api, base = server.api, server.api.knowledge_base()
    payload = {"urls": [site.url], "delay": 0, "maxRetry": 0}

    def metrics():
        lines = api.send("GET", "/metrics").text.replace("sitewell_knowledge_base_", "").splitlines()
        pairs = (line.split('{knowledge_base="docs"} ') for line in lines if '"docs"' in line)
        return {name: float(value) for name, value in pairs}

    assert set(metrics().values()) == {0}
    for broken in ({}, {"/p1": 500}):
        site.routes.update(broken)
        api.post(f"{base}/imports", payload)
        server.go(HOUR)
    expected = {"last_success_timestamp_seconds": server.now, "stale_pages": 1, "failed_pages": 1}
    assert metrics() == expected | {"failed_runs": 0, "skipped_runs": 0}

    api.post(f"{base}/imports", payload | {"urls": [f"{site.url}p1"]})
    api.post(SCHEDULES, {"knowledgeBase": "docs", "config": {"time": "03:00"}, "payload": payload})
    server.go(2 * HOUR)
    assert metrics() == expected | {"failed_pages": 2, "failed_runs": 1, "skipped_runs": 1}


def test_a_restore_gives_nobody_the_id_that_an_expired_crawl_still_names(tmp_path):
    old, new = Store(tmp_path / "old.db").database, Store(tmp_path / "new.db").database
    with old, new:
        expired = KnowledgeBase.new(old)
        expired.add_crawl(["https://site.test/"], {})
        expired.erase(keep_crawls=True)
        copy(old, new)
        assert [KnowledgeBase.new(new).id for _ in range(2)] == [expired.id + 1, expired.id + 2]
