"""Firecrawl's protocol on the wire: its jobs, on a stepped server."""

import hmac
import json
from datetime import UTC, datetime

import pytest
import requests
from commands import ROOT, path_of, png_size
from servers import Api
from stepping import DAY
from websites import Answer, html, redirect, tree

from sitewell import limits
from sitewell.api.firecrawl import request as forms

stepped_on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

TRACKED = ["markdown", {"type": "changeTracking", "modes": ["git-diff"]}]


def run(server, route="crawl", **fields):
    """On a stepped server: the job's status, with `pages` by their paths."""
    job = server.api.post(f"/v2/{route}", ({"delay": 0} if route == "crawl" else {}) | fields)
    server.work()
    status = server.api.get(path_of(job["url"]))
    return job | status | {"pages": {path_of(each["metadata"]["sourceURL"]): each for each in status["data"]}}


@stepped_on_sqlite
def test_what_cannot_be_done_is_refused_by_name_and_starts_nothing(stepped, website):
    api, url = stepped().api, website({}).url
    for route, fields, words in [
        ("scrape", {"formats": ["summary"]}, "summary needs a language model"),
        ("scrape", {"formats": [{"type": "json", "prompt": "Prices"}]}, "json needs a language model"),
        ("scrape", {"formats": [{"type": "changeTracking", "modes": ["json"]}]}, "json mode of changeTracking needs"),
        ("scrape", {"formats": ["audio"]}, "audio is not supported"),
        ("scrape", {"redactPII": True}, "redactPII needs a language model"),
        ("scrape", {"proxy": "stealth"}, "proxy: must be"),
        ("scrape", {"actions": [{"type": "executeJavascript", "script": "1"}]}, "executeJavascript is not supported"),
        ("scrape", {"actions": [{"type": "click"}]}, "click needs a selector"),
        ("scrape", {"actions": [{"type": "click", "selector": "a["}]}, "actions: 'a[' is not a valid"),
        *(
            ("scrape", {"actions": [{"type": "press", "key": key}]}, "the clipboard is closed")
            for key in ("Control+V", "Control+v+Shift", " meta+KeyV", "Shift+Insert+a", "Shift+Numpad0")
        ),
        ("scrape", {"actions": [{"type": "scroll"}] * 51}, "at most 50"),
        ("scrape", {"actions": [{"type": "wait", "milliseconds": 31_000}], "waitFor": 30_000}, "more than 60 s"),
        ("scrape", {"formats": [{"type": "screenshot", "viewport": {"width": 9_000, "height": 9}}]}, "viewport.width"),
        ("scrape", {"includeTags": ["a["]}, "includeTags: "),
        ("scrape", {"url": "file:///etc/hostname"}, "url: "),
        ("crawl", {"prompt": "Only the blog"}, "prompt needs a language model"),
        ("crawl", {"scrapeOptions": {"formats": ["branding"]}}, "branding needs a language model"),
        ("crawl", {"zeroDataRetention": True}, "zeroDataRetention is not supported"),
        ("crawl", {"includePaths": ["(?!blog)"]}, "includePaths: "),
        ("crawl", {"webhook": {"url": url, "headers": {"X": "a\r\nb"}}}, "webhook.headers: "),
        ("batch/scrape", {"urls": [url, "ftp://a"], "ignoreInvalidURLs": False}, "urls: 'ftp://a'"),
        ("batch/scrape", {"urls": [url], "appendToId": "1"}, "appendToId is not supported"),
        ("search", {}, "search needs a web search engine"),
        ("extract", {}, "extract needs a language model"),
        ("crawl/params-preview", {}, "params-preview needs a language model"),
    ]:
        refusal = api.post(f"/v2/{route}", {"url": url} | fields, status=400)
        assert (refusal["success"], words in refusal["error"]) == (False, True), refusal
    assert api.send("POST", "/v2/scrape", data=b"{").json()["success"] is False
    assert Api(api.url, "wrong").post("/v2/scrape", {"url": url}, status=401)["success"] is False
    assert api.items("/crawls") == []


