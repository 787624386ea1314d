"""The web app, worked as a person would: by the names of its controls."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

PATIENCE_MS = 60_000

# Dark colours can change only the contrast, so the other rules run once.
_AUDIT = """async (onlyContrast) => {
    const scope = [...document.querySelectorAll("dialog[open]")].find((each) => each.contains(document.activeElement));
    const options = {resultTypes: ["violations"], preload: false, ...(onlyContrast && {runOnly: ["color-contrast"]})};
    const {violations} = await axe.run(scope ?? document, options);
    return violations.flatMap(({id, nodes}) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""
_TOO_WIDE = """(all) => ["200%", ""].flatMap((size) => {
    document.documentElement.style.fontSize = size;
    const spilling = all.filter((each) => each.scrollWidth > each.clientWidth);
    return spilling.map((each) => `${size} ${each.cloneNode().outerHTML}`);
})"""
_IS_FOCUSED = "(element) => element === document.activeElement"
_MOST_TABS = 60


def launch(playwright, chromium):
    return playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


class App:
    def __init__(self, page, axe=None):
        self.page, self.errors, self._axe = page, [], axe
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(error.stack))

    def sign_in(self, key):
        assert self.page.request.post("/app/session", data={"key": key}, headers={"X-Requested-With": "tests"}).ok

    def open(self, tab):
        self.page.goto(f"/app/kb/docs/{tab}")

    def dialog(self, name):
        return self.page.get_by_role("dialog", name=name)

    def row(self, text):
        return self.page.get_by_role("row").filter(has_text=text)

    def card(self, title):
        return self.page.get_by_role("listitem").filter(has=self.page.get_by_role("heading", name=title))

    def choose(self, opener, label):
        opener.click()
        self.page.get_by_role("menu").get_by_text(label, exact=True).click()

    def tab_to(self, control, keys="Enter", *, backwards=False):
        """By keyboard alone. Any `keys` but Enter and Space are typed."""
        expect(control).to_be_visible()
        element = control.element_handle()
        for _ in range(_MOST_TABS):
            if element.evaluate(_IS_FOCUSED):
                keyboard = self.page.keyboard
                return keyboard.press(keys) if keys in ("Enter", "Space") else keyboard.insert_text(keys)
            self.page.keyboard.press("Shift+Tab" if backwards else "Tab")
        raise AssertionError(f"Tab does not reach {control}")

    def says(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def new_website(self):
        self.open("sources")
        self.choose(button(self.page, "Add connector"), "Website")
        return WebsiteDialog(self, "Add a Website connector")

    @contextmanager
    def failing_requests(self):
        """Chromium logs each as an error, whatever the page makes of it."""
        yield
        self.errors[:] = [each for each in self.errors if not each.startswith("Failed to load resource")]

    def audit(self):
        """No finding in light or dark, and nothing wider than a phone, even with text twice as large."""
        page, size = self.page, self.page.viewport_size
        if not page.evaluate("'axe' in window"):
            page.evaluate(self._axe)
        assert page.evaluate(_AUDIT, False) == []
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(_AUDIT, True) == []
        page.emulate_media(color_scheme="light")
        page.set_viewport_size({"width": 360, "height": size["height"]})
        assert page.locator("html, dialog, .dialog-body, .scroller").evaluate_all(_TOO_WIDE) == []
        page.set_viewport_size(size)


class WebsiteDialog:
    """Pages are named by their path, such as `/guide/`."""

    def __init__(self, app, title):
        self.app, self.root = app, app.dialog(title)
        self.urls = self.root.get_by_placeholder("Type your URL here")
        self.table = self.root.get_by_role("table", name="Pages to index")

    def add(self, *urls, by="Add page and subpages"):
        self.urls.fill("\n".join(urls))
        self.urls.press(by) if by.endswith("Enter") else button(self.root, by).click()
        expect(self.urls).to_have_value("")

    def tick(self, path):
        return self.table.get_by_role("checkbox", name=_ending_in(path))

    def act(self, verb, path):
        """The verb is Subpages, Move or Delete."""
        row = self.table.get_by_role("row").filter(has=self.app.page.get_by_role("checkbox", name=_ending_in(path)))
        row.get_by_role("button", name=re.compile(f"^{verb} ")).click()

    def shows(self, *titles):
        expect(self.table.locator(".branch .clipped")).to_have_text(list(titles))

    def finish(self):
        button(self.root, "Finish").click()
        expect(self.root).to_be_hidden()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def field(within, label):
    return within.get_by_label(label, exact=True).filter(visible=True)


def _ending_in(path):
    escaped = "" if path == "/" else path.replace("/", r"\/")  # Playwright writes the pattern between slashes.
    return re.compile(rf":\d+{escaped}$")
