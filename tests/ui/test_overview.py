"""From a private site to a knowledge base that an assistant uses, and through its bad days."""

import json

import pytest
from fetch.private_sites import PAGES, PASSWORD, USER, PrivateSite
from playwright.sync_api import expect
from servers import Api

from ui.driving import button, field


@pytest.mark.parametrize("server", ["postgresql"], indirect=True)
def test_a_private_site_is_scheduled_connected_and_watched_by_keyboard_alone(app, api, base, website):
    page, private = app.page, PrivateSite(website)
    verdict = page.locator("#verdict")
    app.open("overview")
    app.tab_to(button(page, "Import a site"))
    form = app.dialog("Import from web")
    app.tab_to(field(form, "Start URL 1"), private.url)
    app.tab_to(field(form, "Schedule recurring import"), "Space")
    app.tab_to(form.get_by_text("Sign in to the site"))
    app.tab_to(field(form, "User name"), USER)
    app.tab_to(field(form, "Password"), PASSWORD)
    app.tab_to(form.get_by_text("Which pages"))
    app.tab_to(field(form, "Leave out"), "/p11")
    app.tab_to(button(form, "Preview pages"))
    app.says("10 pages would be kept. The site has more")
    expect(app.row("/p11")).to_contain_text("Excluded by a pattern")
    assert api.items(f"{base}/imports") == []
    app.audit()
    page.keyboard.press("Escape")
    app.tab_to(button(form, "Create schedule"))
    app.tab_to(button(page, "Run now"))
    app.says("Past runs (1)")

    app.tab_to(page.get_by_role("link", name="Overview"), backwards=True)
    expect(verdict).to_have_text("Needs a look")
    app.tab_to(button(page, "Raise the limit"))
    app.tab_to(field(page, "Limit pages"), "Space")
    page.keyboard.press("Enter")
    expect(verdict).to_have_text("Up to date")
    app.tab_to(button(page, "Connect an assistant"))
    app.tab_to(button(page, "Create key"))
    settings = json.loads(field(page, "MCP settings").input_value())["mcpServers"]["docs"]
    app.audit()
    page.keyboard.press("Escape")
    assistant = Api(settings["url"].removesuffix("/mcp"), settings["headers"]["Authorization"].removeprefix("Bearer "))
    call = {"name": "search", "arguments": {"knowledge_base": "docs", "query": "secret p7"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    accepted = {"Accept": "application/json, text/event-stream"}
    assert "Secret /p7" in assistant.send("POST", "/mcp", message, headers=accepted).text
    assistant.refusal("DELETE", base, status=403)

    private.password = "a new one"
    app.tab_to(button(page, "Sync now"), backwards=True)
    expect(verdict).to_have_text("Out of date")
    app.says("Not this time")
    app.audit()
    app.tab_to(button(page, "Update log-in"))
    app.tab_to(field(page, "Password"), private.password)
    page.keyboard.press("Enter")
    expect(verdict).to_have_text("Up to date")

    private.routes |= dict.fromkeys(PAGES[:8], 404)
    app.tab_to(button(page, "Sync now"))
    app.says("failed or vanished")
    app.open("schedules")
    app.says("Last run failed")
    page.go_back()
    app.tab_to(button(page, "Accept removals"))
    app.tab_to(button(app.dialog("Accept the removals?"), "Accept"))
    expect(verdict).to_have_text("Up to date")
    expect(page.get_by_role("link", name="Withdrawn from search")).to_contain_text("8")
