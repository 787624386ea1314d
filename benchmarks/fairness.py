"""One tenant's one-page scrape and search, alone and while another does all that could hold a server up.

Takes about two minutes. With --postgresql it uses that database.
"""

import multiprocessing
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from itertools import count
from statistics import median, quantiles

import psutil
from serving import Api, Postgres, running
from websites import Answer, Website, html, tree

from sitewell.service.tenants import keys
from sitewell.store.server.store import Store

WARM_UP_SECONDS, ALONE_SECONDS, BESIDE_SECONDS, PAUSE = 8, 25, 75, 0.1
SITEMAP_URLS, TABLE_ROWS, LARGE_PAGES = 500_000, 9_000, 40


class Neighbour:
    """Each public method is one kind of load. All of them run at once, each again when it has ended."""

    def __init__(self, api: Api) -> None:
        self._api, self._numbers = api, count()
        self._hung = Website({"*": lambda _: time.sleep(3_600)})

    def polite_crawls(self) -> None:
        robots = Answer("User-agent: *\nCrawl-delay: 10\n", type="text/plain")
        sites = [Website(tree(100, 100) | {"/robots.txt": robots}) for _ in range(16)]
        self._wait([self._api.background(site.url) for site in sites][-1])

    def hung_receivers(self) -> None:
        hooks = {name: {"url": self._hung.url + name, "on_website_status": True} for name in ("webhook", "webhooks")}
        one = {"url": Website({}).url, "respect_robots": False, "run_in_background": True} | hooks
        for _ in range(3):
            self._api.post("/scrape", [one] * 20)
        time.sleep(3_600)  # Their deliveries go on being tried.

    def fast_crawl(self) -> None:
        self._wait(self._api.background(Website(tree(2_000, 2_000)).url, delay=200))

    def large_sitemap(self) -> None:
        site = Website(tree(1))
        entries = "".join(f"<url><loc>{site.url}products/{number}</loc></url>" for number in range(SITEMAP_URLS))
        site.routes["/sitemap.xml"] = Answer(f"<urlset>{entries}</urlset>", type="application/xml")
        self._wait(self._api.background(site.url, sitemap=True, limit=5))

    def large_request(self) -> None:
        self._api.refusal("POST", "/scrape", {"url": f"{self._hung.url}a{' ' * 4_000_000}b"})

    def large_diff(self) -> None:
        site, base = Website({}), self._api.knowledge_base(f"prices-{next(self._numbers)}")
        for version in (0, 1):
            rows = "".join(f"<tr><td>item {row % 120}<td>{version * (row % 2)}" for row in range(TABLE_ROWS))
            site.routes["/"] = html("Prices", main=f"<h1>Prices</h1><table><tr><th>Item<th>Price{rows}</table>")
            self._import(base, site)
        self._api.get(f"{base}/changes", after=1)
        self._api.delete(base)

    def long_anchor(self) -> None:
        steps = "".join(f"<p>Step {step}. {'Turn the key and wait for the light. ' * 30}" for step in range(300))
        base = self._api.knowledge_base(f"guide-{next(self._numbers)}")
        self._import(base, Website({"/": html("Guide", main=f'<h2 id="{"a" * 300_000}">Steps</h2>{steps}')}))
        self._api.get(f"{base}/search", q="key")
        self._api.delete(base)

    def growing_page(self) -> None:
        links = "".join(f'<p>Some text {number} and <a href="{number}">a link</a>' for number in range(10_000))
        site = Website({"/": html("Links", head=f'<base href="/{"d" * 10_000}/">', main=links)})
        self._wait(self._api.background(site.url, limit=1, request="http"))

    def large_stream(self) -> None:
        text = ("A line of a long log file — with one dash in it, and nothing else of note. " * 13 + "\n\n") * 3_000
        site = Website({"*": lambda request: Answer(f"{request.path}\n\n{text}", type="text/plain; charset=utf-8")})
        site.routes["/robots.txt"] = 404
        body = {"url": [f"{site.url}{number}.txt" for number in range(LARGE_PAGES)], "concurrency_limit": 2}
        with self._api.send("POST", "/scrape", body, stream=True) as reply:
            for _ in reply.iter_content(1 << 20):
                time.sleep(0.1)

    def _import(self, base: str, site: Website) -> None:
        self._wait(self._api.post(f"{base}/imports", {"urls": [site.url]})["crawl_id"])

    def _wait(self, crawl_id: str) -> None:
        while self._api.get(f"/crawls/{crawl_id}")["status"] in ("queued", "running"):
            time.sleep(1)


