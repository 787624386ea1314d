"""A connector's row and its pages."""

import threading

import pytest
from playwright.sync_api import expect
from websites import html

from ui.driving import WebsiteDialog, button, field


@pytest.fixture
def site(website):
    return website({"/a": html("Alpha"), "/b": html("Beta"), "/c": 403, "/d": html("Delta")})


@pytest.fixture
def add_source(api, base, site):
    def add(*paths):
        form = {"name": "Handbook", "pages": [site.origin + path for path in paths], "settings": {"delay": 0}}
        return api.post(f"{base}/sources", form)

    return add


def test_progress_is_live_while_the_user_works_on(app, site, add_source):
    may_answer = threading.Event()
    site.routes["/b"] = lambda _: may_answer.wait(120) and html("Beta")
    add_source("/a", "/b")
    app.open("sources")
    card = app.card("Handbook")
    expect(card).to_contain_text("1 of 2 pages read")
    expect(card.get_by_role("progressbar")).to_have_attribute("value", "1")
    button(card, "Handbook").click()
    expect(app.row("/b")).to_contain_text("Pending")

    button(card, "Update Websites").click()
    expect(app.page.get_by_role("menuitem", name="Now")).to_be_disabled()
    may_answer.set()
    expect(card).to_contain_text("2 pages indexed")
    expect(app.row("Beta")).to_contain_text("Indexed")
    expect(app.page.get_by_role("menuitemradio", name="Never")).to_be_focused()
    app.audit()


def test_update_websites_runs_now_repeats_and_retries_only_what_failed(app, api, base, site, add_source):
    api.ended(add_source("/a", "/c")["crawl_id"])
    app.open("sources")
    card = app.card("Handbook")
    menu = button(card, "Update Websites")
    button(card, "Handbook").click()
    field(card, "Show pages").select_option(label="Failed pages")
    expect(card.locator("tbody tr")).to_contain_text(["403"])
    expect(app.row("Alpha")).to_be_hidden()

    site.routes |= {"/a": html("Alpha anew"), "/c": html("Gamma")}
    site.forget()
    app.choose(menu, "Retry Failed")
    expect(card).to_contain_text("2 pages indexed")
    assert site.paths == ["/c"]
    field(card, "Show pages").select_option(label="All pages")
    app.choose(menu, "Now")
    expect(app.row("Alpha anew")).to_be_visible()

    for repeat in ("Daily", "Weekly", "Monthly"):
        app.choose(menu, repeat)
        expect(card).to_contain_text(f"{repeat}, next")
    app.choose(menu, "Never")
    expect(card).not_to_contain_text("next")
    assert api.items(f"{base}/sources")[0]["repeat"] == "never"


def test_a_page_is_read_raw_renamed_and_deleted(app, api, base, add_source):
    api.ended(add_source("/a", "/b", "/c")["crawl_id"])
    app.open("sources")
    button(app.page, "Handbook").click()
    button(app.row("Alpha"), "View raw text").click()
    expect(app.dialog("Raw text")).to_contain_text("# Alpha")
    app.page.keyboard.press("Escape")

    app.choose(button(app.page, "More actions for Alpha"), "Rename")
    field(app.page, "Name").fill("First steps")
    button(app.page, "Save").click()
    expect(app.row("First steps")).to_be_visible()
    for text in ("Beta", "403"):
        app.choose(app.row(text).get_by_role("button", name="More actions"), "Delete")
        button(app.dialog("Delete this page?"), "Delete").click()
        expect(app.row(text)).to_be_hidden()
    app.says("1 page indexed")
    assert [document["title"] for document in api.items(f"{base}/documents")] == ["First steps"]


def test_a_connector_gets_more_links_a_new_name_and_is_deleted(app, api, base, site, add_source):
    source = add_source("/a", "/b")
    api.ended(source["crawl_id"])
    api.delete(f"{base}/sources/{source['id']}/pages", url=f"{site.origin}/b")
    draft = app.new_website()
    draft.urls.fill("half.typed")
    app.page.keyboard.press("Escape")
    button(app.page, "Add Links").click()
    dialog = WebsiteDialog(app, "Add links to Handbook")
    dialog.add(*(site.origin + path for path in ("/a", "/b", "/d")), by="Add page")
    expect(dialog.table.locator(".badge")).to_have_text(["Known", "Removed before", "New"])
    dialog.finish()
    app.says("Added 2 pages. Skipped 1 already in the connector.")
    app.says("3 pages indexed")
    app.choose(button(app.page, "Add connector"), "Website")
    expect(draft.urls).to_have_value("half.typed")
    app.page.keyboard.press("Escape")

    app.choose(button(app.page, "More actions for Handbook"), "Rename")
    field(app.page, "Name").fill("Manual")
    button(app.page, "Save").click()
    app.choose(button(app.page, "More actions for Manual"), "Delete")
    button(app.dialog("Delete this connector?"), "Delete").click()
    app.says("No websites yet")
    assert api.items(f"{base}/documents") == []
