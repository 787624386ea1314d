import json

from commands import path_of
from stepping import DAY, HOUR
from websites import html, tree

from sitewell import limits
from sitewell.store import tables


def stored_contents(server):
    return len(server.service.store.database.run(tables.contents.select()))


def test_results_expire_but_never_before_they_are_delivered(stepped, website):
    server, site, receiver = (
        stepped(),
        website(tree(2)),
        website({"*": lambda request: 200 if b'"mode"' in request.body else 500}),
    )
    api = server.api
    plain = api.background(site.url)
    owed = api.background(site.url, webhook={"url": receiver.url, "on_find": True, "on_website_status": True})
    server.work()
    server.go(23 * HOUR)
    assert api.items(f"/crawls/{owed}/deliveries")[0]["status"] == "retrying"
    assert not any(b'"complete"' in seen.body for seen in receiver.seen)
    server.go(2 * HOUR)
    assert json.loads(receiver.seen[-1].body).items() >= {"mode": "complete", "parked": 2}.items()

    server.go(limits.RESULTS_KEPT_SECONDS)
    api.refusal("GET", f"/crawls/{plain}/pages", status=410)
    assert api.get(f"/crawls/{plain}")["counts"]["kept"] == len(api.pages(owed)) == 2
    (outlet,) = api.items(f"/crawls/{owed}/deliveries")
    assert (outlet["status"], outlet["failures"][0]["error"]) == ("parked", "the receiver answered HTTP 500")

    receiver.routes["*"] = 200
    assert api.post(f"/crawls/{owed}/deliveries/retry") == {"retried": 2}
    server.work()
    assert {path_of(json.loads(seen.body)["url"]) for seen in receiver.seen[-2:]} == {"/", "/p1"}
    server.go(HOUR)
    api.refusal("GET", f"/crawls/{owed}/pages", status=410)
    assert stored_contents(server) == 0
    server.go(limits.CHANGES_KEPT_SECONDS)
    assert api.items("/crawls") == []


def test_a_knowledge_base_outlives_its_crawls_and_sheds_old_versions(stepped, website):
    server, site = stepped(), website(tree(1))
    api, base = server.api, server.api.knowledge_base()
    for text in ("First.", "Second."):
        site.routes["/"] = html("Home", text=text)
        api.post(f"{base}/imports", {"urls": [site.url]})
        server.work()
    server.go(8 * DAY)
    assert "-First.\n+Second." in api.items(f"{base}/changes")[-1]["diff"]
    server.go(limits.CHANGES_KEPT_SECONDS)
    assert (api.items(f"{base}/changes"), stored_contents(server)) == ([], 1)
    assert api.get(f"{base}/documents/{api.documents(base)['/']['id']}")["markdown"].endswith("Second.")


def test_a_crawl_that_nobody_waits_for_is_cancelled_after_five_minutes(stepped, website):
    server, site = stepped(), website(tree(1))
    api = server.api
    reply = api.send("POST", "/crawl", {"url": site.url}, stream=True)
    reply.close()
    left, detached = reply.headers["X-Crawl-Id"], api.background(site.url)
    server.go(280, crawling=False)
    assert api.get(f"/crawls/{left}")["status"] == "queued"
    server.go(60, crawling=False)
    assert [api.get(f"/crawls/{each}")["status"] for each in (left, detached)] == ["cancelled", "queued"]


def test_each_tenants_queue_has_a_limit(stepped, website, monkeypatch):
    monkeypatch.setattr(limits, "UNFINISHED_CRAWLS", 2)
    server, site = stepped(), website(tree(1))
    for _ in range(2):
        server.api.background(site.url)
    refused = server.api.send("POST", "/crawl", {"url": site.url})
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")
    assert server.new_tenant("other").background(site.url)