def be_neighbour(api: Api) -> None:
    def repeat(name: str) -> None:
        while True:
            getattr(neighbour, name)()
            rounds[name] += 1
            time.sleep(1)

    neighbour, rounds = Neighbour(api), Counter[str]()
    for name in (each for each in vars(Neighbour) if not each.startswith("_")):
        threading.Thread(target=repeat, args=(name,), daemon=True).start()
    time.sleep(BESIDE_SECONDS)
    print("the neighbour's finished rounds:", dict(rounds), flush=True)


def timings(actions: dict[str, Callable[[], object]], seconds: float) -> dict[str, list[float]]:
    taken: dict[str, list[float]] = {name: [] for name in actions}
    ends_at = time.monotonic() + seconds
    while time.monotonic() < ends_at:
        for name, action in actions.items():
            began = time.perf_counter()
            assert action()
            taken[name].append((time.perf_counter() - began) * 1000)
            time.sleep(PAUSE)
    return taken


def watch_memory(server: psutil.Process, peaks: Counter[str]) -> None:
    while server.is_running():
        with suppress(psutil.Error):
            own, *workers = (each.memory_full_info().pss // 10**6 for each in [server, *server.children(True)])
            peaks |= Counter(own=own, whole=own + sum(workers))
        time.sleep(0.5)


def main() -> None:
    with ExitStack() as stack:
        url = stack.enter_context(closing(Postgres().start())).new_database() if "--postgresql" in sys.argv else None
        server = stack.enter_context(running(url, embedding_model=None))
        store = Store(url or server.data / "sitewell.db")
        with store.database:
            api = server.api(keys.create(store, "quiet")[1])
        site, base = Website(tree(200)), api.knowledge_base()
        api.imported(base, site.url)
        while not api.get(f"{base}/search", q="page")["complete"]:
            time.sleep(1)
        actions: dict[str, Callable[[], object]] = {
            "scrape": lambda: api.crawl(site.url, "/scrape")["/"]["content"],
            "search": lambda: api.get(f"{base}/search", q="know about page 7")["items"],
        }
        timings(actions, WARM_UP_SECONDS)
        peaks = Counter[str]()
        threading.Thread(target=watch_memory, args=(psutil.Process(server.process.pid), peaks), daemon=True).start()
        alone = timings(actions, ALONE_SECONDS)
        # In a process of its own, so that its sites do not slow the clock that measures.
        neighbour = multiprocessing.get_context("spawn").Process(target=be_neighbour, args=(server.api(),), daemon=True)
        neighbour.start()
        beside = timings(actions, BESIDE_SECONDS)
        neighbour.join()
        assert "traceback" not in server.log, server.log[server.log.index("traceback") :][:2000]
    for name in actions:
        one, other = (quantiles(each[name], n=20, method="inclusive")[-1] for each in (alone, beside))
        print(f"{name}, 95th percentile: {one:.0f} ms alone, {other:.0f} ms beside, {other / one:.1f} times", end="")
        print(f"; medians {median(alone[name]):.0f} and {median(beside[name]):.0f} ms", end="")
        print(f"; slowest of {len(beside[name])}: {max(beside[name]):.0f} ms")
    print(f"memory at its peak: {peaks['own']} MB, and {peaks['whole']} MB with the extraction workers")


if __name__ == "__main__":
    main()
