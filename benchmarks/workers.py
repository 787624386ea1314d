"""Four workers beside one, on 32 hosts that each answer after 100 ms. Each worker makes 4 requests at once."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from generated import generated
from serving import Api, Postgres, running

HOSTS, LATENCY, AT_ONCE = 32, 0.1, 4
PAGES = 9_600


def one_crawl(api: Api, starts: list[str]) -> list[str]:
    return [api.background(starts[0], external_domains=["*"], whitelist=[r"^http://127\.0\.0\.\d+:"])]


def a_crawl_a_host(api: Api, starts: list[str]) -> list[str]:
    """The pages of one host do not lead to each other, so they are listed."""
    origin_of = [start.rsplit("/", 2)[0] for start in starts]
    lists = [
        [f"{origin_of[host]}/0/{number}.html" for number in range(host, PAGES // 2, HOSTS)] for host in range(HOSTS)
    ]
    fields = {"delay": 0, "concurrency_limit": AT_ONCE, "run_in_background": True}
    return [api.post("/scrape", {"url": urls} | fields)["crawl_id"] for urls in lists]


def pages_a_second(
    database: Postgres, workers: int, starts: list[str], submit: Callable[[Api, list[str]], list[str]]
) -> float:
    url = database.new_database()
    with ExitStack() as stack:
        # A server is a worker too.
        roles = ["serve"] + ["worker"] * (workers - 1)
        server, *_ = [
            stack.enter_context(running(url, role=role, crawl_slots=1, concurrency=AT_ONCE)) for role in roles
        ]
        api, started, kept = server.api(), time.perf_counter(), 0
        for crawl_id in submit(api, starts):
            while (crawl := api.get(f"/crawls/{crawl_id}"))["finished_at"] is None:
                time.sleep(0.5)
            kept += crawl["counts"]["kept"]
        assert kept in (PAGES, PAGES // 2)
        return kept / (time.perf_counter() - started)


with closing(Postgres().start()) as postgres, generated(PAGES, LATENCY, HOSTS) as first_pages:
    for name, work in (("a crawl for each host", a_crawl_a_host), ("one crawl of all hosts", one_crawl)):
        one, four = (pages_a_second(postgres, count, first_pages, work) for count in (1, 4))
        print(
            f"{name}: {one:.0f} pages a second with one worker, {four:.0f} with four: {four / one:.2f} times",
            flush=True,
        )
