"""Signing in, the list of knowledge bases, and what every page shares."""

import ssl
import zipfile

import pytest
import trustme
from playwright.sync_api import expect
from servers import KEY, Api
from stepping import DAY
from websites import Answer, html

from ui.driving import button, field


def test_signing_in_leads_on_to_the_page_asked_for_and_signing_out_ends_it(visitor, api, base):
    page = visitor.page
    visitor.open("documents")
    with visitor.failing_requests():
        field(page, "API key").fill("a wrong key")
        button(page, "Sign in").click()
        visitor.says("This API key is not known")
    expect(field(page, "API key")).to_have_value("a wrong key")
    visitor.audit()

    field(page, "API key").fill(f" {api.key} ")
    page.keyboard.press("Enter")
    visitor.says("No documents to show")
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    assert api.key not in cookie["value"]

    button(page, "Sign out").click()
    visitor.says("Sign in to Sitewell")
    assert page.context.cookies() == []
    page.context.add_cookies([cookie])
    assert page.request.get(base).status == 401


def test_a_key_is_made_shown_once_and_deleted(app, api, base):
    page = app.page
    page.goto("/")
    page.get_by_role("link", name="Keys").click()
    button(page, "New key").click()
    field(page, "Name").fill("Help <b>bot</b>")
    field(page, "Knowledge bases").fill(" Docs, ")
    field(page, "Expires").fill("2999-01-31")
    app.audit()
    button(page, "Create").click()
    made = Api(api.url, field(page, "API key").input_value())
    app.audit()
    button(page, "Done").click()
    expect(app.row("Help <b>bot</b>")).to_contain_text("Read-onlydocs")
    app.audit()
    assert made.get(base)["slug"] == "docs"
    made.refusal("DELETE", base, status=403)

    button(page, "Delete Help <b>bot</b>").click()
    button(app.dialog("Delete this key?"), "Delete").click()
    app.says("The key was deleted")
    made.refusal("GET", base, status=401)


