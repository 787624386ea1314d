import pytest
from commands import ROOT, missing
from playwright.sync_api import expect, sync_playwright

from ui.driving import PATIENCE_MS, App, launch

AXE = ROOT / "node_modules/axe-core/axe.min.js"


@pytest.fixture(params=["sqlite"])
def server(request, running_servers):
    """The API's own tests run on both databases, so only the longest flow here is on PostgreSQL."""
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
def visit(browser, axe):
    """Gives the app at an address, not signed in. Any error in the console that the test did not expect fails it."""
    apps = []

    def start(url, **options):
        context = browser.new_context(base_url=url, timezone_id="Asia/Kathmandu", reduced_motion="reduce", **options)
        apps.append(App(context.new_page(), axe))
        return apps[-1]

    yield start
    for each in apps:
        each.page.context.close()
    assert [error for each in apps for error in each.errors] == []


@pytest.fixture
def visitor(api, visit):
    return visit(api.url)


@pytest.fixture
def app(visitor, api):
    visitor.sign_in(api.key)
    return visitor


@pytest.fixture
def base(api):
    return api.knowledge_base("docs")
