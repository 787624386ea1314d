"""Documents, changes, search and crawls."""

import threading

from playwright.sync_api import expect
from websites import Answer, html, tree

from ui.driving import button, field

MARKUP = "<img src=x onerror=alert(1)>"


def test_documents_come_a_part_at_a_time_and_can_be_filtered(app, api, base, website):
    api.imported(base, website(tree(105)).url)
    app.open("documents")
    rows = app.page.locator("tbody tr")
    expect(rows).to_have_count(100)
    button(app.page, "Show more").click()
    expect(rows).to_have_count(105)
    field(app.page, "Filter by title or URL").fill("page 104")
    expect(rows).to_contain_text(["Page 104"])
    expect(rows).to_have_count(1)
    app.audit()
    app.choose(button(app.page, "More actions for Page 104"), "Delete")
    button(app.dialog("Delete this page?"), "Delete").click()
    app.says("No documents to show")
    assert api.get(base)["documents"] == 104


def test_changes_are_diffs_with_the_changed_words_marked(app, api, base, website):
    site = website({"/": html("Plans", "/old", text="Plans renew every 30 days."), "/old": html("Old")})
    api.imported(base, site.url)
    site.routes |= {"/": html("Plans", "/old", text="Plans renew every 28 days."), "/old": 404}
    api.imported(base, site.url)
    app.open("changes")
    expect(app.page.locator(".changes .badge")).to_have_text(["Gone", "Changed", "Added", "Added"])
    app.page.locator("summary", has_text="Changed").click()
    expect(app.page.locator("del")).to_have_text("Plans renew every 30 days.")
    expect(app.page.locator("ins mark")).to_have_text("28")
    app.audit()


def test_search_marks_the_hits_and_links_to_their_section(app, api, base, website):
    main = '<h1>Billing</h1><p>About money.</p><h2 id="back">Refunds</h2><p>We refund within a week.</p>'
    site = website({"/": html("Billing", "/other", main=main), "/other": html("Other")})
    api.imported(base, site.url)
    app.open("sources")
    box = field(app.page, "Search this knowledge base")
    box.fill("can I get a refund?")
    box.press("Enter")
    expect(app.card("Billing").first.locator("mark").last).to_have_text("refund")
    expect(app.page.get_by_role("link", name="Billing").first).to_have_attribute("target", "_blank")
    expect(box).to_have_value("can I get a refund?")
    app.audit()
    box.fill('zebra" <b>')
    box.press("Enter")
    app.says("Nothing found")


def test_a_crawls_page_shows_what_was_left_out_and_retries_deliveries(app, api, base, website):
    robots = Answer("User-agent: *\nDisallow: /private", type="text/plain")
    site = website({"/": html("Home", "/private", "/missing"), "/robots.txt": robots})
    receiver = website({"/hook": 500})
    api.imported(base, site.url, webhook={"url": f"{receiver.origin}/hook"})
    app.page.goto("/app/crawls")
    expect(app.row(site.host)).to_contain_text("1 kept, 1 failed")
    app.audit()
    app.page.get_by_role("link", name=site.host).click()
    expect(app.row("/private")).to_contain_text("Disallowed by robots.txt")
    expect(app.row("/missing")).to_contain_text("404")
    expect(app.row("Webhook")).to_contain_text("500")
    app.audit()

    with app.page.expect_response("**/deliveries/retry") as retried:
        button(app.page, "Retry deliveries").click()
    assert retried.value.json() == {"retried": 1}
    receiver.routes["/hook"] = 200
    api.post(retried.value.url.removeprefix(api.url))  # Rather than wait for its next try.
    expect(app.row("Webhook")).to_contain_text("Delivered")
    expect(button(app.page, "Retry deliveries")).to_be_hidden()


def test_a_crawl_that_was_started_through_the_api_can_be_stopped(app, api, website):
    may_answer = threading.Event()
    site = website({"/": lambda _: may_answer.wait(120) and html("Home")})
    app.page.goto(f"/app/crawls/{api.background(site.url)}")
    button(app.page, "Stop crawl").click()
    expect(app.page.get_by_role("heading", level=1)).to_contain_text("Cancelled")
    may_answer.set()


def test_what_a_site_says_stays_text_on_every_page(app, base, website):
    script = "<script>document.title = 'ran'</script>"
    site = website({"/": html(MARKUP, "javascript:alert(1)", "/%3Cb%3Ebold", head=script)})
    page, dialog = app.page, app.new_website()
    dialog.add(site.url)
    dialog.shows(MARKUP)
    button(dialog.table, site.host).click()
    expect(app.dialog(f"Preview: {MARKUP}")).to_contain_text("onerror=alert(1)")
    page.keyboard.press("Escape")
    button(dialog.root, "Skipped links 1").click()
    app.says("/<b>bold")
    page.keyboard.press("Escape")
    field(dialog.root, "Name").fill(MARKUP)
    dialog.finish()
    app.says("1 page indexed")

    for tab in ("sources", "documents", "changes", "search?q=onerror"):
        app.open(tab)
        expect(page.locator("main .name").first).to_have_text(MARKUP)
        expect(page.locator("main img, main script, iframe, a[href^=javascript]")).to_have_count(0)
    assert {seen.headers["user-agent"].partition("/")[0] for seen in site.seen} == {"Sitewell"}
