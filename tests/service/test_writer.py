"""SQLite's log stays short, and copying it holds up no request."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import event, text

from sitewell import precedence
from sitewell.store.database import Database
from sitewell.store.engines import LOG_BYTES

MB = 2**20


@pytest.fixture
def database(tmp_path):
    with Database(tmp_path / "test.db") as opened:
        opened.run(text("CREATE TABLE blobs (data)"))
        yield opened


def write(database, size):
    with database.transaction():
        database.run(text(f"INSERT INTO blobs VALUES (zeroblob({size}))"))


def write_urgently(database):
    with precedence.going_first():
        write(database, 1)


def test_the_log_is_copied_and_starts_afresh(database, tmp_path):
    sizes = []
    for _ in range(20):
        write(database, 5 * MB)
        sizes.append((tmp_path / "test.db-wal").stat().st_size)
    assert max(sizes) < LOG_BYTES + 6 * MB
    assert (tmp_path / "test.db").stat().st_size > 60 * MB


def test_only_urgent_work_writes_while_the_log_is_copied(database):
    has_begun, may_end = threading.Event(), threading.Event()

    @event.listens_for(database._engine, "before_cursor_execute")
    def slow_disk(_connection, _cursor, statement, *_):
        if "PASSIVE" in statement:
            has_begun.set()
            may_end.wait(60)

    with ThreadPoolExecutor(3) as threads:
        large = threads.submit(write, database, LOG_BYTES)
        try:
            assert has_begun.wait(60)
            bulk = threads.submit(write, database, 2)
            threads.submit(write_urgently, database).result(30)
            assert not bulk.done()
        finally:
            may_end.set()
    assert (large.result(), bulk.result()) == (None, None)
    assert [row[0] for row in database.run(text("SELECT length(data) FROM blobs"))] == [LOG_BYTES, 1, 2]


def test_writes_beside_copies_all_reach_the_file(database, tmp_path, monkeypatch):
    monkeypatch.setattr("sitewell.store.writer.LOG_BYTES", 0)
    steps = [lambda: write(database, 20_000), lambda: write_urgently(database), database.empty_log] * 100
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda step: step(), steps))
    assert database.empty_log()
    with closing(sqlite3.connect(tmp_path / "test.db")) as file:
        assert file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert file.execute("SELECT count(*) FROM blobs").fetchall() == [(200,)]
