"""Add connector > Website: from typed URLs to the chosen pages."""

import pytest
from commands import path_of
from playwright.sync_api import expect
from websites import Answer, html

from ui.driving import button, field

ROUTES = {
    "/guide/": html(
        "Guide", "/guide/a", "/guide/b", "/guide/secret", "/blog/one", "/blog/two", "/terms.pdf?v=2", "/about"
    ),
    "/guide/a": html("Alpha", "/guide/a/deep"),
    "/guide/a/deep": html("Deep"),
    "/guide/b": html("Beta"),
    "/guide/secret": html("Secret"),
    "/blog/one": html("One"),
    "/blog/two": html("Two"),
    "/about": html("About"),
    "/terms.pdf": Answer(b"%PDF-1.4", type="application/pdf"),
    "/robots.txt": Answer("User-agent: *\nDisallow: /guide/secret", type="text/plain"),
}


@pytest.fixture
def site(website):
    return website(ROUTES)


@pytest.fixture
def dialog(app, base):
    return app.new_website()


@pytest.fixture
def saved_pages(api, base):
    """Each page's path, with its parent's."""

    def read():
        (source,) = api.items(f"{base}/sources")
        pages = api.items(f"{base}/sources/{source['id']}/pages")
        return {path_of(page["url"]): page["parent"] and path_of(page["parent"]) for page in pages}

    return read


def test_urls_are_added_by_button_or_key_and_duplicates_are_counted(app, dialog, site, saved_pages):
    at = site.origin
    dialog.add(f"{at}/blog/one", f"{site.host}/blog/two", by="Add page")
    dialog.add(f"{at}/guide/a", by="Control+Enter")
    dialog.add(f"{at}/about", by="Meta+Enter")
    dialog.shows("One", "Two", "Alpha", "About")

    dialog.add(f"{at}/about#team", "", f"{at}/blog/one", by="Add page")
    app.says("Skipped 2 URLs already in the list.")
    dialog.add(f"{at}/guide/", by="Enter")
    dialog.shows("One", "Two", "Alpha", "Deep", "About", "Guide", "Beta")
    app.audit()

    field(dialog.root, "Name").fill("Handbook")
    dialog.finish()
    expect(app.card("Handbook")).to_contain_text("7 pages indexed")
    assert {path: parent for path, parent in saved_pages().items() if parent} == {
        "/guide/a/deep": "/guide/a",
        "/guide/b": "/guide/",
    }


def test_what_goes_wrong_is_said_and_what_was_typed_stays(app, dialog, site):
    dialog.urls.fill(f"{site.url}\nnot a url\njavascript:alert(1)")
    field(dialog.root, "Name").fill("Handbook")
    button(dialog.root, "Finish").click()
    app.says("What you typed is not in the list yet.")
    dialog.urls.press("Enter")
    app.says("“not a url” is not a web address. “javascript:alert(1)” is not a web address.")
    expect(dialog.urls).to_have_attribute("aria-invalid", "true")

    dialog.urls.fill(f"{site.origin}/about\n{site.origin}/nothing")
    button(dialog.root, "Add page").click()
    expect(dialog.root.get_by_role("alert")).to_contain_text("404")
    expect(dialog.urls).to_have_value(f"{site.origin}/nothing")

    app.page.route("**/sources", lambda route: route.abort(), times=1)
    with app.failing_requests():
        button(dialog.root, "Finish").click()
        app.says("The server cannot be reached")
    app.page.keyboard.press("Escape")
    button(app.page, "Add a website").click()
    expect(field(dialog.root, "Name")).to_have_value("Handbook")
    dialog.shows("About")

    button(dialog.root, "Cancel").click()
    button(app.page, "Add a website").click()
    app.says("No pages yet")


def test_the_gear_sets_how_subpages_are_found(app, api, base, dialog, site):
    button(dialog.root, "Crawling settings").click()
    depth, timeout, tags, robots = (
        field(dialog.root, label) for label in ("Maximum depth", "Timeout", "Click tags", "Respect robots.txt")
    )
    expect(depth).to_have_value("2")
    expect(timeout).to_have_value("20")
    expect(robots).to_be_checked()
    for tag in ("summary", "button.more"):
        tags.fill(tag)
        tags.press("Enter")
    expect(dialog.root.get_by_role("list", name="Chosen click tags")).to_have_text("summarybutton.more")
    app.audit()
    for tag in ("summary", "button.more"):
        button(dialog.root, f"Remove {tag}").click()
    robots.uncheck()
    field(dialog.root, "Leave out").fill("/b")
    timeout.fill("90")
    depth.fill("4")

    dialog.urls.fill(f"{site.origin}/guide/")
    dialog.urls.click()
    dialog.urls.press("Enter")
    expect(depth).to_be_focused()
    depth.fill("1")
    dialog.add(f"{site.origin}/guide/", by="Enter")
    expect(button(dialog.root, f"Subpages of {site.host}/guide/a")).to_be_hidden()
    dialog.shows("Guide", "Alpha", "Secret")

    tags.fill("summary")
    dialog.finish()
    (source,) = api.items(f"{base}/sources")
    wanted = {"depth": 1, "timeout": 90, "click": ["summary"], "respect_robots": False, "filter": [], "exclude": ["/b"]}
    assert (source["name"], source["settings"]["link_detection"]) == (site.host, wanted)


