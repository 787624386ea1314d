import asyncio
import json
import time
from base64 import b64decode

import pytest
from commands import path_of, png_size, wait_until
from spider import AsyncSpider, Spider
from websites import Answer, html, redirect, tree

import sitewell.spider

LINES = {"Content-Type": "application/jsonl"}


def test_the_official_client_scrapes_crawls_streams_and_lists_links(api, website):
    site = website(tree(6))
    client = sitewell.spider.connect(Spider(api.key), api.url)
    (page,) = client.scrape_url(site.url)
    assert (page["url"], page["status"], page["error"]) == (site.url, 200, None)
    assert page["content"] == "# Page 0\n\nAll there is to know about Page 0."
    assert len(client.crawl_url(site.url, {"limit": 4})) == 4
    streamed = []
    client.crawl_url(site.url, {"limit": 0}, stream=True, callback=streamed.append)
    assert {path_of(page["url"]) for page in streamed} == set(site.routes)
    assert [(path_of(row["url"]), row["content"]) for row in client.links(site.url, {"limit": 2})] == [
        ("/", None),
        ("/p1", None),
    ]


def test_the_async_client_is_connected_before_or_after_it_is_entered(api, website):
    site = website(tree(2))

    async def main():
        async with sitewell.spider.connect(AsyncSpider(api.key), api.url) as early, AsyncSpider(api.key) as late:
            sitewell.spider.connect(late, f"{api.url}/")
            return [[reply async for reply in each.crawl_url(site.url, {})] for each in (early, late)]

    assert [len(replies[0]) for replies in asyncio.run(main())] == [2, 2]


def test_a_stream_is_plain_lines_that_come_before_the_end_and_can_be_resumed(api, website):
    site = website(tree(5) | {"/p4": Answer(html("Slow"), wait=1.5)})
    body = json.dumps({"url": site.url, "delay": 0})
    reply = api.send("POST", "/v1/crawl", data=body, headers=LINES | {"Accept-Encoding": "gzip"}, stream=True)
    assert "Content-Encoding" not in reply.headers
    first = json.loads(next(line for line in reply.iter_lines() if line))
    assert ("/p4", 200) not in site.answered
    reply.close()
    rest = api.pages(reply.headers["X-Crawl-Id"], after=first["seq"])
    assert [path_of(page["url"]) for page in [first, *rest]] == ["/", "/p1", "/p2", "/p3", "/p4"]


def test_the_sites_failures_are_rows_and_every_missing_page_has_a_reason(api, website):
    robots = Answer("User-agent: *\nDisallow: /private", type="text/plain")
    site = website({"/": html("Home", "/lost", "/private", "mailto:a@b.c"), "/robots.txt": robots})
    reply = api.send("POST", "/crawl", {"url": site.url, "metadata": True})
    lost = reply.json()[1]
    assert (lost["status"], lost["error"], lost["content"]) == (404, "HTTP 404 Not Found", None)
    assert lost["metadata"]["title"] == ""
    crawl = f"/crawls/{reply.headers['X-Crawl-Id']}"
    assert api.get(crawl)["status"] == "completed"
    assert api.get(crawl)["counts"].items() >= {"kept": 1, "failed": 1, "skipped": 1}.items()
    assert [(each["reason"], each["found_on"]) for each in api.items(f"{crawl}/skipped")] == [("robots", site.url)]
    assert [each["status"] for each in api.items(f"{crawl}/failed")] == [404]
    assert api.crawl(f"{site.url}private", "/scrape")["/private"]["error"] == "robots.txt forbids it"
    assert api.crawl(f"{site.url}private", "/scrape", respect_robots=False)["/private"]["status"] == 404


