"""A database that cannot do the work is refused at the start, by name."""

import sqlite3

import pytest

from sitewell import SitewellError
from sitewell.store.database import Database


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(SitewellError, match=r"needs 3\.35"):
        Database(tmp_path / "old.db")


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_postgresql_database_that_is_not_utf_8_is_refused(postgres, encoding):
    with pytest.raises(SitewellError, match=f"has the encoding {encoding}"):
        Database(postgres.new_database(f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"))
