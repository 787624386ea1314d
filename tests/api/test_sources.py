import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import path_of, wait_until
from websites import Answer, html, redirect

from sitewell.service.crawls import lifecycle
from sitewell.store.server.records import Stage

ROBOTS = Answer("User-agent: *\nDisallow: /docs/private", type="text/plain")


@pytest.fixture
def base(api):
    return api.knowledge_base()


@pytest.fixture
def site(website):
    return website(
        {
            "/robots.txt": ROBOTS,
            "/docs/": html("Docs", "/docs/a", "/docs/b", "/docs/private", "/blog"),
            "/docs/a": html("A", "/docs/a/1"),
            "/docs/a/1": html("A1", "/docs/a/1/deep"),
            "*": lambda request: html(request.path),
        }
    )


def outline(nodes):
    return {path_of(node["url"]): outline(node["children"]) for node in nodes}


def settled(api, source):
    wait_until(lambda: api.get(source)["status"] != "updating")
    return {path_of(page["url"]): page for page in api.items(f"{source}/pages", limit=2)}


def added(api, base, pages, **fields):
    return f"{base}/sources/{api.post(f'{base}/sources', {'name': 'Site', 'pages': pages} | fields, status=201)['id']}"


def test_discovery_gives_a_tree_and_the_skipped_links_and_saves_nothing(api, base, site):
    found = api.post(f"{base}/sources/discover", {"urls": [f"{site.url}docs/"]})
    assert outline(found["pages"]) == {"/docs/": {"/docs/a": {"/docs/a/1": {}}, "/docs/b": {}}}
    assert [(path_of(each["url"]), each["reason"], path_of(each["found_on"])) for each in found["skipped"]] == [
        ("/blog", "outside", "/docs/"),
        ("/docs/private", "robots", "/docs/"),
    ]
    shallow = api.post(f"{base}/sources/discover", {"urls": [f"{site.url}docs/"], "depth": 1, "respect_robots": False})
    assert outline(shallow["pages"]) == {"/docs/": {"/docs/a": {}, "/docs/b": {}, "/docs/private": {}}}
    single = api.post(f"{base}/sources/discover", {"urls": [f"{site.url}docs/a", f"{site.url}blog"], "subpages": False})
    assert (outline(single["pages"]), single["skipped"]) == ({"/blog": {}, "/docs/a": {}}, [])
    assert api.documents(base) == {}
    assert api.items("/crawls") == []


def test_discovery_keeps_what_it_found_when_time_runs_out(api, base, site):
    site.routes["/docs/a"] = Answer(html("Slow"), wait=20)
    found = api.post(f"{base}/sources/discover", {"urls": [f"{site.url}docs/"], "timeout": 3})
    assert (outline(found["pages"]), found["timed_out"]) == ({"/docs/": {"/docs/b": {}}}, True)
    assert {path_of(each["url"]): each["reason"] for each in found["skipped"]}["/docs/a"] == "timeout"


def test_discovery_presses_click_tags(api, base, website, chromium):
    button = "<button onclick=\"menu.innerHTML = '<a href=/shown>Shown</a>'\">More</button><div id=menu></div>"
    site = website({"/": html("Home", main=f"<h1>Home</h1><p>Text.</p>{button}"), "/shown": html("Shown")})
    found = api.post(f"{base}/sources/discover", {"urls": [site.url], "click": ["button"], "timeout": 90})
    assert outline(found["pages"]) == {"/": {"/shown": {}}}


