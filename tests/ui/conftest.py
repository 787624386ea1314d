import pytest
from commands import ROOT, missing
from playwright.sync_api import expect, sync_playwright

from ui.driving import PATIENCE_MS, App, launch

AXE = ROOT / "node_modules/axe-core/axe.min.js"


@pytest.fixture(params=["sqlite"])
def server(request, running_servers):
    """The web app sees only the API, whose own tests run on both databases."""
    return running_servers(request)


@pytest.fixture(scope="package")
def browser(chromium):
    """Not for the whole session: Playwright's event loop would be in the way of tests that run their own."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield launch(playwright, chromium)


@pytest.fixture(scope="package")
def axe():
    if not AXE.exists():
        missing("axe-core is not installed; run npm ci")
    return AXE.read_text("utf-8")


@pytest.fixture
def visitor(browser, axe, api):
    """Not signed in. Any error in the console that the test did not expect fails it."""
    with browser.new_context(base_url=api.url, timezone_id="Asia/Kathmandu", reduced_motion="reduce") as context:
        app = App(context.new_page(), axe)
        yield app
        assert app.errors == []


@pytest.fixture
def app(visitor, api):
    visitor.sign_in(api.key)
    return visitor


@pytest.fixture
def base(api):
    return api.knowledge_base("docs")
