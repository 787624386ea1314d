"""A server of format 1 that was stopped in the middle of its work, on each database.

It held: an import of /gallery with images; an import of /news; a website with a cookie and the page /members; a daily
schedule of /private with a password in its URL and a webhook; half an import of /long; and an update of the website
that had not begun. Its site was at a fixed address, where this test starts it again.
"""

import json
import shutil
from contextlib import closing
from pathlib import Path

import psycopg
from commands import path_of
from servers import SECRET
from stepping import DAY, Stepped
from websites import Website, html

HOSTS, PORT = {"sqlite": "127.77.0.1", "postgresql": "127.77.0.2"}, 18_431
BASE, SCHEDULES = "/knowledge_base/docs", "/knowledge_base/crawl-schedules"


def routes():
    def behind(header, value, title):
        return lambda request: html(title) if request.headers[header] == value else 401

    return {
        "/gallery": html("Gallery", "/gallery/1", main='<h1>Gallery</h1><p>Look. <img src="/a.png" alt="A"></p>'),
        "/gallery/1": html("Picture"),
        "/news": html("News", "/news/1"),
        "/news/1": html("Story"),
        "/members": behind("Cookie", "session=member", "Members"),
        "/private": behind("Authorization", "Basic YWRhOnNlc2FtZQ==", "Private"),
        "/long": html("Long", *(f"/long/{number}" for number in range(60))),
        "/hook": 200,
    } | {f"/long/{number}": html(f"Part {number}") for number in range(60)}


def test_it_goes_on_where_it_was(database_url, tmp_path):
    kind = "postgresql" if database_url else "sqlite"
    shutil.unpack_archive(Path(__file__).with_name(f"unfinished-1-{kind}.zip"), tmp_path)
    if database_url:
        with psycopg.connect(database_url) as connection:
            connection.execute((tmp_path / "dump.sql").read_text())
    with (
        closing(Website(routes(), host=HOSTS[kind], port=PORT)) as site,
        closing(Stepped("2031-01-01T12:00Z", data=tmp_path, database_url=database_url, secret_key=SECRET)) as server,
    ):
        api, before = server.api, json.loads((tmp_path / "documents.json").read_text())
        assert before.keys() == api.documents(BASE).keys()
        assert all(api.documents(BASE)[path].items() >= each.items() for path, each in before.items())
        starts = {each["id"]: path_of(each["payload"]["urls"][0]) for each in api.items(f"{BASE}/imports")}
        holders = {
            path: [starts.get(one["id"], "website") for one in each["sources"]]
            for path, each in api.documents(BASE).items()
        }
        assert holders.items() >= {"/gallery/1": ["/gallery"], "/news/1": ["/news"], "/members": ["website"]}.items()

        server.work()
        assert {each["status"] for each in api.items("/crawls")} == {"completed"}
        assert len(api.documents(BASE)) == 6 + 61
        assert not before.keys() & set(site.paths) - {"/members"}

        (schedule,) = api.items(SCHEDULES)
        assert (schedule["payload"]["maxPages"], schedule["payload"]["useSitemap"]) == (7, False)
        site.routes["/private"] = lambda request: html("Edited") if request.headers["Authorization"] else 401
        server.go(DAY)
        assert api.documents(BASE)["/private"]["title"] == "Edited"
        assert json.loads(site.request_for("/hook").body)["kind"] == "changed"

        site.forget()
        api.post(f"{BASE}/imports", {"urls": [f"{site.url}news"], "delay": 0})
        server.work()
        assert site.paths == ["/news", "/news/1"]
        assert {each["status"] for each in api.documents(BASE).values()} == {"indexed"}
