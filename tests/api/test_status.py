"""What the API says of how knowledge bases, sources and imports are doing."""

import pytest
from commands import path_of
from stepping import DAY, HOUR
from websites import html, tree

SCHEDULES = "/knowledge_base/crawl-schedules"
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
QUICK = {"delay": 0, "maxRetry": 0}


@pytest.fixture
def server(stepped):
    return stepped()


@pytest.fixture
def base(server):
    return server.api.knowledge_base()


def verdict(server, base):
    server.work()
    status = server.api.get(f"{base}/status")
    return status["status"], [problem["kind"] for problem in status["problems"]]


def test_an_import_goes_through_a_limit_held_removals_and_a_lapsed_cookie(server, base, website):
    api, site = server.api, website(tree(6, branching=5))
    assert verdict(server, base) == ("empty", [])
    payload = QUICK | {"urls": [site.url], "maxPages": 2, "settings": {"cookies": "a=1"}}
    made = api.post(SCHEDULES, {"knowledgeBase": "docs", "config": {"repeat": "day"}, "payload": payload})
    own = f"{base}/imports/{made['importId']}"
    assert api.get(own)["status"] == "waiting"
    server.now += 10 * HOUR
    assert [each["kind"] for each in api.get(f"{base}/status")["problems"]] == ["overdue"]
    assert verdict(server, base) == ("warning", ["cut_short"])

    assert api.patch(own, {"maxPages": None})["payload"].items() <= (made["payload"] | {"maxPages": None}).items()
    api.post(f"{own}/run", status=202)
    api.refusal("POST", f"{own}/run", status=409)
    assert verdict(server, base) == ("ok", [])
    synced_at = api.get(f"{base}/status")["last_success_at"]

    site.routes |= dict.fromkeys(["/p1", "/p2", "/p3", "/p4"], 404)
    server.go(DAY)
    assert verdict(server, base) == ("failed", ["held_removals"])
    schedule = api.get(f"{SCHEDULES}/{made['id']}")
    assert (schedule["status"], schedule["outcomes"][schedule["runs"][-1]["crawlId"]]["status"]) == ("failed", "failed")
    api.post(f"/crawls/{api.post(f'{own}/run')['crawl_id']}/cancel")
    assert verdict(server, base)[0] == "failed"
    assert api.get(f"{base}/status")["last_success_at"] == synced_at

    api.post(f"{own}/run", {"acceptRemovals": True})
    assert verdict(server, base) == ("ok", [])
    status = api.get(f"{base}/status")
    assert status["counts"] == {"indexed": 2, "stale": 0, "gone": 4, "failed": 4}
    assert not api.get(own)["payload"]["acceptRemovals"]

    site.routes["/p5"] = 500
    server.go(DAY)
    assert verdict(server, base) == ("warning", ["stale"])
    site.routes["/"] = 401
    server.go(DAY)
    assert verdict(server, base) == ("failed", ["signed_out"])


@on_sqlite
def test_a_source_is_judged_by_its_pages_and_not_by_a_retry(server, base, website):
    api, site = server.api, website({"/a": html("A"), "/b": 500, "/empty": "<title>Empty</title>"})

    def added(*paths):
        form = {"name": "Site", "pages": [site.origin + path for path in paths], "settings": {"delay": 0, "retries": 0}}
        return f"{base}/sources/{api.post(f'{base}/sources', form)['id']}"

    def after(action):
        api.post(f"{source}/{action}")
        server.work()
        shown = api.get(source)
        return shown["status"], shown["counts"]["indexed"]

    source = added("/a", "/b")
    assert verdict(server, base) == ("warning", ["failed_pages"])
    assert after("retry") == ("ready", 1)
    site.routes |= {"/a": 404, "/b": html("B")}
    assert after("update") == ("ready", 1)
    site.routes["/a"] = html("A", text="It is back.")
    assert after("retry") == ("ready", 2)
    api.patch(f"{base}/documents/{api.documents(base)['/a']['id']}", {"title": "Named"})
    *_, change, _renaming = api.items(f"{base}/changes")
    wanted = {"kind": "added", "returned": True, "name": "Named", "lines_added": 1, "lines_removed": 1}
    assert change.items() >= wanted.items()

    source = added("/empty")
    assert verdict(server, base) == ("failed", ["failed"])
    assert api.get(source)["status"] == "failed"


def test_filters_go_by_text_as_it_is_shown(server, base, website):
    api = server.api
    site = website(
        {"/": html("Home", "/café", "/b", "/Öde.png", "/x.png"), "/caf%C3%A9": html("Tea"), "/b": html("Über")}
    )
    crawl_id = api.post(f"{base}/imports", QUICK | {"urls": [site.url]})["crawl_id"]
    server.work()
    for text, title in [("über", "Über"), ("U\u0308BER", "Über"), (f"{site.host}/CAFÉ", "Tea"), ("caf%c3%a9", "Tea")]:
        assert [each["title"] for each in api.items(f"{base}/documents", contains=text)] == [title], text
    assert len(api.items(f"{base}/documents", contains=site.host, limit=2)) == 3
    skipped = f"/crawls/{crawl_id}/skipped"
    assert [path_of(each["url"]) for each in api.items(skipped, reason="file_type", contains="öde")] == [
        "/%C3%96de.png"
    ]
    assert api.items(skipped, reason="robots") == []
    assert [each["change"] for each in api.items(f"/crawls/{crawl_id}/kept")] == ["added"] * 3


@on_sqlite
def test_a_name_in_any_script_gets_a_slug_of_its_own(server):
    names = {"Помощь 2": "pomoshch-2", "Справка 2": "spravka-2", "Résumé’s": "resumes", "C": "c", "C++": "c-2"}
    assert {name: server.api.post("/knowledge_base", {"name": name})["slug"] for name in names} == names
    server.api.refusal("POST", "/knowledge_base", {"name": "c++"}, status=409)
