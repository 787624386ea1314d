"""Import from web, and the list of schedules. The browser's zone is 5:45 ahead of UTC."""

import pytest
from playwright.sync_api import expect
from stepping import HOUR
from websites import html

from ui.driving import button, field

SCHEDULES = "/knowledge_base/crawl-schedules"


@pytest.fixture
def site(website):
    return website({"/": html("Home", "/a"), "/a": html("Alpha")})


def opened(app, now=None, tab="documents"):
    if now:
        app.page.clock.set_fixed_time(now)
    app.open(tab)
    button(app.page, "Import from web").click()
    return app.dialog("Import from web")


def test_bad_urls_are_marked_and_good_ones_are_imported_at_once(app, api, base, site):
    form = opened(app)
    typed = (site.url, "not a url", "ftp://example.com", "word", "")
    for number, text in enumerate(typed, 1):
        if number > 1:
            button(form, "Add URL").click()
        field(form, f"Start URL {number}").fill(text)
    expect(button(form, "Add URL")).to_be_disabled()
    button(form, "Run Crawl").click()
    marked = form.locator("[aria-invalid=true]")
    assert marked.evaluate_all("(fields) => fields.map((each) => each.value)") == list(typed[1:4])
    expect(marked.first).to_have_css("border-color", "rgb(179, 38, 30)")
    app.audit()

    for _ in range(4):
        button(form, "Remove this URL").last.click()
    with app.failing_requests():
        app.page.route("**/imports", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"), times=1)
        button(form, "Run Crawl").click()
        app.says("The server answered with an error (502)")
    button(form, "Run Crawl").click()
    expect(app.page.get_by_role("heading", name="Completed")).to_be_visible()
    app.says("Kept2")
    app.says("Up to 10 pages")
    expect(app.row("/a")).to_contain_text("Added")

    app.open("sources")
    card = app.card(site.host)
    expect(card).to_contain_text("Does not repeat")
    button(card, "Edit").click()
    form = app.dialog("Edit import")
    form.get_by_text("What of a page").click()
    field(form.get_by_role("group", name="Include", exact=True), "New filter").fill("h1")
    button(form, "Preview text").click()
    expect(app.page.get_by_role("region", name="Extracted text")).to_have_text("# Home")
    app.page.keyboard.press("Escape")
    field(form, "Schedule recurring import").check()
    button(form, "Save").click()
    expect(card).to_contain_text("Next run")
    assert [each["payload"]["settings"]["include_selectors"] for each in api.items(SCHEDULES)] == [["h1"]]


def test_a_schedule_starts_from_the_defaults_and_the_browsers_offset(app, api, base, site):
    form = opened(app, "2091-01-30T08:00+05:45")
    field(form, "Start URL 1").fill(site.url)
    expect(field(form, "Start date")).to_be_hidden()
    field(form, "Schedule recurring import").check()
    expect(field(form, "Repeat").get_by_role("option")).to_have_text(
        ["Every hour", "Every day", "Every weekday", "Every week", "Every month"]
    )
    button(form, "Create schedule").click()
    expect(app.card(site.host)).to_contain_text("Every weekday at 09:00 (UTC+05:45)")

    (schedule,) = api.items(SCHEDULES)
    assert schedule["nextRunAt"] == "2091-01-30T09:00:00+05:45"
    wanted = {"useSitemap": False, "documentParser": False, "extractImages": False, "respectRobotsTxt": True}
    wanted |= {"timeout": 30, "maxRetry": 3, "maxDepth": 3, "maxPages": 10}
    assert wanted.items() <= schedule["payload"].items()
    assert site.seen == []


def test_times_that_have_passed_are_not_offered(app, base):
    form = opened(app, "2091-01-30T14:10+05:45")
    field(form, "Schedule recurring import").check()
    date, time = field(form, "Start date"), field(form, "Time")
    expect(time).to_have_value("14:30")
    expect(time.get_by_role("option").first).to_have_text("14:30")
    date.fill("2091-01-31")
    expect(time).to_have_value("09:00")
    expect(time.get_by_role("option")).to_have_count(48)
    date.fill("2091-01-29")
    button(form, "Create schedule").click()
    expect(form.locator("[type=date]:invalid")).to_be_focused()

    date.fill("2091-01-30")
    button(form, "Select timezone").click()
    field(form, "Timezone").select_option(label="America/New York")
    expect(time.get_by_role("option").first).to_have_text("03:30")
    app.page.clock.set_fixed_time("2091-01-30T23:45-05:00")
    time.focus()
    expect(date).to_have_value("2091-01-31")

    app.page.clock.set_fixed_time("2091-01-30T10:00Z")  # A Tuesday.
    date.fill("2091-01-30")
    time.select_option("12:00")
    field(form, "Repeat").select_option(label="Every week")
    for zone, first_run in [
        ("Asia/Kolkata", "6 February"),
        ("Pacific/Kiritimati", "6 February"),
        ("UTC", "30 January"),
    ]:
        field(form, "Timezone").select_option(label=zone)
        app.says(f"Every Tuesday at 12:00 ({zone}). First run on Tuesday, {first_run} 2091.")
    field(form, "Timezone").select_option(label="Europe/Kyiv")


def test_advanced_settings_and_a_named_zone_are_saved(app, api, base, site):
    form = opened(app)
    field(form, "Start URL 1").fill(site.url)
    field(form, "Schedule recurring import").check()
    field(form, "Start date").fill("2091-01-31")
    field(form, "Time").select_option("18:30")
    field(form, "Repeat").select_option(label="Every month")
    button(form, "Select timezone").click()
    field(form, "Timezone").select_option(label="Europe/Paris")
    app.says("Every month on day 31 at 18:30 (Europe/Paris), except in shorter months")

    form.get_by_text("Advanced settings").click()
    for label in (
        "Use sitemap",
        "Document parser",
        "Extract images",
        "Respect robots.txt",
        "Limit depth",
        "Limit pages",
    ):
        field(form, label).click()
    field(form, "Max retry").fill("0")
    app.audit()
    field(form, "Timeout").fill("601")
    form.get_by_text("Advanced settings").click()
    button(form, "Create schedule").click()
    expect(field(form, "Timeout")).to_be_focused()
    field(form, "Timeout").fill("600")
    button(form, "Create schedule").click()
    expect(app.card(site.host)).to_contain_text("No page limit")

    (schedule,) = api.items(SCHEDULES)
    assert (schedule["nextRunAt"], schedule["config"]["timezone"]) == ("2091-01-31T18:30:00+01:00", "Europe/Paris")
    wanted = {"useSitemap": True, "documentParser": True, "extractImages": True, "respectRobotsTxt": False}
    wanted |= {"timeout": 600, "maxRetry": 0, "maxDepth": None, "maxPages": None}
    assert wanted.items() <= schedule["payload"].items()


def test_a_schedule_is_paused_edited_and_deleted(app, api, base, site):
    config = {"startDate": "2091-01-03", "time": "07:10", "repeat": "week", "timezone": "Europe/Paris"}
    api.post(SCHEDULES, {"knowledgeBase": "docs", "config": config, "payload": {"urls": [site.url], "prune": True}})
    app.page.clock.set_fixed_time("2091-01-18T12:00Z")
    app.open("schedules")
    card = app.card(site.host)
    expect(card).to_contain_text("Next run 3 Jan, 11:55 UTC+5:45")
    button(card, "Pause").click()
    expect(card).to_contain_text("Paused")
    expect(card).not_to_contain_text("Next run")
    button(card, "Resume").click()
    expect(card).to_contain_text("Active")

    button(card, "Edit").click()
    form = app.dialog("Edit schedule")
    expect(field(form, "Start date")).to_have_value("2091-01-24")
    expect(field(form, "Time")).to_have_value("07:10")
    button(form, "Select timezone").click()
    field(form, "Timezone").select_option(label="UTC-03:30")
    button(form, "Save").click()
    expect(card).to_contain_text("Every Wednesday at 07:10 (UTC-03:30)")
    assert api.items(SCHEDULES)[0]["payload"]["prune"]

    button(card, "Delete").click()
    button(app.dialog("Delete this schedule?"), "Delete").click()
    app.says("No schedules yet")
    assert api.items(SCHEDULES) == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_edit_sends_only_what_was_changed_and_keeps_a_draft(visit, stepped, site):
    server = stepped(at="2031-01-15T08:00Z")
    api, app = server.api, visit(server.api.url)
    api.knowledge_base()
    payload = {"urls": [site.url], "filter": ["/a"], "settings": {"cookies": "a=1", "render_js": False}}
    config = {"startDate": "2031-01-15", "repeat": "month"}
    made = api.post(SCHEDULES, {"knowledgeBase": "docs", "config": config, "payload": payload})
    server.now += 2 * HOUR
    app.sign_in(api.key)
    draft = opened(app, "2031-01-15T10:00Z", "schedules")
    field(draft, "Start URL 1").fill(f"{site.url}draft")
    app.page.keyboard.press("Escape")

    def saved():
        with app.page.expect_request(f"**{SCHEDULES}/{made['id']}") as sent:
            button(form, "Save").click()
        expect(form).to_be_hidden()
        return sent.value.post_data_json, api.items(SCHEDULES)[0]["nextRunAt"][:16]

    button(app.page, "Edit").click()
    form = app.dialog("Edit schedule")
    expect(field(form, "Start date")).to_have_value("2031-02-15")
    field(form, "Repeat").select_option(label="Every day")
    app.says("Next run on Thursday, 16 January 2031")
    assert saved() == ({"config": {"repeat": "day"}}, "2031-01-16T09:00")

    button(app.page, "Edit").click()
    field(form, "Time").select_option("15:00")
    form.get_by_text("Which pages").click()
    field(form, "Stay in this folder").check()
    form.get_by_text("Sign in to the site").click()
    field(form, "Headers").fill("X-Team: docs\n")
    cookies = "127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t1\r\n".encode("utf-16")
    field(form, "Cookie file").set_input_files({"name": "cookies.txt", "mimeType": "text/plain", "buffer": cookies})
    form.get_by_label("Remove the saved cookies").check()
    settings = {"cookies": "", "headers": ["X-Team: docs"], "cookie_file": cookies.decode("utf-16")}
    edits = {"config": {"time": "15:00"}, "payload": {"samePath": True, "settings": settings}}
    assert saved() == (edits, "2031-01-15T15:00")
    button(app.page, "Import from web").click()
    expect(field(draft, "Start URL 1")).to_have_value(f"{site.url}draft")
    expect(field(draft, "Schedule recurring import")).not_to_be_checked()


def test_past_runs_say_in_plain_words_why_they_were_skipped(app, api, base, site):
    schedule = api.post(SCHEDULES, {"knowledgeBase": "docs", "isActive": False, "payload": {"urls": [site.url]}})
    reasons = (None, "feature_flag_off", "concurrency_cap", "already_running", "dispatch_error: disk full")
    runs = [{"at": "2091-01-03T09:00:00Z", "crawlId": None if why else "c1", "skipped": why} for why in reasons]
    listed = {
        "items": [schedule | {"runs": runs, "outcomes": {"c1": {"status": "failed", "error": "no way"}}}],
        "next": None,
    }
    app.page.route(f"**{SCHEDULES}?*", lambda route: route.fulfill(json=listed))
    app.open("schedules")
    app.page.get_by_text("Past runs (5)").click()
    expect(app.card(site.host).get_by_role("listitem")).to_contain_text(
        ["could not be started: disk full", "had not finished", "as many scheduled", "switched off", "FailedNo way."]
    )
    expect(app.page.get_by_role("link", name="View crawl")).to_have_attribute("href", "/app/kb/docs/crawls/c1")
    app.audit()
