"""What was stored in format 2 opens whole, and its work goes on. write_archives.py shows what each archive holds."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from commands import Output, path_of
from orchard import BLURB, COOKIE, EMBEDDING, TREES, URL, Orchard
from servers import SECRET, Api
from stepping import DAY, Stepped
from test_released import columns, narrowed

from sitewell.search.words.index import FORMAT as INDEX_FORMAT
from sitewell.store.database import Database
from sitewell.store.server.store import Store

pytestmark = pytest.mark.slow

BASE = "/knowledge_base/docs"


@pytest.fixture
def site(monkeypatch):
    for name, value in EMBEDDING.items():
        monkeypatch.setenv(name, value)
    with closing(Orchard().age()) as orchard:
        yield orchard


def unpacked(name, folder):
    shutil.unpack_archive(Path(__file__).with_name(f"{name}.zip"), folder)
    return folder / "data", json.loads((folder / "facts.json").read_text())


def assert_vectors_were_kept(site, facts):
    """An index of another format is built again."""
    if facts["index_format"] == INDEX_FORMAT:
        assert not [text for text in site.embedded if "baskets" in text]


@pytest.mark.parametrize("is_clone", [False, True], ids=["whole", "clone"])
def test_a_folder(is_clone, site, command, tmp_path):
    root, facts = unpacked("folder-2", tmp_path)
    output = Output(root)
    before, files = output.pages, output.files()
    if is_clone:
        shutil.rmtree(root / ".sitewell")
        (root / "metadata.json").unlink()

    assert json.loads(command("search", "automobile", "--input", root, "--json").out)[0]["title"] == "Van"
    if not is_clone:
        assert_vectors_were_kept(site, facts)

    assert command("refresh", root, "--url", f"{URL}docs/").status == 2  # It remembers that it had a cookie.
    site.recover()
    assert command("refresh", root, "--url", f"{URL}docs/", "--cookie", COOKIE).status == 0
    assert output.changes == {"changed": [TREES[4]]}
    assert output.files() == files
    assert {path: (page["path"], page["version"], page["gone"]) for path, page in output.pages.items()} == {
        path: (page["path"], page["version"] + (path == TREES[4]), page["gone"]) for path, page in before.items()
    }
    assert "Newly pruned." in output.text("chunks.jsonl")
    assert BLURB not in output.texts[TREES[4]]
    assert "A note of the reader's." in output.text("pages/docs/van.md")
    Database(tmp_path / "new.db").close()
    assert columns(root / ".sitewell/sitewell.db") == columns(tmp_path / "new.db")


@pytest.mark.parametrize("kind", ["sqlite", "backup", "postgresql"])
def test_a_servers_data(kind, site, request, tmp_path):
    root, facts = unpacked(f"server-2-{kind}", tmp_path)
    settings = {}
    if kind == "postgresql":
        settings = {"database_url": request.getfixturevalue("pgvector").new_database(), "secret_key": SECRET}
        with psycopg.connect(settings["database_url"]) as connection:
            connection.execute((root / "dump.sql").read_text())

    with closing(Stepped(facts["at"], data=root, **settings)) as server:
        api = server.api
        assert narrowed({path: api.items(path) for path in facts["lists"]}, facts["lists"]) == facts["lists"]
        assert narrowed({path: api.get(path) for path in facts["objects"]}, facts["objects"]) == facts["objects"]
        limited, other = (Api(api.url, facts["keys"][name]) for name in ("limited", "other"))
        assert limited.documents(BASE) == api.documents(BASE)
        limited.refusal("DELETE", BASE, status=403)
        assert [each["slug"] for each in other.items("/knowledge_base")] == ["theirs"]
        by_session = api.send("GET", BASE, headers={"Authorization": None}, cookies=facts["session"])
        assert by_session.status_code == (401 if kind == "backup" else 200)

        if kind != "backup":  # A backup has no index.
            assert api.get(f"{BASE}/search", q="automobile")["items"][0]["title"] == "Van"
            assert_vectors_were_kept(site, facts)

        site.recover()
        last_seq = api.get(f"{BASE}/changes")["last_seq"]
        server.go(6 * DAY)
        assert {each["status"] for each in api.items("/crawls")} == {"completed"}
        changes = {(path_of(each["url"]), each["kind"]) for each in api.items(f"{BASE}/changes", after=last_seq)}
        assert changes == {("/news", "added"), (TREES[4], "changed")}
        assert BLURB not in api.get(f"{BASE}/documents/{api.documents(BASE)[TREES[4]]['id']}")["markdown"]
        assert api.get(f"{BASE}/search", q="automobile")["items"][0]["title"] == "Van"
        assert site.request_for("/members").headers["cookie"] == COOKIE
        assert site.request_for("/rest/v1/pages?on_conflict=id").headers["apikey"] == "key-of-the-table"
        assert {each.headers["api-key"] for each in site.seen if each.path.startswith("/qdrant")} == {
            "key-of-the-store"
        }
        told = {path_of(json.loads(each.body)["url"]) for each in site.seen if each.path == "/hook"}
        assert told == {"/news", TREES[1], TREES[2], TREES[4], TREES[5]}

    if kind != "postgresql":
        Store(tmp_path / "new.db").database.close()
        assert columns(root / "sitewell.db") == columns(tmp_path / "new.db")