def test_the_cookie_alone_changes_nothing(app, api, base):
    request, from_elsewhere = app.page.request, {"X-Requested-With": "x", "Sec-Fetch-Site": "cross-site"}
    for headers in ({}, from_elsewhere):
        assert request.delete(base, headers=headers).status == 403
        assert request.delete("/app/session", headers=headers).status == 403
        assert request.post("/app/session", data={"key": api.key}, headers=headers).status == 403
    assert request.get(base).ok


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_behind_a_proxy_that_ends_tls_the_cookie_is_secure_and_lasts_thirty_days(visit, stepped, website):
    def passed_on(request):
        headers = dict(request.headers) | {"Authorization": None}
        reply = server.api.send(request.command, request.path, data=request.body, headers=headers)
        kept = {name: reply.headers[name] for name in ("Set-Cookie", "Content-Type") if name in reply.headers}
        server.api.session.cookies.clear()
        return Answer(reply.content, reply.status_code, kept)

    server, tls = stepped(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    base = server.api.knowledge_base()
    app = visit(website({"*": passed_on}, tls=tls, etags=False).origin, ignore_https_errors=True)
    app.open("changes")
    field(app.page, "API key").fill(KEY)
    app.page.keyboard.press("Enter")
    app.says("No changes yet")
    (cookie,) = app.page.context.cookies()
    assert cookie["secure"]
    assert cookie["expires"] - app.page.evaluate("Date.now() / 1000") == pytest.approx(30 * DAY, abs=600)

    server.now += 30 * DAY - 1
    assert app.page.request.get(base).ok
    server.now += 1
    with app.failing_requests():
        app.choose(button(app.page, "Knowledge base actions"), "Export as Markdown")
        app.says("You are no longer signed in")
    app.page.reload()
    app.says("Sign in to Sitewell")


def test_a_deletion_reaches_only_what_was_confirmed(app, api, base, new_tenant, website):
    page, held, stranger = app.page, [], new_tenant()
    api.imported(base, website({"/": html("Home", "/a", "/b"), "/a": html("Alpha"), "/b": html("Beta")}).url)
    app.open("documents")
    dialog = app.dialog("Delete this page?")
    page.route("**/documents/*", lambda route: held.append(route))
    for title in ("Alpha", "Beta"):
        app.choose(button(page, f"More actions for {title}"), "Delete")
        with page.expect_request("**/documents/*"):
            button(dialog, "Delete").click()
        button(dialog, "Cancel").click()
    app.choose(button(page, "More actions for Home"), "Delete")
    for route in held:
        route.continue_()
    expect(page.locator("main tbody tr")).to_have_count(1)
    button(dialog, "Cancel").click()  # The earlier ones have not closed it.
    assert list(api.documents(base)) == ["/"]

    stranger.knowledge_base("docs")
    app.sign_in(stranger.key)  # As another tab would.
    app.choose(button(page, "Knowledge base actions"), "Delete")
    with app.failing_requests():
        button(app.dialog("Delete this knowledge base?"), "Delete").click()
        app.says("but you are now signed in as")
    assert stranger.get(base)["slug"] == api.get(base)["slug"] == "docs"


def test_pages_have_a_strict_policy_and_stay_out_of_openapi(api):
    policy = api.send("GET", "/").headers["Content-Security-Policy"]
    assert "default-src 'none'; script-src 'self'; style-src 'self'" in policy
    assert "unsafe" not in policy
    assert not [path for path in api.get("/openapi.json")["paths"] if path == "/" or path.startswith("/app")]


def test_a_knowledge_base_is_made_renamed_exported_and_deleted(app, api, website):
    page = app.page
    page.goto("/")
    app.says("No knowledge bases yet")
    button(page, "New knowledge base").click()
    field(page, "Name").fill("Help & <b>more</b>")
    app.audit()
    button(page, "Create").click()
    app.says("Nothing here yet")
    expect(page.get_by_role("heading", level=1)).to_have_text("Help & <b>more</b>")

    menu = button(page, "Knowledge base actions")
    app.choose(menu, "Rename")
    field(page, "Name").fill("Help")
    button(page, "Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Help")
    api.imported("/knowledge_base/help-b-more-b", website({"/": html("Home")}).url)
    with page.expect_download() as download:
        app.choose(menu, "Export as Markdown")
    assert "index.md" in zipfile.ZipFile(download.value.path()).namelist()

    page.get_by_role("link", name="Knowledge bases").click()
    app.says("1 document")
    app.audit()
    page.get_by_role("link", name="Help").click()
    app.says("Synced, but not kept fresh")
    app.choose(menu, "Delete")
    button(app.dialog("Delete this knowledge base?"), "Delete").click()
    app.says("No knowledge bases yet")


def test_another_tenants_knowledge_base_is_not_found(app, new_tenant):
    new_tenant().knowledge_base("docs")
    with app.failing_requests():
        assert app.page.goto("/app/kb/docs/sources").status == 404
        app.audit()


def test_a_list_shows_that_it_is_loading_and_offers_to_try_again(app, base):
    page, held = app.page, []
    page.route(f"**{base}/documents?*", lambda route: held.append(route), times=1)
    with app.failing_requests():
        app.open("documents")
        expect(page.get_by_role("status", name="Loading")).to_be_visible()
        while not held:
            page.wait_for_timeout(20)
        held[0].abort()
        app.says("The server cannot be reached")
        app.audit()
    button(page, "Try again").click()
    app.says("No documents to show")


def test_menus_and_dialogs_work_by_keyboard(app, base):
    page = app.page
    app.open("sources")
    menu = button(page, "Knowledge base actions")
    menu.press("Enter")
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("menuitem", name="Delete")).to_be_focused()
    page.keyboard.press("Escape")
    expect(menu).to_be_focused()
    for key in ("Enter", "Enter"):
        page.keyboard.press(key)
    expect(field(page, "Name")).to_be_focused()
    page.keyboard.press("Escape")
    expect(menu).to_be_focused()