def test_formats_and_extras(api, website):
    page = html(
        "Café",
        "/next",
        main='<h1>Café</h1><p class="a">One <b>bold</b></p><p class="b">Two</p><img alt="x" src="/x.png">',
    )
    site = website(
        {"/": Answer(page.encode("cp1252"), headers={"X-Made-By": "hand"}, type="text/html; charset=cp1252")}
    )

    def scraped(**fields):
        return api.crawl(site.url, "/scrape", **fields)["/"]

    row = scraped(
        return_format=["raw", " Text", "commonmark", "empty"],
        metadata=True,
        return_page_links=True,
        return_headers=True,
    )
    assert row["content"]["raw"] == page
    assert "One bold" in row["content"]["text"]
    assert "One **bold**" in row["content"]["commonmark"]
    assert (row["metadata"]["title"], row["links"], row["headers"]["x-made-by"]) == (
        "Café",
        [f"{site.url}next"],
        "hand",
    )
    assert "metadata" not in scraped()
    assert scraped(root_selector=".b")["content"] == "Two"
    assert "Two" not in scraped(exclude_selector=".b")["content"]
    assert "x.png" in scraped()["content"]
    assert "x.png" not in scraped(filter_output_images=True)["content"]
    assert "[link]" in scraped(filter_main_only=False)["content"]
    assert "[link]" not in scraped(filter_main_only=False, readability=True)["content"]


def test_the_checkpoint_pattern_gives_each_page_once(api, website):
    site = website(tree(9) | {"/p8": 404, "/p7": html("Page 1", "/p5", "/p6")})
    had = {}
    for _ in range(4):
        fresh = api.crawl(site.url, limit=2, blacklist=[page["url"] for page in had.values()])
        assert not fresh.keys() & had.keys()
        had |= fresh
    assert set(had) == set(site.routes) - {"/p7"}
    assert api.crawl(site.url, blacklist=[page["url"] for page in had.values()]) == {}


def test_patterns_are_never_requested_and_cannot_hang_the_server(api, website):
    trap = "/" + "a" * 60 + "!"
    site = website({"/": html("Home", "/docs/a", "/blog/b", trap), "*": lambda request: html(request.path)})
    assert set(api.crawl(site.url, blacklist=["/blog/", "(a+)+c$"])) == {"/", "/docs/a", trap}
    assert set(api.crawl(site.url, blacklist=[f"{site.url}blog/.*"])) == {"/", "/docs/a", trap}
    assert set(api.crawl(site.url, whitelist=["/docs/"])) == {"/docs/a"}
    assert "/blog/b" not in site.paths


def test_depth_budget_hosts_and_sitemaps(api, website):
    other = website({"/": html("Elsewhere")}, host="127.0.0.2")
    links = ("/docs/1", "/docs/2", "/docs/3", "/blog/1", other.url)
    site = website(
        {"/": html("Home", *links), "/docs/1": html("One", "/deep"), "*": lambda request: html(request.path)}
    )
    site.routes |= {
        "/robots.txt": 404,
        "/map.xml": Answer(f"<urlset><url><loc>{site.url}listed</loc></url></urlset>", type="text/xml"),
    }
    assert "/deep" not in api.crawl(site.url, depth=1)
    assert set(api.crawl(site.url, budget={"/docs": 1})) == {"/", "/docs/1", "/blog/1", "/deep"}
    assert len(api.crawl(site.url, budget={"*": 2})) == 2
    assert other.paths == []
    assert other.url in [
        page["url"] for page in api.post("/crawl", {"url": site.url, "external_domains": [other.host]})
    ]
    assert set(api.crawl(site.url, sitemap_only=True, sitemap_path="map.xml")) == {"/", "/listed"}
    both = api.post("/crawl", {"url": f"{site.url},{other.url}", "limit": 1})
    assert sorted(page["url"] for page in both) == [site.url, other.url]


