"""What was released keeps working. The archives are never written again; a new format adds its own beside them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from servers import SECRET
from stepping import Stepped
from surface import RECORD, surface
from websites import html

from sitewell.store.database import Database
from sitewell.store.server.store import Store

HERE = Path(__file__).parent
SITE = "http://docs.example"  # Reached only through the test's own proxy.
PAGES = {f"{SITE}/": html("Home", "/a", "/b"), f"{SITE}/a": html("Apples"), f"{SITE}/b": html("Bananas")}


def columns(path):
    with closing(sqlite3.connect(path)) as connection:
        query = """SELECT m.name, c.name, c.type, c."notnull", c.pk FROM sqlite_master m, pragma_table_info(m.name) c
            WHERE m.name NOT LIKE 'search%'"""
        return set(connection.execute(query))


def narrowed(new, old):
    """Without the fields that were added since."""
    if isinstance(old, list):
        return [narrowed(*pair) for pair in zip(new, old, strict=True)]
    return {name: narrowed(new[name], old[name]) for name in old} if isinstance(old, dict) else new


def test_the_public_surface_only_grows():
    assert sorted(set(json.loads(RECORD.read_text())) - surface()) == []


def test_a_folder_of_format_1_is_searched_and_refreshed(website, command, crawl, output, tmp_path):
    shutil.unpack_archive(HERE / "folder-1.zip", output.root)
    assert json.loads(command("search", "bananas", "--input", output.root, "--json").out)[0]["url"].startswith(
        f"{SITE}/b"
    )
    proxy = website(PAGES | {f"{SITE}/a": html("Apples", text="Now in season.")})
    crawl(f"{SITE}/", "--proxy", proxy.url)
    assert output.changes == {"changed": ["/a"]}
    assert {path: (page["path"], page["version"]) for path, page in output.pages.items()} == {
        "/": ("pages/index.md", 1),
        "/a": ("pages/a.md", 2),
        "/b": ("pages/b.md", 1),
    }
    Database(tmp_path / "new.db").close()
    assert columns(output.root / ".sitewell/sitewell.db") == columns(tmp_path / "new.db")


def test_a_servers_data_of_format_1_opens_whole(tmp_path):
    shutil.unpack_archive(HERE / "server-1.zip", tmp_path)
    with closing(Stepped(data=tmp_path, secret_key=SECRET)) as server:  # It does no work, so it requests nothing.
        for path, before in json.loads((tmp_path / "replies.json").read_text()).items():
            now = server.api.items(path)
            assert len(now) == len(before) > 0, path
            assert [narrowed(new, old) for old, new in zip(before, now, strict=True)] == before
        assert server.api.get("/knowledge_base/docs/search", q="season")["items"][0]["title"] == "Renamed"
    Store(tmp_path / "new.db").database.close()
    assert columns(tmp_path / "sitewell.db") == columns(tmp_path / "new.db")
