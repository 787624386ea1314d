import io
import json
import zipfile

from commands import path_of
from websites import Answer, html, redirect, tree


def feed(api, base, after=0):
    return [(each["kind"], path_of(each["url"])) for each in api.items(f"{base}/changes") if each["seq"] > after]


def last_seq(api, base):
    return api.get(f"{base}/changes", newest_first=True, limit=1)["items"][0]["seq"]


def test_the_feed_shows_exactly_the_true_changes(api, website):
    site = website(
        {"/": html("Home", "/a", "/hub"), "/a": html("A"), "/hub": html("Hub", "/child"), "/child": html("Child")}
    )
    base = api.knowledge_base()

    def changes_after(routes):
        before = last_seq(api, base)
        site.routes |= routes
        api.imported(base, site.url)
        return feed(api, base, before)

    api.imported(base, site.url)
    first = api.documents(base)
    assert feed(api, base) == [("added", "/"), ("added", "/a"), ("added", "/hub"), ("added", "/child")]
    site.forget()
    assert changes_after({}) == []
    assert site.downloads == []

    assert changes_after({"/child": html("Child", text="Under a hub that answers 304.")}) == [("changed", "/child")]
    diff = api.get(f"{base}/changes", newest_first=True)["items"][0]["diff"]
    assert "@@\n # Child\n \n-All there is to know about Child.\n+Under a hub that answers 304.\n" in diff

    assert changes_after({"/hub": 503, "/child": html("Child", text="Under a broken hub.")}) == [("changed", "/child")]
    hub = api.get(f"{base}/documents/{first['/hub']['id']}")
    assert (hub["status"], hub["error"], hub["markdown"][:5]) == ("failed", "HTTP 503 Service Unavailable", "# Hub")
    assert [each["id"] for each in api.items(f"{base}/documents", status="failed")] == [hub["id"]]

    healthy = site.routes | {"/hub": html("Hub", "/child", "/new"), "/new": html("New"), "/a": 404}
    assert changes_after(dict.fromkeys(site.routes, 503)) == []
    assert changes_after(healthy) == [("added", "/new"), ("gone", "/a")]
    assert changes_after({}) == []

    now = api.documents(base)
    assert {path: (each["status"], each["version"]) for path, each in now.items()} == {
        "/": ("indexed", 1),
        "/a": ("gone", 1),
        "/hub": ("indexed", 1),
        "/child": ("indexed", 3),
        "/new": ("indexed", 1),
    }
    assert all(now[path]["id"] == first[path]["id"] for path in first)


def test_pruning_spares_other_sites_and_an_outage(api, website):
    one, other = website(tree(3)), website({"/": html("Other", "/x"), "/x": html("X")})
    base = api.knowledge_base()
    for site, lost in ((one, "/p1"), (other, "/x")):
        api.imported(base, site.url)
        site.routes[lost] = 410
        assert api.imported(base, site.url)["counts"]["skipped"] == 0
    home, one.routes["/"] = one.routes["/"], 503
    assert api.imported(base, one.url, prune=True)["status"] == "failed"
    assert len(api.items(f"{base}/documents")) == 5
    one.routes["/"] = home
    api.imported(base, one.url, prune=True)
    assert sorted(each["url"] for each in api.items(f"{base}/documents")) == sorted(
        [one.url, f"{one.url}p2", other.url, f"{other.url}x"]
    )
    assert feed(api, base)[-1] == ("deleted", "/p1")


def test_a_name_survives_an_edit_and_a_move(api, website):
    site, base = website(tree(2)), api.knowledge_base()
    api.imported(base, site.url)
    document = f"{base}/documents/{api.documents(base)['/p1']['id']}"
    assert api.patch(document, {"title": " The guide "})["title"] == "The guide"
    site.routes |= {"/p1": redirect("/moved"), "/moved": html("Retitled")}
    api.imported(base, site.url)
    assert (
        api.get(document).items() >= {"title": "The guide", "page_title": "Retitled", "url": f"{site.url}moved"}.items()
    )
    assert [each["title"] for each in api.items(f"{base}/documents", contains="GUIDE")] == ["The guide"]
    assert api.patch(document, {"title": None})["title"] == "Retitled"


