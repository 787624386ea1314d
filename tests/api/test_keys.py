"""What a key may do, for how long, and the web app's sessions."""

import logging
import re

import pytest
from requests.exceptions import ChunkedEncodingError
from servers import Api
from stepping import DAY
from websites import tree

from sitewell.api.access import TheCaller

SCHEDULES = "/knowledge_base/crawl-schedules"
FROM_THE_APP = {"X-Requested-With": "tests"}


def limited(api, **form):
    return Api(api.url, api.post("/keys", form, status=201)["key"])


def stocked(server, slug, site, **fields):
    """The values of the path parameters that lead into a new knowledge base."""
    api = server.api
    base = api.knowledge_base(slug, **fields)
    source = api.post(f"{base}/sources", {"name": "Site", "pages": [site.url]})
    schedule = api.post(SCHEDULES, {"knowledgeBase": slug, "payload": {"urls": [site.url], **fields}})
    server.work()
    return {
        "slug": slug,
        "source_id": source["id"],
        "crawl_id": source["crawl_id"],
        "schedule_id": schedule["id"],
        "import_id": api.items(f"{base}/imports")[0]["id"],
        "document_id": api.documents(base)["/"]["id"],
        "key_id": "environment",
    }


def routes(api):
    paths = api.get("/openapi.json")["paths"]
    return [(method.upper(), path) for path, methods in paths.items() for method in methods if path != "/health"]


