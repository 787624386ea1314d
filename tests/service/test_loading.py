"""sitewell load: a crawled folder becomes a knowledge base that the server keeps current."""

from commands import path_of
from servers import SECRET
from websites import html, tree


def test_a_folder_is_loaded_refreshed_by_the_server_and_loaded_again(
    website, crawl, command, output, stepped, database_url, tmp_path, monkeypatch
):
    def load():
        ended = command("load", output.root, "--into", "Manual", "--data", tmp_path)
        assert ended.status == 0, ended.err
        return ended.err

    def statuses():
        return {path_of(each["url"]): each["status"] for each in api.items("/knowledge_base/manual/documents")}

    monkeypatch.setenv("SITEWELL_SECRET_KEY", SECRET)
    monkeypatch.setenv("SITEWELL_DATABASE_URL", database_url or "")
    site = website(tree(5) | {"/p1": html("Bananas")})
    crawl(site, "--exclude", "/p4", "--cookie", "sid=hunter2", "--include-images")
    site.forget()
    assert "load it again with --cookie or SITEWELL_COOKIES" in load()  # Before the server's first start.
    monkeypatch.setenv("SITEWELL_COOKIES", "sid=hunter2")
    assert load().endswith("0 added, 0 changed, 0 gone.\n")
    assert site.seen == []

    server = stepped()
    api = server.api
    server.work()
    assert statuses() == dict.fromkeys(["/", "/p1", "/p2", "/p3"], "indexed")
    assert api.get("/knowledge_base/manual/search", q="bananas", mode="words")["items"][0]["title"] == "Bananas"
    (source,) = api.items("/knowledge_base/manual/imports")
    assert (source["payload"]["exclude"], source["payload"]["settings"]["secrets"]["cookies"]) == (["/p4"], ["sid"])
    api.post("/knowledge_base/manual/imports", source["payload"])
    server.work()
    assert (len(site.paths), site.downloads) == (4, [])
    assert site.request_for("/p3").headers["cookie"] == "sid=hunter2"

    site.routes |= {"/p1": html("Bananas", text="Ripe."), "/p2": 404, "/p3": 500}
    command("refresh", output.root, "--prune")
    assert "0 added, 1 changed, 1 gone" in load()
    assert statuses() == {"/": "indexed", "/p1": "indexed", "/p2": "gone", "/p3": "failed"}
