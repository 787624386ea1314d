"""Several sources in one knowledge base, and where their secrets go."""

import json

import pytest
from commands import path_of
from stepping import DAY
from websites import html, redirect, tree

from sitewell.store.server.records import TaskKind

SCHEDULES = "/knowledge_base/crawl-schedules"
COOKIE = {"cookies": "session=member"}


class Base:
    """A knowledge base whose every call has ended when it returns."""

    def __init__(self, server):
        self.server, self.api, self.path = server, server.api, server.api.knowledge_base()

    def run(self, path, body=None):
        reply = self.api.post(path, body)
        self.server.work()
        return reply

    def imported(self, *urls, **payload):
        crawl_id = self.run(f"{self.path}/imports", {"urls": urls, "delay": 0, "maxRetry": 0} | payload)["crawl_id"]
        return self.api.get(f"/crawls/{crawl_id}")

    def website(self, *pages, **fields):
        return (
            f"{self.path}/sources/{self.run(f'{self.path}/sources', {'name': 'Site', 'pages': pages} | fields)['id']}"
        )

    @property
    def documents(self):
        return self.api.documents(self.path)

    def text(self, path):
        return self.api.get(f"{self.path}/documents/{self.documents[path]['id']}")["markdown"]

    def feed(self):
        return [(each["kind"], path_of(each["url"])) for each in self.api.items(f"{self.path}/changes")]


@pytest.fixture
def base(stepped):
    return Base(stepped())


def for_members(otherwise):
    return lambda request: html("Pay", text="The salary bands.") if request.headers["Cookie"] else otherwise


def secrets_heard(site):
    return {seen.headers[name] for seen in site.seen for name in ("cookie", "authorization") if name in seen.headers}


def test_a_run_without_the_cookie_cannot_touch_a_signed_in_page(base, website):
    site = website({"/": html("Home", "/pay"), "/pay": for_members(html("Pay", text="Only a teaser."))})
    base.imported(site.url)
    source = base.website(f"{site.url}pay", settings=COOKIE)
    for stranger in (html("Pay", text="Another teaser."), 404, redirect("/"), 500):
        site.routes["/pay"] = for_members(stranger)
        base.imported(site.url, prune=True)
        assert (base.documents["/pay"]["status"], "salary" in base.text("/pay")) == ("indexed", True)
    assert {(each["kind"], each["shown"]) for each in base.documents["/pay"]["sources"]} == {
        ("import", False),
        ("website", True),
    }
    base.api.delete(source)
    assert "Another teaser" in base.text("/pay")
    assert base.documents["/pay"]["source_id"] is None


def test_imports_leave_each_others_pages_alone(base, website):
    picture = '<h1>Gallery</h1><p>Look: <img src="/a.png" alt="a bird"></p>'
    site = website(
        {"/gallery": html("Gallery", main=picture), "/news": html("News", "/news/1"), "/news/1": html("One")}
    )
    base.imported(f"{site.url}gallery", extractImages=True)
    site.forget()
    crawl = base.imported(f"{site.url}news", maxPages=3)
    assert (site.paths, crawl["counts"]["skipped"]) == (["/news", "/news/1"], 0)
    site.routes["/news/1"] = html("One", "/gallery")
    base.imported(f"{site.url}news")
    assert "a.png" in base.text("/gallery")
    site.routes["/gallery"] = html("Gallery", main=f"{picture}<p>More.</p>")
    base.imported(f"{site.url}news")
    assert (base.documents["/gallery"]["stale"], base.documents["/gallery"]["reason"]) == (True, "outdated")
    base.imported(f"{site.url}gallery", extractImages=True)
    assert (base.documents["/gallery"]["stale"], base.feed()[3:]) == (False, [("changed", "/gallery")])
    gallery, news = base.api.items(f"{base.path}/imports")
    base.imported(f"{site.url}news", exclude=["/gallery"])
    assert [each["id"] for each in base.documents["/gallery"]["sources"]] == [gallery["id"]]
    base.api.delete(f"{base.path}/imports/{news['id']}")
    assert set(base.documents) == {"/gallery"}