def test_credentials_reach_the_site_but_no_reply_log_or_file(api, server, website):
    site = website({"/": redirect("/in"), "/in": html("Inside")})
    secrets = {"cookies": "session=cookie-secret", "headers": {"X-Token": "header-secret"}, "user_agent": "Mine/1"}
    crawl_id = api.background(site.url, **secrets)
    shown = json.dumps([api.ended(crawl_id), api.pages(crawl_id), api.items("/crawls")])
    seen = site.request_for("/in").headers
    assert (seen["cookie"], seen["x-token"], seen["user-agent"]) == ("session=cookie-secret", "header-secret", "Mine/1")
    stored = b"".join(path.read_bytes() for path in server.data.glob("*.db*")).decode("latin-1")
    for secret in ("cookie-secret", "header-secret", api.key):
        assert secret not in shown + server.log + stored


def test_the_time_limit_keeps_what_came_and_says_so(api, website):
    site = website(tree(5) | {"/p1": Answer(html("Slow"), wait=20)})
    reply = api.send("POST", "/crawl", {"url": site.url, "delay": 0, "crawl_timeout": {"secs": 3, "nanos": 0}})
    assert [path_of(page["url"]) for page in reply.json()] == ["/", "/p2", "/p3", "/p4"]
    assert api.get(f"/crawls/{reply.headers['X-Crawl-Id']}")["stopped_by"] == "timeout"


def test_a_cancelled_crawl_stops_asking_and_keeps_its_pages(api, website):
    site = website(tree(200))
    crawl_id = api.background(site.url, delay=100)
    wait_until(lambda: api.get(f"/crawls/{crawl_id}")["counts"]["kept"] >= 2)
    cancelled = api.post(f"/crawls/{crawl_id}/cancel")
    assert (cancelled["status"], cancelled["counts"]["pending"]) == ("cancelled", 0)
    assert len(api.pages(crawl_id)) == cancelled["counts"]["kept"]

    def is_quiet():
        before = len(site.seen)
        time.sleep(0.6)
        return len(site.seen) == before

    wait_until(is_quiet)
    assert len(site.seen) < 100


def test_a_page_is_rendered_when_it_needs_it_or_on_request(api, website, chromium):
    script = "<script>setTimeout(() => root.innerHTML = '<h1 id=late>Made by a script</h1>', 200)</script>"
    site = website({"/": f'<!doctype html><title>App</title><div id="root"></div>{script}'})
    wait_for = {"selector": {"selector": "#late", "timeout": {"secs": 20, "nanos": 0}}}
    assert api.crawl(site.url, wait_for=wait_for)["/"]["content"] == "# Made by a script"
    assert api.crawl(site.url)["/"]["content"] == "# Made by a script"
    assert api.crawl(site.url, request="http")["/"]["content"] is None


def test_other_fields_are_named_as_ignored(api, website):
    reply = api.send(
        "POST", "/scrape", {"url": website(tree(1)).url, "stealth": True, "a\r\nb": 1, "cache": None, "limit": 1}
    )
    assert reply.headers["X-Ignored-Fields"] == "stealth, a%0D%0Ab"


def test_several_requests_in_one_body(api, website):
    site = website(tree(3))
    pages = api.post("/scrape", [{"url": f"{site.url}p1"}, {"url": f"{site.url}p2", "return_format": "text"}])
    assert [page["content"].split("\n")[0] for page in pages] == ["# Page 1", "Page 2"]