def test_a_deleted_document_stays_out_until_it_is_added_again(api, website):
    site, base = website(tree(6)), api.knowledge_base()
    api.imported(base, site.url)
    document = f"{base}/documents/{api.documents(base)['/p1']['id']}"
    api.delete(document)
    api.refusal("GET", document, status=404)
    refresh = api.imported(base, site.url)
    assert set(api.documents(base)) == set(site.routes) - {"/p1"}
    assert [each["reason"] for each in api.items(f"/crawls/{refresh['id']}/skipped")] == ["deleted"]
    api.imported(base, f"{site.url}p1", maxDepth=0)
    assert feed(api, base)[-2:] == [("deleted", "/p1"), ("added", "/p1")]


def test_imports_at_once_double_no_document(api, website):
    site, base = website(tree(40)), api.knowledge_base()
    payload = {"urls": [site.url], "maxPages": None, "delay": 0}
    for crawl_id in [api.post(f"{base}/imports", payload)["crawl_id"] for _ in range(3)]:
        assert api.ended(crawl_id)["counts"]["kept"] == 40
    assert [each["seq"] for each in api.items(f"{base}/changes", limit=7)] == list(range(1, 41))
    assert len(api.items(f"{base}/documents", limit=7)) == 40


def test_an_import_keeps_ten_pages_and_a_sitemap_uses_up_none(api, website):
    site, base = website(tree(30) | {"/": html("Home")}), api.knowledge_base()
    site.routes["/sitemap.xml"] = Answer(
        "\n".join(f"{site.url}p{number}" for number in range(1, 30)), type="text/plain"
    )
    crawl = api.ended(api.post(f"{base}/imports", {"urls": [site.url], "useSitemap": True})["crawl_id"])
    assert (crawl["stopped_by"], crawl["knowledge_base"], len(api.documents(base))) == ("page_limit", "docs", 10)


def test_the_export_is_the_markdown_folder(api, website):
    site, base = (
        website({"/": html("Home", main='<h1>Home</h1><p>See <a href="/a">A</a>.</p>'), "/a": html("A")}),
        api.knowledge_base(),
    )

    def exported():
        return zipfile.ZipFile(io.BytesIO(api.send("GET", f"{base}/export").content))

    assert json.loads(exported().read("content.json"))["pages"] == []
    api.imported(base, site.url)
    site.routes["/a"] = html("A", text="Edited.")
    api.imported(base, site.url)
    api.patch(f"{base}/documents/{api.documents(base)['/a']['id']}", {"title": "Renamed"})
    archive = exported()
    assert [page["version"] for page in json.loads(archive.read("content.json"))["pages"]] == [1, 2]
    assert {"index.md", "content.json", "metadata.json", "pages/index.md", "pages/a.md"} == set(archive.namelist()) - {
        "pages/"
    }
    assert b"[A](a.md)" in archive.read("pages/index.md")
    assert b"[Renamed](pages/a.md)" in archive.read("index.md")


def test_knowledge_bases_belong_to_their_tenant_and_go_whole(api, new_tenant, website):
    site, stranger = website(tree(100)), new_tenant()
    assert api.post("/knowledge_base", {"name": "Café Docs"})["slug"] == "cafe-docs"
    base = "/knowledge_base/cafe-docs"
    api.refusal("POST", "/knowledge_base", {"slug": " Cafe-Docs"}, status=409)
    assert "reserved" in api.refusal("POST", "/knowledge_base", {"slug": "crawl-schedules", "name": "x"})
    assert api.patch(base, {"name": "Docs"})["name"] == "Docs"
    stranger.refusal("GET", f"{base}/documents", status=404)
    api.imported(base, site.url, maxPages=2)
    assert stranger.documents(stranger.knowledge_base("cafe-docs")) == {}
    running = api.post(f"{base}/imports", {"urls": [site.url], "delay": 0.1, "maxPages": None})["crawl_id"]
    api.delete(base)
    api.refusal("GET", f"/crawls/{running}", status=404)
    assert api.items("/knowledge_base") == api.items(f"{api.knowledge_base('cafe-docs')}/changes") == []


def test_a_bad_import_names_the_field_and_each_bad_url(api, website):
    base, good = api.knowledge_base(), website(tree(1)).url
    error = api.refusal("POST", f"{base}/imports", {"urls": [good, "not a url", "ftp://files.example/"]})
    assert error.startswith("urls: ")
    assert "not a url" in error
    assert "ftp://files.example/" in error
    for field, value in [
        ("urls", [good] * 6),
        ("timeout", 601),
        ("maxRetry", 11),
        ("maxDepth", 11),
        ("maxPages", 0),
        ("maxpages", 1),
    ]:
        assert api.refusal("POST", f"{base}/imports", {"urls": [good], field: value}).startswith(f"{field}: ")
    assert api.items("/crawls") == []