def test_deleting_a_row_takes_only_what_nothing_else_holds(base, website):
    site = website({path: html(path) for path in ("/a", "/b", "/c", "/target")})
    first = base.website(*(f"{site.url}{name}" for name in "abc"))
    second = base.website(f"{site.url}c")
    site.routes |= dict.fromkeys(("/a", "/b"), redirect("/target", 302))
    base.run(f"{first}/update")
    for name in "ac":
        base.api.delete(f"{first}/pages", url=f"{site.url}{name}")
    assert [[path_of(page["url"]) for page in base.api.items(f"{each}/pages")] for each in (first, second)] == [
        ["/b"],
        ["/c"],
    ]
    assert {path: each["status"] for path, each in base.documents.items()} == {
        "/b": "gone",
        "/c": "indexed",
        "/target": "indexed",
    }
    site.routes["/b"] = html("/b")
    base.run(f"{first}/update")
    assert set(base.documents) == {"/b", "/c"}


def test_a_deleted_page_returns_under_no_other_address_and_only_when_named(stepped, website):
    base, guide = Base(stepped()), html("Guide")
    site = website(
        {"/": html("Home", "/guide/"), "/guide/": guide, "/guide/index.html": html("Guide 2"), "/copy": guide}
    )
    base.imported(site.url)
    base.api.delete(f"{base.path}/documents/{base.documents['/guide/']['id']}")
    site.routes["/"] = html("Home", "/copy", "/guide/index.html")
    base.imported(site.url)
    source, found = base.website(site.url), {"url": f"{site.url}guide/", "parent": site.url}
    assert base.run(f"{source}/pages", {"pages": [found]}) == {"added": 0, "left_out": [found["url"]], "crawl_id": None}
    assert set(base.documents) == {"/"}
    base.run(f"{source}/pages", {"pages": [found | {"restore": True}]})
    assert set(base.documents) == {"/", "/guide/"}


def test_a_slower_run_does_not_undo_a_newer_one(base, website):
    def slow(_):
        site.routes |= {"/price": html("Price", text="20 euros."), "/slow": html("Slow")}
        base.api.post(f"{base.path}/imports", {"urls": [f"{site.url}price"]})
        base.server.work()
        return html("Slow")

    site = website({"/": html("Home", "/price"), "/price": html("Price", text="5 euros.")})
    base.imported(site.url)
    site.routes |= {"/price": html("Price", "/slow", text="10 euros."), "/slow": slow}
    base.imported(site.url)
    assert "20 euros" in base.text("/price")


def test_secrets_reach_a_further_site_only_by_choice(api, website):
    base, other = api.knowledge_base(), website({"*": html("Other")})
    site = website({"/": html("Home"), "/sso": redirect(f"{other.url}start", 302)})
    sources = f"{base}/sources"

    def done(path, body=None):
        reply = api.post(path, body)
        return api.ended(reply["crawl_id"]) and reply

    (root,) = api.post(f"{sources}/discover", {"urls": [f"{site.url}sso"], "settings": COOKIE})["pages"]
    made = done(sources, {"name": "Site", "pages": [site.url, root["url"]], "settings": COOKIE})
    source = f"{sources}/{made['id']}"
    api.post(f"{sources}/preview", {"url": other.url, "source_id": made["id"]})
    api.post(f"{sources}/preview", {"url": other.url, "settings": COOKIE, "sites": [site.url]})
    api.post(f"{sources}/discover", {"urls": [other.url], "source_id": made["id"]})
    done(f"{source}/pages", {"pages": [other.url]})
    assert (secrets_heard(other), api.get(source)["sites"]) == (set(), [site.url])

    api.patch(source, {"sites": [site.url, other.url]})
    done(f"{source}/update")
    assert secrets_heard(other) == {"session=member"}
    api.delete(f"{source}/pages", url=other.url)
    assert api.get(source)["sites"] == [site.url]