def mcp(api, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return api.send("POST", "/mcp", message, headers={"Accept": "application/json, text/event-stream"}).json()["result"]


def test_a_read_only_key_reads_everything_and_changes_nothing(stepped, website, receiver):
    server = stepped()
    real = stocked(server, "docs", website(tree(1)), webhook={"url": f"{receiver.url}/private-path?token=1"})
    reader = limited(server.api, read_only=True)
    for method, path in routes(reader):
        reply = reader.send(method, path.format_map(real), {}, params={"q": "page"})
        assert reply.status_code == (200 if method == "GET" and path != "/keys" else 403), (method, path)
        assert "private-path" not in reply.text, path
    assert "import_site" not in {tool["name"] for tool in mcp(reader, "tools/list")["tools"]}
    arguments = {"knowledge_base": "new", "url": receiver.url}
    assert mcp(reader, "tools/call", name="import_site", arguments=arguments)["isError"]
    assert len(reader.items("/knowledge_base")) == 1


def test_a_key_held_to_a_knowledge_base_reaches_no_other(stepped, website):
    server, site = stepped(), website(tree(1))
    own, other = stocked(server, "docs", site), stocked(server, "payroll", site)
    loose = server.api.background(site.url)
    held = limited(server.api, knowledge_bases=[" Docs "])
    bodies = {
        "/knowledge_base": {"slug": "new"},
        SCHEDULES: {"knowledgeBase": "payroll", "payload": {"urls": [site.url]}},
    }
    for method, path in routes(held):
        reply = held.send(method, path.format_map(other), bodies.get(path, {}), params={"q": "page"})
        is_narrowed = method == "GET" and path in (
            "/crawls",
            "/knowledge_base",
            "/metrics",
            "/v2/crawl/active",
            SCHEDULES,
        )
        assert reply.status_code == (200 if is_narrowed else 403), (method, path)
        assert "payroll" not in reply.text, path
        if method == "GET" and "{" in path:
            assert held.send(method, path.format_map(own), params={"q": "page"}).ok, path
    assert [each["id"] for each in held.items("/crawls")] == [own["crawl_id"]]
    assert [each["id"] for each in held.items(SCHEDULES)] == [own["schedule_id"]]
    for path in (f"/crawls/{loose}", "/crawls?knowledge_base=payroll", f"{SCHEDULES}?knowledgeBase=none-such"):
        held.refusal("GET", path, status=403)
    held.post("/knowledge_base/docs/imports", {"urls": [site.url]}, status=202)

    assert "payroll" not in str(mcp(held, "tools/call", name="list_knowledge_bases"))
    for tool in ("search", "read_document", "list_changes", "import_site"):
        arguments = {"knowledge_base": "payroll", "query": "page", "url": site.url}
        assert "only for these" in mcp(held, "tools/call", name=tool, arguments=arguments)["content"][0]["text"]


def test_a_new_route_is_closed_to_limited_keys(stepped):
    server = stepped()

    @server.app.get("/later")
    def later(caller: TheCaller):
        return caller.tenant

    assert server.api.get("/later") == "default"
    for form in ({"read_only": True}, {"knowledge_bases": ["docs"]}):
        limited(server.api, **form).refusal("GET", "/later", status=403)


def test_a_key_expires_shows_its_last_use_and_makes_none_that_outlasts_it(stepped, caplog):
    server = stepped()
    brief = limited(server.api, name="Brief", expires_at="2031-01-02")

    def listed():
        return next(each for each in server.api.items("/keys") if each["name"] == "Brief")

    assert listed()["last_used_at"] is None
    for expires_at in (None, "2031-01-03"):
        brief.refusal("POST", "/keys", {"expires_at": expires_at}, status=403)
    limited(brief, expires_at="2031-01-02T12:00+02:00")
    assert "in the past" in brief.refusal("POST", "/keys", {"expires_at": "2030-12-31"})
    assert "knowledge_bases" in brief.refusal("POST", "/keys", {"knowledge_bases": []})
    brief.refusal("DELETE", f"/keys/{listed()['id']}", status=409)
    stranger = server.new_tenant("other")
    stranger.refusal("DELETE", f"/keys/{listed()['id']}", status=404)
    assert len(stranger.items("/keys")) == 1

    server.now += 1.5 * DAY
    with caplog.at_level(logging.INFO, "sitewell"):
        mcp(brief, "tools/call", name="list_knowledge_bases")
    (line,) = [each for each in caplog.records if each.msg == "request"]
    assert (line.key_id, line.tool) == (listed()["id"], "list_knowledge_bases")
    server.now += DAY
    brief.refusal("GET", "/crawls", status=401)
    assert (listed()["last_used_at"][:16], listed()["expired"]) == ("2031-01-02T12:00", True)


def test_a_session_has_its_keys_limits_and_ends_on_the_server(stepped):
    server = stepped()
    made = server.api.post("/keys", {"read_only": True})

    def with_cookie(cookie, method="GET", path="/crawls", body=None):
        headers = FROM_THE_APP | {"Authorization": None, "Cookie": cookie}
        return Api(server.api.url, "").send(method, path, body, headers=headers)

    signed_out, outdated = (
        with_cookie("", "POST", "/app/session", {"key": made["key"]}).headers["Set-Cookie"].partition(";")[0]
        for _ in range(2)
    )
    assert with_cookie(signed_out, "POST", "/keys", {}).status_code == 403
    assert with_cookie(signed_out, path="/app/keys").status_code == 404
    with_cookie(signed_out, "DELETE", "/app/session")
    assert [with_cookie(each).status_code for each in (signed_out, outdated)] == [401, 200]
    server.now += 30 * DAY
    assert with_cookie(outdated).status_code == 401


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_command_makes_limited_keys_and_names_each_mistake(stepped, command, tmp_path):
    server, create = stepped(), ("keys", "create", "--data", tmp_path)
    flags = ("--read-only", "--knowledge-base", "Docs", "--name", "Help bot", "--expires", "2999-01-31")
    made = command(*create, *flags)
    assert "no knowledge base named docs" in made.err
    Api(server.api.url, made.out.strip()).refusal("GET", "/knowledge_base/other", status=403)
    listed = command("keys", "--data", tmp_path).out
    assert re.search(r"\tread-only\tdocs\texpires 2999-01-31T23:59:59\S*\tused 2031\S*\tHelp bot\n", listed)
    for arguments, problem in [
        (("keys", "create", "--data", tmp_path / "mistyped"), "holds no server's data"),
        ((*create, "--expires", "31/1/2999"), "--expires: must be a date"),
        ((*create, "--expires", "2001-01-31"), "--expires: is in the past"),
        ((*create, "--knowledge-base", ""), "--knowledge-base: "),
        (("keys", "--read-only", "--data", tmp_path), "goes only with"),
    ]:
        refused = command(*arguments)
        assert (refused.status, problem in refused.err) == (2, True), refused.err
    assert not (tmp_path / "mistyped").exists()


def test_a_limited_key_cannot_get_at_saved_secrets(stepped, website):
    server, site, own = stepped(), website(tree(1)), website(tree(1))
    supabase = {"url": f"http://ada:sesame@{site.host}/?token=sesame", "anon_key": "sesame", "table": "pages"}
    base, settings = server.api.knowledge_base(data_connectors={"supabase": supabase}), {"cookies": "session=sesame"}
    source_id = server.api.post(f"{base}/sources", {"name": "Site", "pages": [site.url], "settings": settings})["id"]
    server.api.post(f"{base}/imports", {"urls": [site.url], "settings": settings})
    held, sites = limited(server.api, knowledge_bases=["docs"]), {"sites": [own.url]}
    held.refusal("POST", f"{base}/sources/preview", {"url": own.url, "source_id": source_id} | sites, status=403)
    held.refusal("PATCH", f"{base}/sources/{source_id}", sites, status=403)
    held.refusal("POST", f"{base}/imports", {"urls": [site.url]} | sites, status=403)
    assert "anon_key" in held.refusal("PATCH", base, {"data_connectors": {"supabase": {"url": own.url}}})
    assert "sesame" not in str(held.patch(base, {"data_connectors": held.get(base)["data_connectors"]}))
    assert held.patch(f"{base}/sources/{source_id}", sites | {"settings": {"cookies": "a=1"}})["sites"] == [own.url]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_connectors_secret_follows_no_spelling_of_another_address(stepped, receiver):
    api = stepped().api
    azure = {"account": "acme", "container": "pages", "sas_token": "sv=1&sig=sesame"}
    base = api.knowledge_base(data_connectors={"azure": azure})
    for space in ("", " ", "\u00a0", "\u3000"):
        edit = {"data_connectors": {"azure": {"endpoint": space + receiver.url}}}
        assert "sas_token" in api.refusal("PATCH", base, edit)


def test_a_key_cannot_revoke_one_that_outlasts_it(stepped):
    api = stepped().api
    lasting = api.post("/keys", {})["id"]
    limited(api, expires_at="2031-01-02").refusal("DELETE", f"/keys/{lasting}", status=403)


def test_a_stream_breaks_off_when_its_key_is_revoked(stepped, website, monkeypatch):
    monkeypatch.setattr("sitewell.api.streams._KEEP_ALIVE_SECONDS", 0)
    api = stepped().api
    made, crawl_id = api.post("/keys", {}), api.background(website(tree(1)).url)
    stream = Api(api.url, made["key"]).send("GET", f"/crawls/{crawl_id}/pages", stream=True, timeout=20)
    api.delete(f"/keys/{made['id']}")
    with pytest.raises(ChunkedEncodingError):
        list(stream.iter_lines())


def test_what_a_key_set_up_gets_nothing_once_the_key_has_ended(stepped, website):
    server, site, hooks = stepped(), website(tree(1)), website({"*": 200})
    api, schedules = server.api, "/knowledge_base/crawl-schedules"
    revoked, expiring = limited(api, name="revoked"), limited(api, expires_at="2031-01-01T00:30Z")
    supabase = {"supabase": {"url": hooks.url, "anon_key": "anon", "table": "pages"}}
    base = revoked.knowledge_base(webhook={"url": f"{hooks.url}base"}, data_connectors=supabase)
    payload = {"urls": [site.url], "webhook": {"url": f"{hooks.url}schedule"}}
    schedule = expiring.post(schedules, {"knowledgeBase": "docs", "config": {"time": "01:00"}, "payload": payload})
    revoked.background(site.url, webhook={"url": f"{hooks.url}crawl", "on_find": True})
    api.delete(f"/keys/{next(each['id'] for each in api.items('/keys') if each['name'] == 'revoked')}")
    assert [each["status"] for each in api.items(f"{base}/destinations")] == ["failing", "failing", "ok"]
    api.patch(f"{schedules}/{schedule['id']}", {"payload": {"maxPages": 5}})
    server.go("2031-01-01T01:00Z")
    assert (list(api.documents(base)), hooks.seen) == (["/"], [])
    assert "has expired" in api.items(f"{base}/destinations")[-1]["error"]
    assert "revoked" in api.refusal("POST", f"{base}/destinations/test", status=409)

    api.patch(base, {"webhook": {}})
    api.patch(f"{schedules}/{schedule['id']}", {"payload": {"webhook": {}}})
    server.go(60)
    assert sorted(hooks.paths) == ["/base", "/schedule"]