def test_an_update_fetches_the_chosen_pages_and_no_others(api, base, site, website):
    other, start = website({"/": html("Other")}), f"{site.url}docs/"
    site.routes |= {"/docs/b": 500, "/docs/old": redirect("/docs/new")}
    chosen = [start, *({"url": f"{start}{name}", "parent": start} for name in ("a", "b", "private", "old"))]
    source = added(api, base, chosen, settings={"cookies": "a=first-secret\nb=2"})
    pages = settled(api, source)
    assert {path: page["status"] for path, page in pages.items() if page["status"] != "indexed"} == {
        "/docs/b": "failed"
    }
    assert (pages["/docs/a"]["parent"], pages["/docs/a"]["title"], pages["/docs/b"]["error"][:8]) == (
        start,
        "A",
        "HTTP 500",
    )
    assert set(api.documents(base)) == {"/docs/", "/docs/a", "/docs/private", "/docs/new"}
    assert api.get(source)["counts"].items() >= {"total": 5, "indexed": 4, "failed": 1, "pending": 0}.items()

    site.routes["/docs/b"] = html("B")
    site.forget()
    api.post(f"{source}/retry", status=202)
    assert (settled(api, source)["/docs/b"]["status"], site.paths) == ("indexed", ["/docs/b"])
    api.refusal("POST", f"{source}/retry", status=409)

    assert api.post(f"{source}/pages", {"pages": [start, {"url": other.url, "parent": start}]})["added"] == 1
    assert settled(api, source)["/"]["status"] == "indexed"
    assert "cookie" not in other.request_for("/").headers

    shown = api.patch(source, {"name": "Renamed", "settings": {"exclude_selectors": ["p"]}})
    assert (shown["name"], shown["settings"]["secrets"]["cookies"]) == ("Renamed", ["a", "b"])
    assert "first-secret" not in json.dumps(shown)
    site.routes["/docs/private"] = 404
    api.post(f"{source}/update", status=202)
    pages = settled(api, source)
    assert api.get(f"{base}/documents/{pages['/docs/a']['document_id']}")["markdown"] == "# A"
    assert (pages["/docs/private"]["status"], site.request_for("/docs/a").headers["cookie"]) == (
        "gone",
        "a=first-secret; b=2",
    )


def test_default_filters_give_way_where_they_match_nothing_and_the_users_own_do_not(api, base, website):
    site = website({"/": "<title>Plain</title><h1>Plain</h1><p>A page with no main element.</p>"})

    def preview(**settings):
        return api.post(f"{base}/sources/preview", {"url": site.url, "settings": settings})

    assert "main" in api.get(f"{base}/sources/defaults")["include_selectors"]
    assert preview()["markdown"] == "# Plain\n\nA page with no main element."
    assert "no include selector matches" in preview(include_selectors=["#app"])["error"]
    assert settled(api, added(api, base, [site.url]))["/"]["status"] == "indexed"


def test_a_preview_that_ends_before_its_page_is_read_says_so(stepped, site):
    server = stepped()
    path = f"{server.api.knowledge_base()}/sources/preview"
    with ThreadPoolExecutor() as client:
        reply = client.submit(server.api.post, path, {"url": site.url})
        lifecycle.conclude(server.service, wait_until(lambda: server.service.store.jobs.one(stage=Stage.OPEN)))
    assert reply.result()["error"] == f"{site.url}: the crawl ended before it was read"


def test_deleting_a_page_or_a_source_takes_only_its_documents(api, base, site):
    start = f"{site.url}docs/"
    first = added(api, base, [start, f"{start}a", f"{start}b", f"{start}c"])
    pages = settled(api, first)
    second = added(api, base, [start])
    settled(api, second)
    api.delete(f"{base}/documents/{pages['/docs/a']['document_id']}")
    api.delete(f"{first}/pages", url=f"{start}b")
    api.post(f"{first}/update")
    assert set(settled(api, first)) == set(api.documents(base)) == {"/docs/", "/docs/c"}
    api.post(f"{first}/pages", {"pages": [f"{start}a"]})
    assert settled(api, first)["/docs/a"]["status"] == "indexed"
    api.delete(first)
    assert set(api.documents(base)) == {"/docs/"}
    assert len(api.items(f"{base}/sources")) == 1


def test_bad_input_stores_nothing(api, base, site):
    for field, fields in [
        ("pages", {"pages": [site.url, "http://"]}),
        ("name", {"name": " "}),
        ("settings.include_selectors", {"settings": {"include_selectors": ["a["]}}),
        ("settings.sleep", {"settings": {"sleep": -1}}),
        ("settings.colour", {"settings": {"colour": "red"}}),
        ("repeat", {"repeat": "yearly"}),
    ]:
        assert api.refusal("POST", f"{base}/sources", {"name": "Site", "pages": [site.url]} | fields).startswith(
            f"{field}: "
        )
    assert api.refusal("POST", f"{base}/sources/discover", {"urls": [site.url], "depth": 4}).startswith("depth: ")
    assert api.items(f"{base}/sources") == api.items("/crawls") == []