def test_editing_a_schedules_urls_keeps_its_secrets_and_widens_nothing(base, website):
    site, other = website({"*": lambda request: html(request.path)}), website({"/": html("Other")})
    payload = {"urls": [f"http://ada:sesame@{site.host}/a"], "delay": 0, "settings": COOKIE}
    made = base.api.post(SCHEDULES, {"knowledgeBase": "docs", "config": {"repeat": "day"}, "payload": payload})
    edited = made["payload"] | {"urls": [f"{site.url}b", other.url]}
    shown = base.api.patch(f"{SCHEDULES}/{made['id']}", {"payload": edited})
    base.server.go(DAY)
    assert (secrets_heard(site), secrets_heard(other)) == ({"session=member", "Basic YWRhOnNlc2FtZQ=="}, set())
    assert shown["payload"]["settings"]["secrets"]["cookies"] == ["session"]
    assert not {"sesame", "member"} & set(json.dumps(shown).replace('"', " ").split())


def test_renewing_a_cookie_sends_it_to_no_site_that_was_left_out(base, website):
    site, other = website({}), website({})
    payload = {"urls": [site.url, other.url], "sites": [site.url], "settings": COOKIE}
    made = base.api.post(SCHEDULES, {"knowledgeBase": "docs", "payload": payload})
    renewed = base.api.patch(f"{SCHEDULES}/{made['id']}", {"payload": {"settings": {"cookies": "session=new"}}})
    assert renewed["payload"]["sites"] == [site.url]


def test_adding_a_page_that_the_account_may_not_see_fails_only_that_page(base, website):
    site = website({"/pay": for_members(401), "/board": 403})
    source = base.website(f"{site.url}pay", settings=COOKIE)
    base.run(f"{source}/pages", {"pages": [f"{site.url}board"]})
    shown = base.api.get(source)
    assert (shown["status"], shown["counts"]["indexed"], shown["counts"]["failed"]) == ("ready", 1, 1)
    assert base.api.get(f"/crawls/{shown['crawl_id']}")["error_code"] == "http"


def test_an_import_takes_every_option_and_leaves_a_schedules_own_as_they_are(base, website):
    links = ("/docs/a", "/docs/old/b", "/docs/c.txt", "/blog")
    site = website(
        {"/docs/": html("Docs", *links), "*": lambda request: html(request.path, text=request.headers["X-Team"])}
    )
    settings = {"headers": {"X-Team": "Red team."}, "exclude_selectors": "h1", "user_agent": "Ours/1"}
    payload = {
        "urls": [f"{site.url}docs/"],
        "samePath": True,
        "exclude": ["/old/"],
        "filter": ["/docs/a"],
        "settings": settings,
    }
    schedule = base.api.post(SCHEDULES, {"knowledgeBase": "docs", "payload": payload | {"delay": 0}})
    base.server.go(DAY)
    assert (set(base.documents), base.text("/docs/a")) == ({"/docs/a"}, "Red team.")
    base.imported(f"{site.url}docs/", maxDepth=0)
    assert base.api.get(f"{SCHEDULES}/{schedule['id']}")["payload"] == schedule["payload"]
    assert len(base.api.items(f"{base.path}/imports")) == 1
    for name in ("proxy", "sites", "colour"):
        refused = {"urls": [site.url], "settings": {name: "x"}}
        assert base.api.refusal("POST", f"{base.path}/imports", refused).startswith(f"settings.{name}: ")


def test_stored_options_that_cannot_be_read_fail_the_run(base, website):
    site, service = website({"/": html("Home")}), base.server.service
    crawl_id = base.api.post(f"{base.path}/imports", {"urls": [site.url]})["crawl_id"]
    job = service.store.jobs.one(id=crawl_id)
    service.store.jobs.change(job, sealed=service.vault.seal({"options": {"only_on_tuesdays": True}, "jar": []}))
    base.server.work()
    assert "only_on_tuesdays" in base.api.get(f"/crawls/{crawl_id}")["error"]
    assert (site.seen, service.store.tasks.count(kind=TaskKind.SLICE)) == ([], 0)


