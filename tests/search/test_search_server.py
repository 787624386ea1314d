"""Search, chunks and MCP on a running server."""

from contextlib import contextmanager

import httpx2
import pytest
from assistants import connected
from commands import wait_until
from mcp.client.streamable_http import streamable_http_client
from servers import Api
from websites import html

GUIDE = '<h1>Guide</h1><p>Opening.</p><h2 id="apt">Linux</h2><p>Install with apt.</p><h2>Mac</h2><p>Install it.</p>'


@pytest.fixture
def site(website):
    return website({"/": html("Home", "/guide", "/zoo"), "/guide": html("Guide", main=GUIDE), "/zoo": html("Zoo")})


@pytest.fixture
def base(api, site):
    api.imported(base := api.knowledge_base(), site.url)
    return base


@contextmanager
def assistant_of(api, **options):
    client = httpx2.AsyncClient(headers={"Authorization": f"Bearer {api.key}"}, trust_env=False, timeout=60)
    with connected(streamable_http_client(f"{api.url}/mcp", http_client=client), **options) as assistant:
        yield assistant


def test_search_follows_renames_and_deletions(api, base, site):
    reply = api.get(f"{base}/search", q="How do I install with apt?", limit=1)
    (hit,) = reply["items"]
    assert (hit["url"], hit["title"], hit["heading"]) == (f"{site.origin}/guide#apt", "Guide", "Guide > Linux")
    assert [span["text"] for span in hit["excerpt"] if span["is_match"]] == ["Install", "apt"]
    assert (reply["next"], reply["complete"]) == ("1", True)
    api.patch(f"{base}/documents/{hit['document_id']}", {"title": "Handbook"})
    assert [each["title"] for each in api.items(f"{base}/search", q="install", limit=1)] == ["Handbook"] * 2
    api.delete(f"{base}/documents/{hit['document_id']}")
    assert api.items(f"{base}/search", q="install \0 '\"") == []
    assert api.refusal("GET", f"{base}/search") == "q: is required"

    api.delete(base)
    assert api.items(f"{api.knowledge_base()}/search", q="zoo") == []


def test_chunks_come_in_parts_and_none_is_missed_when_a_page_changes(api, base, site):
    chunks = api.items(f"{base}/chunks")
    assert [each["heading"] for each in chunks] == ["Home", "Guide", "Guide > Linux", "Guide > Mac", "Zoo"]
    assert api.items(f"{base}/chunks", limit=1) == chunks
    cursor = api.get(f"{base}/chunks", limit=3)["next"]
    site.routes["/guide"] = site.routes["/guide"].replace("Opening", "Preface")
    api.imported(base, site.url)
    rest = api.get(f"{base}/chunks", after=cursor)["items"]
    assert [each["id"] in {chunk["id"] for chunk in chunks} for each in rest] == [False, True, True, True]
    assert api.refusal("GET", f"{base}/chunks?after=x").startswith("after:")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_assistant_imports_a_site_and_answers_from_it(api, site, mode):
    with assistant_of(api, mode=mode) as assistant:
        tools = assistant.tools()
        assert set(tools) == {"list_knowledge_bases", "search", "read_document", "list_changes", "import_site"}
        assert [name for name, tool in tools.items() if not tool.annotations.read_only_hint] == ["import_site"]
        assert "not a valid" in assistant.ask("import_site", knowledge_base="docs", url="ftp://docs.test", fails=True)
        assert "slug" in assistant.ask("import_site", knowledge_base="My docs", url=site.url, fails=True)
        assert "none yet" in assistant.ask("list_knowledge_bases")
        assistant.ask("import_site", knowledge_base="docs", url=f"{site.origin}/guide", max_depth=0)
        wait_until(lambda: "running" not in assistant.ask("list_knowledge_bases"))
        assert assistant.ask("list_knowledge_bases") == f"- docs (docs); pages: 1; sites: {site.host}"
        url = f"{site.origin}/guide#apt"
        assert f"Source: {url}\n" in assistant.ask("search", knowledge_base="docs", query="apt")
        assert assistant.ask("read_document", knowledge_base="docs", url=url).endswith("Install with apt.")
        assert "added: Guide" in assistant.ask("list_changes", knowledge_base="docs")


def test_one_tenant_cannot_see_anothers_text(api, base, site, new_tenant):
    assert api.items(f"{base}/search", q="apt")
    other = new_tenant()
    other.refusal("GET", f"{base}/search?q=apt", status=404)
    other.refusal("GET", f"{base}/chunks", status=404)
    with assistant_of(api) as owner, assistant_of(other) as assistant:
        assert "apt" in owner.ask("search", knowledge_base="docs", query="apt")
        assert "docs" not in assistant.ask("list_knowledge_bases")
        assert "no such knowledge base" in assistant.ask("search", knowledge_base="docs", query="apt", fails=True)
        assert other.knowledge_base() == base
        assert "Nothing was found" in assistant.ask("search", knowledge_base="docs", query="apt")
        assert "no page" in assistant.ask("read_document", knowledge_base="docs", url=site.url, fails=True)
        assert "No changes" in assistant.ask("list_changes", knowledge_base="docs")
    assert other.items(f"{base}/search", q="apt") == other.items(f"{base}/chunks") == []


def test_mcp_needs_a_key_and_no_session(server, api):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    server.api("wrong").refusal("POST", "/mcp", request, status=401)
    headers = {"Accept": "application/json, text/event-stream", "Host": "sitewell.test"}
    reply = api.send("POST", "/mcp", request, headers=headers)
    assert len(reply.json()["result"]["tools"]) == 5
    assert "mcp-session-id" not in reply.headers
    assert api.send("GET", "/mcp", headers=headers).status_code == 405


def test_an_assistant_searches_all_that_its_key_may_see(api, base, site, website):
    other = website({"/": html("Tools", text="Install nothing but apt.")})
    api.post("/knowledge_base", {"slug": "tools"})
    api.imported("/knowledge_base/tools", other.url)
    with assistant_of(api) as assistant:
        reply = assistant.ask("search", query="install")
        assert "Knowledge base: docs" in reply
        assert "Knowledge base: tools" in reply
        assert site.origin not in assistant.ask("search", query="install", url_prefix=other.url)
        assert assistant.ask("search", query="install zebra lion").startswith("Even the best match is weak")
        cited = f"{site.origin}/guide#:~:text=Install%20it."
        assert cited in reply
        assert assistant.ask("read_document", url=cited).endswith("Z\n\n## Mac\n\nInstall it.")
        assert "In tools:" in assistant.ask("list_changes")
        assert assistant.ask("search", limit=0, fails=True) == (
            "The argument query is required. The argument limit must be greater than or equal to 1."
        )
        assert assistant.ask("search", query="a", knowledge_base="x", fails=True).startswith("There is no such")
    key = api.post("/keys", {"knowledge_bases": ["tools"]})["key"]
    with assistant_of(Api(api.url, key)) as assistant:
        assert site.origin not in assistant.ask("search", query="install")
        assert "no page" in assistant.ask("read_document", url=site.url, fails=True)