def test_groups_stay_as_they_were_left_and_a_page_can_be_previewed(app, dialog, site):
    dialog.add(f"{site.origin}/guide/", by="Add page")
    dialog.add(f"{site.origin}/guide/")
    dialog.shows("Guide", "Alpha", "Beta")
    dialog.act("Subpages", "/guide/a")
    dialog.add(f"{site.origin}/about")
    dialog.shows("Guide", "Alpha", "Deep", "Beta", "About")

    button(dialog.table, "/guide/a/deep").click()
    expect(app.dialog("Preview")).to_contain_text("All there is to know about Deep.")
    app.audit()
    app.page.keyboard.press("Escape")

    dialog.act("Subpages", "/guide/")
    dialog.add(f"{site.origin}/terms.pdf", by="Enter")
    dialog.shows("Guide", "About", f"{site.host}/terms.pdf")


def test_ticks_choose_what_is_indexed(app, dialog, site, saved_pages):
    dialog.add(f"{site.origin}/guide/", f"{site.origin}/about")
    dialog.tick("/guide/").check()
    expect(dialog.tick("/guide/b")).to_be_checked()
    dialog.tick("/guide/a").uncheck()
    app.says("2 of 5 pages will be indexed")
    dialog.finish()
    assert saved_pages() == {"/guide/": None, "/guide/b": "/guide/"}


def test_rows_are_moved_out_and_deleted(dialog, site, saved_pages):
    dialog.add(f"{site.origin}/guide/")
    dialog.add(*(site.origin + path for path in ("/about", "/blog/one", "/blog/two")), by="Add page")
    dialog.act("Move", "/guide/a")
    dialog.shows("Guide", "Beta", "Alpha", "About", "One", "Two")
    dialog.act("Delete", "/guide/")
    dialog.shows("Alpha", "About", "One", "Two")
    expect(dialog.tick("/guide/a")).to_be_focused()

    dialog.tick("/blog/one").check()
    dialog.tick("/blog/two").check()
    button(dialog.root, "Delete selected rows").click()
    dialog.shows("Alpha", "About")
    dialog.finish()
    assert saved_pages() == {"/guide/a": None, "/guide/a/deep": "/guide/a", "/about": None}


def test_skipped_links_are_picked_by_filters_that_only_add(app, dialog, site, saved_pages):
    dialog.add(f"{site.origin}/guide/")
    dialog.tick("/guide/b").check()
    button(dialog.root, "Skipped links 5").click()
    skipped = app.dialog("Skipped links")
    expect(app.row("/guide/secret")).to_contain_text("Disallowed by robots.txt")
    expect(app.row("/about")).to_contain_text("Outside the start URL")

    app.row("/guide/secret").get_by_role("checkbox").check()
    field(skipped, "Contains").fill("/blog/")
    button(skipped, "Apply filters").click()
    app.says("3 of 5 links selected")
    field(skipped, "Contains").fill("")
    field(skipped, "Ends with").fill(".PDF")
    button(skipped, "Apply filters").click()
    app.says("4 of 5 links selected")
    app.audit()
    app.row("/terms.pdf").get_by_role("checkbox").uncheck()
    button(skipped, "Add").click()

    expect(button(dialog.root, "Skipped links 2")).to_be_visible()
    dialog.finish()
    assert set(saved_pages()) == {"/guide/b", "/guide/secret", "/blog/one", "/blog/two"}


def test_when_time_runs_out_the_rest_is_listed_as_skipped(app, dialog, website):
    site = website({"/": Answer(html("Slow"), wait=30)})
    button(dialog.root, "Crawling settings").click()
    field(dialog.root, "Timeout").fill("0.2")
    dialog.urls.fill(site.url)
    dialog.urls.press("Enter")
    app.says("The pages found so far are listed")
    dialog.urls.click()
    button(dialog.root, "Skipped links 1").click()
    expect(app.row(site.host)).to_contain_text("Time ran out")


def test_another_sites_page_gets_no_cookies_even_when_moved_out(app, dialog, website):
    stranger = website({"/page": html("Stranger")})
    own = website({"/": html("Home", f"{stranger.origin}/page")})
    button(dialog.root, "Settings").click()
    field(app.page, "Cookies").fill("session=1")
    button(app.page, "Save").click()
    dialog.add(own.url)
    button(dialog.root, "Skipped links 1").click()
    field(app.page, "Select all links").check()
    button(app.page, "Add").click()
    dialog.act("Move", "/page")
    dialog.finish()
    app.says("2 pages indexed")
    assert own.request_for("/").headers["cookie"] == "session=1"
    assert "cookie" not in stranger.request_for("/page").headers


def test_a_long_table_draws_only_the_rows_in_view(app, dialog, site):
    children = [{"url": f"{site.url}{n}", "title": f"Page {n}", "children": []} for n in range(1, 5_000)]
    found = {"pages": [{"url": site.url, "title": "Home", "children": children}], "skipped": [], "timed_out": False}
    app.page.route("**/discover", lambda route: route.fulfill(json=found))
    dialog.add(site.url)
    dialog.tick("/").check()
    app.says("5,000 of 5,000 pages")
    dialog.table.hover(position={"x": 200, "y": 60})
    app.page.mouse.wheel(0, 1_000_000)
    expect(dialog.tick("/4999")).to_be_in_viewport()
    expect(dialog.tick("/4999")).to_be_checked()
    assert dialog.table.get_by_role("row").count() < 60
