"""How long the web app's pages take to show a knowledge base of 10,000 documents, against one of 100."""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from servers import KEY, Sitewell
from ui.driving import App, launch

from sitewell import urls
from sitewell.page import Content
from sitewell.store.contents import Packed
from sitewell.store.records import Change, Document, Event, EventKind, Holding
from sitewell.store.server.store import Store

SIZES, ROUNDS = (100, 10_000), 5
HOME = "http://127.0.0.1:9/"  # Its schedule is paused, so nothing is requested.
# Each page's address, and what is there once it has loaded.
PAGES = {
    "overview": ("overview", ".changes li"),
    "sources": ("sources", ".cards li"),
    "documents": ("documents", "main tbody tr"),
    "a filter that finds nothing": ("documents?contains=zebra", "main .empty"),
    "changes": ("changes", ".changes li"),
}


def stock(server: Sitewell, size: int) -> None:
    """Straight into the store, as only the reading is measured."""
    api, slug, now = server.api(), f"of-{size}", time.time()
    api.knowledge_base(slug)
    schedule = {"knowledgeBase": slug, "isActive": False, "payload": {"urls": [HOME]}}
    source_id = api.post("/knowledge_base/crawl-schedules", schedule)["importId"]
    store = Store(server.data / "sitewell.db")
    base = store.base(store.catalogue.one(slug=slug).knowledge_base_id)
    contents, documents, holdings, events = [], [], [], []
    for number in range(size):
        url, title, name = f"{HOME}caf%C3%A9/{number}", f"Über page {number}", f"d{number}"
        page = Packed.of(Content(title=title, markdown=f"# {title}" + "\n\nSome words." * 40, text=title))
        contents.append(page)
        documents.append(Document(name, urls.page_key(url), url, title, 1, page.id, page.content_hash, 1, now, now))
        holdings.append(Holding(source_id, name, False, False, 1, "", page.id, page.content_hash, now))
        events.append(Event(EventKind.PAGE, now, url, 1, Change.ADDED, name, page.id))
    with store.database, base.transaction():
        base.contents.add(contents)
        base.documents.put(documents)
        base.holdings.put(holdings)
        base.events.append(base.add_crawl([HOME], {}).id, events)


def seconds(app: App, size: int, address: str, sign: str) -> float:
    start = time.perf_counter()
    app.page.goto(f"/app/kb/of-{size}/{address}")
    app.page.locator(sign).first.wait_for()
    return time.perf_counter() - start


def measure(app: App) -> None:
    app.sign_in(KEY)
    for name, page in PAGES.items():
        rounds = [[seconds(app, size, *page) for size in SIZES] for _ in range(ROUNDS)]
        small, large = map(median, zip(*rounds, strict=True))
        print(f"{name:28}{small:6.2f} s{large:6.2f} s{large / small:6.1f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Sitewell(folder, embedding_model="none").start()
        try:
            for size in SIZES:
                stock(server, size)
            measure(App(launch(playwright, shutil.which("chromium")).new_page(base_url=server.url)))
        finally:
            server.stop()