@stepped_on_sqlite
def test_which_pages_a_crawl_takes_and_where_its_headers_go(stepped, website):
    server, other = stepped(), website({"/": html("Other", "/deeper"), "/deeper": html("Deeper")})
    links = ["/docs/a", "/docs/b?tab=1", "/docs/private", "/docs/broken", "/blog", other.url]
    site = website(
        {path: html(path) for path in ("/docs/a/deep", "/docs/b", "/docs/b?tab=1", "/docs/listed", "/blog")}
        | {"/docs/": html("Docs", *links), "/docs/a": html("A", "/docs/a/deep")}
        | {"/robots.txt": Answer("User-agent: *\nDisallow: /docs/private", type="text/plain")}
    )
    site.routes["/sitemap.xml"] = Answer(
        f"<urlset><url><loc>{site.url}docs/listed</loc></url></urlset>", type="text/xml"
    )
    linked = "/docs/ /docs/a /docs/b?tab=1 /docs/a/deep"
    for fields, paths in [
        ({"sitemap": "only"}, "/docs/ /docs/listed"),
        ({"maxDiscoveryDepth": 0}, "/docs/"),
        ({"maxDiscoveryDepth": 1, "ignoreQueryParameters": True}, "/docs/ /docs/a /docs/b"),
        ({"limit": 2, "crawlEntireDomain": True}, "/docs/ /blog"),
        ({"includePaths": ["^/docs/a"], "excludePaths": ["deep$"]}, "/docs/a"),
        ({"excludePaths": ["tab="]}, linked),
        ({"excludePaths": ["tab=", "/a$"], "regexOnFullURL": True}, "/docs/"),
        ({"allowExternalLinks": True, "scrapeOptions": {"headers": {"X-Key": "sesame"}}}, f"{linked} /"),
        ({"sitemap": "include"}, f"{linked} /docs/listed"),
    ]:
        job = run(server, url=f"{site.url}docs/", **{"sitemap": "skip"} | fields)
        assert (job["status"], set(job["pages"])) == ("completed", set(paths.split())), fields
    assert any(each.headers.get("x-key") == "sesame" for each in site.seen)
    assert (other.paths, [each for each in other.seen if "x-key" in each.headers]) == (["/"], [])
    problems = server.api.get(f"/v2/crawl/{job['id']}/errors")
    assert [(path_of(each["url"]), each["code"]) for each in problems["errors"]] == [("/docs/broken", "http")]
    assert problems["robotsBlocked"] == [f"{site.url}docs/private"]
    part = server.api.get(f"/v2/crawl/{job['id']}", skip=1, limit=2)
    assert (part["data"], part["total"]) == (job["data"][1:3], 5)
    assert server.api.get(path_of(part["next"])).keys() == part.keys() - {"next"}
    assert "already ended" in server.api.refusal("DELETE", f"/v2/crawl/{job['id']}", status=409)
    assert len(server.api.pages(job["id"])) == 6


@stepped_on_sqlite
def test_a_batch_answers_each_url_and_signs_its_webhooks(stepped, website):
    server, receiver = stepped(), website({"*": 200})
    site = website({"/a": html("Same"), "/b": html("Same"), "/moved": redirect("/a")})
    webhook = {"url": receiver.url, "headers": {"X-Team": "docs"}, "metadata": {"runId": "7"}}
    urls = [f"{site.url}{name}" for name in ("a", "b", "missing", "moved")]
    job = run(server, "batch/scrape", urls=[*urls, "ftp://a", ""], webhook=webhook)
    assert (job["status"], job["invalidURLs"]) == ("completed", ["ftp://a"])
    assert [(each["metadata"]["sourceURL"], each["metadata"]["statusCode"]) for each in job["data"]] == list(
        zip(urls, (200, 200, 404, 200), strict=True)
    )
    bodies = [json.loads(each.body) for each in receiver.seen]
    assert [each["type"] for each in bodies] == [
        f"batch_scrape.{name}" for name in ("started", *["page"] * 4, "completed")
    ]
    assert (
        sorted((each["data"][0] for each in bodies[1:-1]), key=lambda each: each["metadata"]["sourceURL"])
        == job["data"]
    )
    assert sorted(each["success"] for each in bodies) == [False] + [True] * 5
    for seen, body in zip(receiver.seen, bodies, strict=True):
        assert (body["id"], body["metadata"], seen.headers["x-team"]) == (job["id"], {"runId": "7"}, "docs")
        signature = hmac.new(server.api.key.encode(), seen.body, "sha256").hexdigest()
        assert seen.headers["x-firecrawl-signature"] == f"sha256={signature}"
    assert not any("x-team" in each.headers for each in site.seen)

    receiver.forget()
    closing = {"url": receiver.url, "events": ["completed", "failed"]}
    assert run(server, "batch/scrape", urls=urls[2:3], webhook=closing)["status"] == "completed"
    assert "404" in run(server, url=urls[2], webhook=closing)["error"]
    assert [json.loads(each.body)["type"] for each in receiver.seen] == ["batch_scrape.completed", "crawl.failed"]


