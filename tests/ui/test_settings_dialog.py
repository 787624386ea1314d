"""A connector's advanced settings."""

from playwright.sync_api import expect
from websites import html

from ui.driving import button, field

PARTS = '<p class="lead intro">The lead.</p><p id="advert">An advert.</p><h2>A heading</h2><p>The rest.</p>'


def add_filter(group, kind, text):
    field(group, "Filter by").select_option(label=kind)
    field(group, "New filter").fill(text)
    button(group, "Add filter").click()


def secrets_of(settings):
    return {kind: names for kind, names in settings["secrets"].items() if names}


def test_filters_start_from_defaults_and_can_be_tried_on_a_page(app, base, website):
    dialog = app.new_website()
    dialog.add(website({"/": html("Home", main=PARTS)}).url, by="Add page")
    button(dialog.root, "Settings").click()
    settings = app.dialog("Advanced settings")
    include, exclude = (settings.get_by_role("group", name=name, exact=True) for name in ("Include", "Exclude"))
    expect(include.get_by_role("listitem").first).to_have_text("main")
    expect(exclude.get_by_role("listitem")).to_contain_text(["nav", "footer", "script", "style"])

    add_filter(exclude, "ID", "advert")
    add_filter(exclude, "Class", "lead intro")
    add_filter(exclude, "Tag", "h2")
    add_filter(include, "CSS selector", "main > p")
    expect(exclude.get_by_role("listitem")).to_contain_text(["#advert", ".lead.intro", "h2"])
    expect(include.get_by_role("listitem")).to_have_text(["main > p"])  # The presets would keep everything.
    app.audit()
    add_filter(include, "CSS selector", "p[")
    expect(include.locator("input:invalid")).to_be_focused()
    field(include, "New filter").fill("")

    button(settings, "Preview text").click()
    expect(app.page.get_by_role("region", name="Extracted text")).to_have_text("The rest.")


def test_every_setting_is_saved_and_secrets_are_kept_unseen(app, api, base, website):
    dialog, site = app.new_website(), website({"/": html("Home")})
    dialog.add(site.url, by="Add page")
    button(dialog.root, "Settings").click()
    form = app.dialog("Advanced settings")
    expect(field(form, "Skip 404")).to_be_checked()
    expect(field(form, "Search for iframes")).not_to_be_checked()
    expect(field(form, "Page load timeout")).to_have_value("30000")
    expect(field(form, "Script timeout")).to_have_value("30000")
    field(form, "Cookies").fill("no pair")
    button(form, "Save").click()
    expect(form.locator("textarea:invalid")).to_be_focused()
    field(form, "Cookies").fill("a=1; b=2\nc=3")
    button(form, "Save").click()
    dialog.finish()
    app.says("1 page indexed")
    assert site.request_for("/").headers["cookie"] == "a=1; b=2; c=3"

    button(app.card(site.host), "Settings").click()
    expect(form).to_contain_text("Remove the saved cookies: a, b, c")
    expect(field(form, "Cookies")).to_have_value("")
    typed = {"Token name": "auth", "Token value": "t0ken", "Explicit sleep": "1.5", "Implicit timeout": "4"}
    for label, text in (typed | {"Page load timeout": "5000", "Script timeout": "6000", "Maximum depth": "3"}).items():
        field(form, label).fill(text)
    for label in ("Always use the browser", "Search for iframes", "Skip 404"):
        field(form, label).click()
    field(form, "Scrolling strategy").select_option(label="Step")
    button(form, "Save").click()
    expect(form).to_be_hidden()
    saved = api.items(f"{base}/sources")[0]["settings"]
    wanted = {"render_js": True, "iframes": True, "skip_404": False, "scroll": "step", "sleep": 1.5}
    wanted |= {"implicit_timeout": 4, "page_load_timeout": 5000, "script_timeout": 6000}
    assert secrets_of(saved) == {"cookies": ["a", "b", "c"], "tokens": ["auth"]}
    assert {name: saved[name] for name in wanted} == wanted
    assert saved["link_detection"]["depth"] == 3

    button(app.card(site.host), "Settings").click()
    form.get_by_label("Remove the saved cookies").check()
    button(form, "Save").click()
    expect(form).to_be_hidden()
    assert secrets_of(api.items(f"{base}/sources")[0]["settings"]) == {"tokens": ["auth"]}
