"""How long the web app's table of 5,000 discovered pages takes to answer, from each action to the frame after it."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from servers import KEY, Sitewell
from ui.driving import App, launch

PAGES, ROUNDS = 5_000, 20  # Even, so that what toggles ends as it began.
HOME = "https://docs.example.com/"

_TIMED = """async (table, [selector, rounds]) => {
    const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const [scroller, times] = [table.parentElement, []];
    for (let round = 0; round < rounds; round++) {
        await painted();
        const start = performance.now();
        if (selector) table.querySelector(selector).click();
        else scroller.scrollTop = scroller.scrollHeight * (round % 2 ? 0.9 : round / 100);
        await painted();
        times.push(performance.now() - start);
    }
    return times;
}"""
_SINCE_THE_REPLY = """(table) => new MutationObserver((_, observer) => {
    if (table.ariaRowCount < 2) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => {
        const reply = performance.getEntriesByType("resource").findLast(({name}) => name.endsWith("/discover"));
        table.dataset.ms = performance.now() - reply.responseEnd;
    }));
}).observe(table, {attributes: true})"""
ACTIONS = {
    "shut or open the group": "[aria-label^=Subpages]",
    "tick the whole group": "tbody input",
    "tick one row": "[aria-rowindex='4'] input",
    "move a row out": "[aria-label^=Move]",
    "delete a row": "[aria-rowindex='4'] [aria-label^=Delete]",
    "jump with the scroll bar": None,
}


def discovered() -> str:
    """One open group, which is the table's worst case. The reply is made up, as only the browser is measured."""
    children = [{"url": f"{HOME}page-{n}", "title": f"Page {n}", "children": []} for n in range(1, PAGES)]
    pages = [{"url": HOME, "title": "Home", "children": children}]
    return json.dumps({"pages": pages, "skipped": [], "timed_out": False})


def measure(app: App) -> None:
    app.sign_in(KEY)
    app.page.route("**/discover", lambda route: route.fulfill(body=discovered(), content_type="application/json"))
    dialog = app.new_website()
    dialog.table.evaluate(_SINCE_THE_REPLY)
    dialog.add(HOME)
    print(f"{'list the pages':28}{float(app.page.locator('table[data-ms]').get_attribute('data-ms')):5.0f} ms")
    for name, selector in ACTIONS.items():
        times = dialog.table.evaluate(_TIMED, [selector, ROUNDS])
        print(f"{name:28}{median(times):5.0f} ms median{max(times):5.0f} ms at worst")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Sitewell(folder).start()
        try:
            server.api().knowledge_base("docs")
            measure(App(launch(playwright, shutil.which("chromium")).new_page(base_url=server.url)))
        finally:
            server.stop()