def test_bad_input_names_its_field_and_starts_nothing(api, website):
    url = website(tree(1)).url
    for field, fields in [
        ("url", {"url": None}),
        ("url", {"url": "ftp://example.com/"}),
        ("url", {"url": "file:///etc/hostname"}),
        ("limit", {"limit": -1}),
        ("depth", {"depth": "deep"}),
        ("return_format", {"return_format": "xml"}),
        ("request", {"return_format": "screenshot", "request": "http"}),
        ("viewport.width", {"viewport": {"width": 10_000}}),
        ("blacklist", {"blacklist": ["(unclosed"]}),
        ("root_selector", {"root_selector": "a["}),
        ("headers", {"headers": {"X": "a\r\nY: b"}}),
        ("wait_for", {"request": "http", "wait_for": {"delay": {"timeout": {"secs": 1}}}}),
        ("webhook.url", {"webhook": {"url": "nowhere", "on_find": True}}),
        ("data_connectors.s3.bucket", {"data_connectors": {"s3": {"access_key_id": "a", "secret_access_key": "b"}}}),
        ("data_connectors: the provider 'ftp'", {"data_connectors": {"ftp": {}, "on_find": True}}),
        ("data_connectors: on_find", {"data_connectors": {"supabase": {"url": url, "anon_key": "k", "table": "t"}}}),
    ]:
        assert api.refusal("POST", "/crawl", {"url": url} | fields).startswith(field)
    assert api.items("/crawls") == []


@pytest.mark.parametrize(
    ("body", "status"), [(b"{", 400), (b"[" * 100_000, 400), (b'"\\ud800"', 400), (b" " * 5_000_001, 413)], ids=range(4)
)
def test_a_body_that_cannot_be_read(api, body, status):
    assert api.send("POST", "/crawl", data=body).json()["status"] == status


def test_a_key_is_needed_and_sees_only_its_tenant(api, new_tenant, server, website):
    crawl_id, stranger = api.background(website(tree(1)).url), new_tenant()
    assert stranger.items("/crawls") == []
    for method, tail in [
        ("GET", ""),
        ("GET", "/pages"),
        ("GET", "/skipped"),
        ("GET", "/deliveries"),
        ("POST", "/cancel"),
    ]:
        stranger.refusal(method, f"/crawls/{crawl_id}{tail}", status=404)
    nobody = server.api("wrong")
    assert nobody.get("/health")["status"] == "ok"
    for path, methods in api.get("/openapi.json")["paths"].items():
        for method in methods if path != "/health" else ():
            nobody.refusal(method.upper(), path, status=401)
    api.ended(crawl_id)
    assert 'sitewell_crawls{status="completed"} 1.0' in api.send("GET", "/metrics").text


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_screenshots(api, website, chromium):
    site = website({"/": html("Tall", "/next") + "<div style='height: 900px'></div>", "/next": html("Next")})
    client, size = sitewell.spider.connect(Spider(api.key), api.url), {"viewport": {"width": 300, "height": 200}}
    (page,) = client.screenshot(site.url, size)
    assert png_size(b64decode(page["content"]))[1] > 900
    pages = client.screenshot(site.url, size | {"limit": 2, "full_page": False, "binary": True})
    assert [png_size(bytes(page["content"])) for page in pages] == [(300, 200)] * 2


def test_a_request_joins_its_crawl_only_after_its_reply_broke_off(stepped, website):
    server, body = stepped(), {"url": website(tree(1)).url}

    def post(*, is_read=False):
        with server.api.send("POST", "/crawl", body, stream=True) as reply:
            crawl_id = reply.headers["X-Crawl-Id"]
            if is_read:
                server.work()
                assert len(reply.json()) == 1
        wait_until(lambda: server.service.store.jobs.one(id=crawl_id).replying_in is None)
        return crawl_id

    broken = post()
    assert post() == post(is_read=True) == broken
    later = post()
    server.now += 61
    assert len({broken, later, post()}) == 3


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_client_starts_one_background_crawl_when_its_reply_is_lost(stepped, website):
    api, lost = stepped().api, []

    def relay(request):
        reply = api.send("POST", request.path, data=request.body, headers=dict(request.headers))
        lost.append(not lost)
        return None if lost[-1] else Answer(reply.content, type="application/json")

    client, url = sitewell.spider.connect(Spider(api.key), website({"*": relay}).url), website({}).url
    ids = [client.crawl_url(url, {"run_in_background": True})["crawl_id"] for _ in range(2)]
    assert (lost, ids[::-1]) == ([True, False, False], [each["id"] for each in api.items("/crawls")])
