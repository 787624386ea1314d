"""Two servers and three workers on PostgreSQL, under kills, freezes and database restarts. `--long` does 200."""

import random
import signal
import threading
import time
from collections import Counter
from contextlib import closing, suppress

import psycopg
import pytest
import requests
from commands import path_of, wait_until
from destinations import Receiver
from servers import Postgres
from websites import tree

FROZEN_SECONDS = 14  # Longer than a takeover takes.
OPEN_CRAWLS = 10  # Enough for every fault to hit work. More would only pile up on a small machine.


@pytest.fixture
def own_postgres():
    with closing(Postgres().start()) as database:
        yield database


def progress(url):
    with psycopg.connect(url) as connection:
        return connection.execute(
            "SELECT (SELECT count(*) FROM jobs WHERE stage = 'open'), (SELECT sum(kept) FROM crawls), "
            "(SELECT sum(delivered) FROM outlets)"
        ).fetchone()


def test_no_page_is_lost_no_document_doubled_and_every_crawl_ends(request, own_postgres, own_server, website, minio):
    is_long, chance, url = request.config.getoption("--long"), random.Random(9), own_postgres.new_database()
    faults = (
        chance.choices(["kill", "freeze", "database"], [5, 3, 2], k=200) if is_long else ["freeze", "kill", "database"]
    )
    size = 150 if is_long else 60
    processes = [own_server(url, role=role, wait=False) for role in ["serve"] * 2 + ["worker"] * 3]
    apis, frozen, started = [each.wait().api() for each in processes][:2], {}, []

    in_hand = []

    def asked(question):
        """Of whichever server is up."""

        def answers():
            for api, process in zip(apis, processes, strict=False):
                if process not in frozen:
                    with suppress(requests.ConnectionError, AssertionError):
                        return [question(api)]
            return None

        return wait_until(answers, 120)[0]

    def start_crawls(number):
        site, s3, base = website(tree(size + 10)), minio.new_bucket(), f"/knowledge_base/site-{number}"
        asked(lambda api: api.send("POST", "/knowledge_base", {"slug": f"site-{number}"}) and api.get(base))
        webhook = {"url": receiver.url, "on_find": True, "on_website_status": True}
        fields = {"delay": 50, "limit": size, "webhook": webhook, "data_connectors": {"s3": s3, "on_find": True}}
        payload = {"urls": [site.url], "maxPages": None, "maxDepth": None, "delay": 0.05, "webhook": webhook}
        crawl_id = asked(lambda api: api.background(site.url, **fields))
        started.append((site, s3, base, crawl_id, asked(lambda api: api.post(f"{base}/imports", payload))["crawl_id"]))

    def thaw(process):
        process.process.send_signal(signal.SIGCONT)
        del frozen[process]

    with closing(Receiver(0.1)) as receiver:
        for number, fault in enumerate(faults):
            if number % 3 == 0 and progress(url)[0] < OPEN_CRAWLS:
                start_crawls(number)
            time.sleep(chance.uniform(0.3, 2))
            in_hand.append(progress(url)[0])
            victim = chance.choice([each for each in processes if each not in frozen] or processes)
            if fault == "database":
                own_postgres.crash()
                own_postgres.start()
            elif fault == "freeze" and victim not in frozen:
                victim.process.send_signal(signal.SIGSTOP)
                frozen[victim] = threading.Timer(FROZEN_SECONDS, thaw, [victim])
                frozen[victim].start()
            else:
                victim.stop()
                victim.start()
        wait_until(lambda: not frozen)

        api, left = apis[0], None
        # The crawls take turns, so all end late. Only a minute in which none gets on is a failure.
        while left != (left := progress(url)) and left[0]:
            print("open crawls, pages, deliveries:", left, flush=True)
            with suppress(AssertionError):
                wait_until(lambda: time.sleep(0.2) or not progress(url)[0], 60)
        for site, s3, base, crawl_id, import_id in started:
            for each in (crawl_id, import_id):
                assert api.ended(each, 240)["status"] == "completed"
                api.delivered(each, 240)
            pages = apis[1].pages(crawl_id)
            assert [page["seq"] for page in pages] == list(range(1, size + 1))
            urls = sorted({page["url"] for page in pages})
            assert sorted(page["url"] for page in minio.objects(s3).values()) == urls
            assert sorted({body["url"] for body in receiver.bodies(crawl_id) if "content" in body}) == urls
            assert len(urls) == size
            documents, changes = api.items(f"{base}/documents"), api.items(f"{base}/changes")
            assert sorted(path_of(each["url"]) for each in documents) == sorted(site.routes)
            assert [(each["seq"], each["kind"]) for each in changes] == [(seq + 1, "added") for seq in range(size + 10)]
            assert len({body["url"] for body in receiver.bodies(import_id) if "content" in body}) == size + 10
    assert all(each.process.poll() is None for each in processes)
    print(f"\n{dict(Counter(faults))}, {min(in_hand)} crawls open at the least: {2 * len(started)} ended whole")
