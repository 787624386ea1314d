"""Writes a folder, a server's data on each database and a backup, in the current format.

Run it at a release, with tests/ on PYTHONPATH. It needs the PostgreSQL with pgvector that .ci/run installs.
"""

import json
import logging
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from commands import ROOT, WHOLE, sitewell
from orchard import COOKIE, EMBEDDING, TREES, URL, Orchard
from servers import SECRET, Postgres
from stepping import DAY, Stepped

from sitewell.search.words.index import FORMAT as INDEX_FORMAT
from sitewell.store.schema import current_format

HERE = Path(__file__).parent
PGVECTOR = ROOT / ".cache/pgvector/bin"
BASE, SCHEDULES = "/knowledge_base/docs", "/knowledge_base/crawl-schedules"
TRACKED = ["markdown", {"type": "changeTracking", "modes": ["git-diff"]}]


def write_folder(root):
    flags = ("--documents", "--include-images", "--chunks", "--llms-txt", "--retries", "0", "--exclude", "/blog/")
    with closing(Orchard()) as site:
        sitewell("crawl", f"{URL}docs/", "--output", root, "--cookie", COOKIE, *WHOLE, *flags, check=True)
        site.age()
        sitewell("refresh", root, "--cookie", COOKIE, check=True)
        sitewell("embed", "--input", root, check=True)
    with (root / "pages/docs/van.md").open("a") as file:
        file.write("\nA note of the reader's.\n")
    return {"index_format": INDEX_FORMAT}


def write_server(root, **settings):
    started = datetime.now(UTC).isoformat()  # Crawls note the real time.
    with closing(Orchard()) as site, closing(Stepped(started, data=root, **settings)) as server:
        api = server.api
        supabase = {"url": URL, "anon_key": "key-of-the-table", "table": "pages"}
        api.knowledge_base(webhook={"url": f"{URL}hook"})
        payload = {"urls": [f"{URL}docs/"], "maxPages": None, "delay": 0, "maxRetry": 0, "documentParser": True}
        config = {"repeat": "day", "timezone": "Europe/Paris"}
        schedule = api.post(SCHEDULES, {"knowledgeBase": "docs", "config": config, "payload": payload})
        api.post(f"{SCHEDULES}/{schedule['id']}/run")
        website = {"name": "Club", "pages": [f"{URL}members"], "repeat": "weekly", "settings": {"cookies": COOKIE}}
        website_id = api.post(f"{BASE}/sources", website)["id"]
        batch = {"urls": [URL + TREES[1][1:]], "formats": TRACKED}
        api.post("/v2/batch/scrape", batch)
        site.routes["/hook"] = 200
        server.work()

        site.age().routes["/hook"] = 500
        server.go(DAY)
        documents = api.documents(BASE)
        api.patch(f"{BASE}/documents/{documents[TREES[1]]['id']}", {"title": "Renamed"})
        api.delete(f"{BASE}/documents/{documents[TREES[5]]['id']}")
        api.patch(BASE, {"data_connectors": {"qdrant": {"url": f"{URL}qdrant", "api_key": "key-of-the-store"}}})
        compared = api.post("/v2/batch/scrape", batch)["id"]
        api.post("/v2/batch/scrape", {"urls": [f"{URL}news"]})
        undelivered = api.background(f"{URL}news", data_connectors={"supabase": supabase, "on_find": True})
        server.work()
        api.post(f"{BASE}/imports", {"urls": [f"{URL}news"], "delay": 0})  # It stays queued.

        limits = {"name": "Auditor", "read_only": True, "knowledge_bases": ["docs"], "expires_at": "2099-01-31"}
        other = server.new_tenant("other")
        other.knowledge_base("theirs")
        keys = {"limited": api.post("/keys", limits)["key"], "other": other.key}
        session = api.send(
            "POST", "/app/session", {"key": api.key}, headers={"X-Requested-With": "test"}
        ).cookies.get_dict()

        lists = ["/knowledge_base", SCHEDULES, "/crawls", "/keys", f"/crawls/{undelivered}/deliveries"]
        lists += [f"{BASE}/{name}" for name in ("documents", "changes", "chunks", "imports", "sources", "destinations")]
        lists += [f"{BASE}/sources/{website_id}/pages", f"/crawls/{api.get(SCHEDULES)['items'][0]['crawlId']}/failed"]
        objects = [f"{BASE}/status", f"/v2/batch/scrape/{compared}", f"/crawls/{undelivered}/pages"]
        return {
            "at": datetime.fromtimestamp(server.now, UTC).isoformat(),
            "index_format": INDEX_FORMAT,
            "keys": keys,
            "session": session,
            "lists": {path: api.items(path) for path in lists},
            "objects": {path: api.get(path) for path in objects},
        }


def write_sqlite(root):
    facts = write_server(root)
    with closing(sqlite3.connect(root / "sitewell.db")) as connection:
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        empty = {name for name in tables if not connection.execute(f"SELECT 1 FROM {name}").fetchone()}
    # Those of a folder, of a cluster and of an index that is behind.
    assert {name for name in empty if not name.startswith("search_")} <= {"files", "hosts", "workers"}, empty
    return facts


def write_backup(root):
    with tempfile.TemporaryDirectory() as data:
        facts = write_server(Path(data))
        sitewell("backup", root, "--data", data, check=True)
    with closing(sqlite3.connect(root / "sitewell.db")) as connection:  # That fact is a path of this machine.
        connection.executescript("DELETE FROM facts WHERE name = 'backup folders'; VACUUM")
    return facts


def write_postgresql(root):
    os.environ["PATH"] = f"{PGVECTOR}{os.pathsep}{os.environ['PATH']}"
    with closing(Postgres().start()) as cluster:
        url = cluster.new_database()
        facts = write_server(root, database_url=url, secret_key=SECRET)
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], text=True)
    (root / "dump.sql").write_text(re.sub(r"(?m)^\\(un)?restrict .*\n", "", dump))  # Only psql knows those.
    return facts


def archive(name, write):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "data")
        root.mkdir()
        Path(folder, "facts.json").write_text(json.dumps(write(root), indent=1))
        for path in filter(Path.is_file, Path(folder).rglob("*")):
            places = (str(ROOT), tempfile.gettempdir())
            assert not any(f"{each}/".encode() in path.read_bytes() for each in places), f"{path} names a local path"
        shutil.make_archive(str(HERE / name), "zip", folder)


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # Deliveries fail on purpose.
    os.environ |= EMBEDDING | {"no_proxy": "*"}
    number = current_format()
    archive(f"folder-{number}", write_folder)
    archive(f"server-{number}-sqlite", write_sqlite)
    archive(f"server-{number}-backup", write_backup)
    archive(f"server-{number}-postgresql", write_postgresql)