def test_changes_are_tracked_by_tenant_url_and_tag(stepped, website):
    server = stepped(at=datetime.now(UTC).isoformat())  # Pages are read by the real clock.
    pages = {f"/{name}": html(name) for name in ("same", "edited", "removed", "unlinked")}
    site = website(pages | {"/": html("Home", *pages, "/broken")})

    def tracked(formats=TRACKED):
        job = run(server, url=site.url, sitemap="skip", scrapeOptions={"formats": formats, "maxAge": 60_000})
        assert server.api.get(path_of(job["url"]))["data"] == job["data"]
        return {path: each["changeTracking"] for path, each in job["pages"].items()}

    def statuses(changes):
        return {path: each["changeStatus"] for path, each in changes.items()}

    assert statuses(tracked()) == dict.fromkeys(site.routes, "new")
    site.routes |= {"/": html("Home", "/same", "/edited", "/added"), "/added": html("added"), "/removed": 404}
    site.routes["/edited"] = html("edited", text="Other words.")
    server.go(8 * DAY)
    changes = tracked()
    same = dict.fromkeys(("/", "/same", "/unlinked"), "same")
    assert statuses(changes) == same | {"/edited": "changed", "/added": "new", "/removed": "removed"}
    assert [path for path, each in changes.items() if each["visibility"] == "hidden"] == ["/removed", "/unlinked"]
    assert [path for path, each in changes.items() if not each["previousScrapeAt"]] == ["/added"]
    assert changes["/edited"]["diff"]["json"]["files"][0]["chunks"][0]["changes"][-3:] == [
        {"type": "normal", "normal": True, "content": " ", "ln1": 2, "ln2": 2},
        {"type": "del", "del": True, "content": "-All there is to know about edited.", "ln": 3},
        {"type": "add", "add": True, "content": "+Other words.", "ln": 3},
    ]
    assert statuses(tracked()) == same | {"/edited": "same", "/added": "same"}
    assert set(statuses(tracked([{"type": "changeTracking", "tag": "weekly"}])).values()) == {"new"}
    server.api = server.new_tenant("other")
    assert set(statuses(tracked()).values()) == {"new"}
    server.go(91 * DAY)
    store = server.service.store
    assert store.baselines.count() == store.comparisons.count() == store.cached_pages.count() == 0


@stepped_on_sqlite
def test_a_copy_is_used_only_on_request_and_only_if_it_was_read_alike(stepped, website):
    server, site = stepped(), website(tree(2))

    def state(route="batch/scrape", **fields):
        site.forget()
        asked = {"url": site.url, "scrapeOptions": fields} if route == "crawl" else {"urls": [site.url]} | fields
        page = run(server, route, **asked)["pages"]["/"]
        assert page["markdown"].startswith("# Page 0")
        assert (page["metadata"]["cacheState"] == "miss") == ("/" in site.paths)
        return page["metadata"]["cacheState"]

    signed_in = {"maxAge": 60_000, "headers": {"Cookie": "session=1"}}
    assert [state(**signed_in), state(**signed_in), state(storeInCache=False), state(maxAge=60_000)] == ["miss"] * 4
    assert [state(maxAge=60_000), state("crawl", maxAge=60_000)] == ["hit"] * 2
    assert "/p1" in site.paths
    for fields in ({}, {"maxAge": 14_400_000}, {"maxAge": 1}, {"maxAge": 60_000, "excludeTags": ["p"]}):
        assert state(**fields) == "miss", fields
    server.api = server.new_tenant("other")
    assert state(maxAge=60_000) == "miss"


@stepped_on_sqlite
def test_a_job_is_its_tenants_alone_and_an_idempotency_key_starts_one(stepped, website):
    server, body = stepped(), {"urls": [website(tree(1)).url]}
    api, stranger = server.api, server.new_tenant("other")
    first, again, elsewhere = (
        each.send("POST", "/v2/batch/scrape", body, headers={"x-idempotency-key": "once"})
        for each in (api, api, stranger)
    )
    job_id = first.json()["id"]
    assert (again.status_code, again.json()["id"], elsewhere.status_code, len(api.items("/crawls"))) == (
        409,
        job_id,
        200,
        1,
    )
    assert {name: api.get(f"/v2/batch/scrape/{job_id}")[name] for name in ("status", "total")} == {
        "status": "scraping",
        "total": 1,
    }
    for path in (f"/v2/crawl/{job_id}", f"/v2/batch/scrape/{job_id}"):
        for method, tail in (("GET", ""), ("GET", "/errors"), ("DELETE", "")):
            stranger.refusal(method, path + tail, status=404)
    server.work()
    server.go(8 * DAY)
    assert "expired" in api.refusal("GET", f"/v2/batch/scrape/{job_id}", status=404)


@stepped_on_sqlite
def test_screenshots_are_cut_to_a_height_and_limited_in_size(stepped, website, chromium, monkeypatch):
    server, site = stepped(), website({"/": "<h1>Tall</h1><div style='height: 90000px'></div>"})
    formats = [{"type": "screenshot", "fullPage": True, "viewport": {"width": 100, "height": 100}}]
    link = run(server, "batch/scrape", urls=[site.url], formats=formats)["data"][0]["screenshot"]
    assert png_size(requests.get(link, timeout=60).content) == (100, limits.SCREENSHOT_HEIGHT)
    monkeypatch.setattr(limits, "CAPTURE_BYTES", 100)
    job = run(server, "batch/scrape", urls=[site.url], formats=formats)
    assert "larger than the limit" in server.api.get(f"{path_of(job['url'])}/errors")["errors"][0]["error"]
    server.go(8 * DAY)
    assert requests.get(link, timeout=60).status_code == 404


def test_every_field_is_described():
    manual = (ROOT / "docs/firecrawl.md").read_text("utf-8")
    models = (forms.BatchRequest, forms.CrawlRequest, forms.MapRequest, forms.Format, forms.Action, forms.Webhook)
    names = [field.alias for model in models for field in model.model_fields.values()]
    assert [name for name in [*names, *forms.Format.kinds, *forms.Action.kinds] if f"`{name}`" not in manual] == []