def test_pages_that_a_failed_run_never_reached_are_stale(stepped, website):
    server, site = stepped(), website(tree(14))
    api, base, pages = server.api, server.api.knowledge_base(), dict(site.routes)

    def stale_after_a_run():
        api.post(f"{base}/imports", {"urls": [site.url], "maxDepth": None, "maxPages": None, "delay": 0, "maxRetry": 0})
        server.work()
        return [each["stale"] for each in api.items(f"{base}/documents")]

    assert stale_after_a_run() == [False] * 14
    site.routes.update(dict.fromkeys(pages, 503))
    assert stale_after_a_run() == [True] * 14
    assert min(map(site.paths.count, pages)) == 1
    site.routes.update(pages)
    assert stale_after_a_run() == [False] * 14


def test_an_outage_fails_a_website_tells_the_webhook_and_can_be_accepted(stepped, website):
    base, paths = Base(stepped()), [f"p{number}" for number in range(6)]
    site = website({f"/{path}": html(path) for path in paths} | {"/hook": 200})
    base.api.patch(base.path, {"webhook": {"url": f"{site.url}hook"}})
    source = base.website(*(site.url + path for path in paths))
    site.routes |= {f"/{path}": 404 for path in paths[:4]}
    base.run(f"{source}/update")
    assert json.loads(site.request_for("/hook").body).items() >= {"mode": "error", "error_code": "outage"}.items()
    assert (base.api.get(source)["status"], base.api.get(source)["counts"]["failed"]) == ("failed", 4)
    chunks = {path_of(each["url"]): each["stale"] for each in base.api.items(f"{base.path}/chunks")}
    assert chunks == {f"/{path}": path in paths[:4] for path in paths}

    base.run(f"{source}/update", {"accept_removals": True})
    assert (base.api.get(source)["status"], base.api.get(source)["counts"]["gone"]) == ("ready", 4)
    assert base.api.items(f"{base.path}/changes")[-1]["reason"] == "http"
    for route, params in (("chunks", {}), ("search", {"q": "know"})):
        counts = [len(base.api.items(f"{base.path}/{route}", include_gone=each, **params)) for each in (False, True)]
        assert counts == [2, 6]


def test_importing_again_keeps_the_settings_that_it_leaves_out_but_no_other_field(stepped, website):
    server, site = stepped(), website(tree(3))
    api, base = server.api, server.api.knowledge_base()
    first = {"exclude": ["/p2"], "prune": True, "settings": {"exclude_selectors": ["h1"]}}
    for payload in (first, {}):
        api.post(f"{base}/imports", {"urls": [site.url], "delay": 0} | payload)
        server.work()
    assert [each["kind"] for each in api.items(f"{base}/changes")] == ["added"] * 3
    (saved,) = (each["payload"] for each in api.items(f"{base}/imports"))
    assert (saved["exclude"], saved["prune"], saved["settings"]["exclude_selectors"]) == ([], False, ["h1"])


def test_followers_hear_of_a_new_name(stepped, website, receiver):
    server, site = stepped(), website(tree(1))
    api, base = server.api, server.api.knowledge_base(webhook={"url": receiver.url})
    api.post(f"{base}/imports", {"urls": [site.url]})
    server.work()
    for title in ("Ours", "Ours", None):
        api.patch(f"{base}/documents/{api.documents(base)['/']['id']}", {"title": title})
        server.work()
    assert [(each["kind"], each["reason"], each["diff"]) for each in api.items(f"{base}/changes")[1:]] == [
        ("changed", "renamed", "")
    ] * 2
    assert [(body["name"], bool(body["content"])) for body in receiver.bodies()[1:]] == [("Ours", True), (None, True)]
