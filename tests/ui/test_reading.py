"""Documents, changes, search and crawls."""

import threading

from commands import wait_until
from playwright.sync_api import expect
from websites import Answer, html, redirect, tree

from ui.driving import button, field

MARKUP = "<img src=x onerror=alert(1)>"


def test_documents_come_a_part_at_a_time_and_can_be_filtered(app, api, base, website):
    api.imported(base, website(tree(105)).url)
    app.open("documents")
    rows = app.page.locator("main tbody tr")
    expect(rows).to_have_count(100)
    button(app.page, "Show more").click()
    expect(rows).to_have_count(105)
    field(app.page, "Filter by title or URL").fill("page 104")
    expect(rows).to_have_count(1)
    app.page.get_by_role("link", name="Page 104").click()
    expect(app.page.get_by_role("article").get_by_role("paragraph")).to_have_text(
        "All there is to know about Page 104."
    )
    app.audit()
    app.page.go_back()
    expect(field(app.page, "Filter by title or URL")).to_have_value("page 104")
    expect(rows).to_contain_text(["Page 104"])
    expect(rows).to_have_count(1)
    app.audit()
    app.choose(button(app.page, "More actions for Page 104"), "Delete")
    button(app.dialog("Delete this page?"), "Delete").click()
    app.says("No documents to show")
    assert api.get(base)["documents"] == 104


def test_changes_are_diffs_with_the_changed_words_marked(app, api, base, website):
    def plans(days, unit):
        return html("Plans", "/old", "/there", "/away", text=f"Plans renew every {days} days and cost 5 {unit}.")

    site = website({"/": plans(30, "euros"), "/old": html("Old"), "/there": html("Mover"), "/away": html("Away")})
    api.imported(base, site.url)
    api.patch(f"{base}/documents/{api.documents(base)['/']['id']}", {"title": "Prices"})
    site.routes |= {"/away": 404, "/there": redirect("/here"), "/here": html("Mover")}
    api.imported(base, site.url)
    site.routes |= {"/": plans(28, "pounds"), "/old": 404, "/away": html("Away", text="It is back.")}
    api.imported(base, site.url)
    app.open("changes")

    def opened(kind):
        row = app.page.locator(".changes details", has=app.page.get_by_text(kind, exact=True)).first
        row.locator("summary").click()
        return row

    changed = opened("Changed")
    expect(changed.locator("summary")).to_contain_text(f"Prices{site.host}+1−1")
    expect(changed.locator("del")).to_have_text("Plans renew every 30 days and cost 5 euros.")
    expect(changed.locator("ins mark")).to_have_text(["28", "pounds"])
    expect(changed.get_by_role("link", name="Open the page")).to_have_attribute("href", site.url)
    expect(opened("Moved")).to_contain_text(f"It moved here from {site.host}/there")
    expect(opened("Returned").locator("ins")).to_have_text("It is back.")
    expect(opened("Gone")).to_contain_text("The site no longer gives it")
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
    app.page.get_by_text("Whole passage").first.click()
    app.says("## Refunds")
    app.audit()
    reply = api.get(f"{base}/search", q="refund") | {"weak": True, "complete": False, "unembedded": 1_200}
    app.page.route("**/search?*mode=words&*", lambda route: route.fulfill(json=reply), times=1)
    field(app.page, "Search by").select_option(label="Words")
    app.says("None of these is likely to answer")
    app.says("1,200 passages are still being read for meaning")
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
    expect(app.row(site.host)).to_contain_text("Not delivered")
    app.audit()
    app.page.get_by_role("link", name=site.host).click()
    expect(app.row("/private")).to_contain_text("Disallowed by robots.txt")
    expect(app.row("/missing")).to_contain_text("404")
    expect(app.row("Webhook")).to_contain_text("500")
    app.audit()
    field(app.page, "Reason").select_option(label="On another site")
    app.says("No skipped URL to show")

    with app.page.expect_response("**/deliveries/retry") as retried:
        button(app.page, "Retry deliveries").click()
    assert retried.value.json() == {"retried": 1}
    receiver.routes["/hook"] = 200
    api.post(retried.value.url.removeprefix(api.url))  # Rather than wait for its next try.
    expect(app.row("Webhook")).to_contain_text("Delivered")
    expect(button(app.page, "Retry deliveries")).to_be_hidden()
    expect(app.page.get_by_role("heading", name="Completed")).to_be_visible()


def test_a_webhook_is_tested_saved_seen_failing_and_removed(app, api, base, website):
    page, site = app.page, website({"/": html("Home"), "/hook": 200})
    app.open("delivery")
    app.choose(button(page, "Add destination"), "Webhook")
    form = app.dialog("Webhook")
    for path, outcome in [("wrong", "HTTP 404"), ("hook", "accepted a signed test message")]:
        field(form, "URL").fill(site.url + path)
        button(form, "Test").click()
        expect(form.get_by_role("status")).to_contain_text(outcome)
    app.audit()
    field(form, "URL").press("Enter")
    expect(app.card("Webhook")).to_contain_text("No failures")

    site.routes["/hook"] = 500
    api.imported(base, site.url)
    wait_until(lambda: api.items(f"{base}/destinations")[0]["status"] == "failing")
    page.reload()
    expect(app.card("Webhook")).to_contain_text("HTTP 500")
    button(page, "Remove").click()
    button(app.dialog("Remove this destination?"), "Remove").click()
    app.says("No destinations yet")

    bucket = {"bucket": "pages", "endpoint": site.url, "access_key_id": "id", "secret_access_key": "secret"}
    api.patch(base, {"data_connectors": {"s3": bucket}})
    page.reload()
    button(page, "Edit").click()
    field(page, "Prefix").fill("docs/")
    with page.expect_request(f"**{base}") as sent:
        button(page, "Save").click()
    app.says("s3://pages/docs/")
    assert sent.value.post_data_json == {"data_connectors": {"s3": {"prefix": "docs/"}}}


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
