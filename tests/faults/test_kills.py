"""One server is killed again and again during a crawl with deliveries. `--long` does it on the PostgreSQL manual."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from commands import wait_until
from destinations import Receiver
from firecrawl import Firecrawl
from spider import Spider
from websites import Answer, tree

import sitewell.spider


def test_every_page_reaches_the_bucket_and_the_receiver_and_complete_is_last(request, own_server, website, minio):
    chance, s3, at_completion = random.Random(5), minio.new_bucket(), []

    def on_taken(body):
        if body.get("mode") == "complete":
            listings = minio.client.get_paginator("list_objects_v2").paginate(Bucket=s3["bucket"])
            at_completion.append(sum(listing["KeyCount"] for listing in listings))

    with ExitStack() as stack:
        if request.config.getoption("--long"):
            from manuals import folder_of, served

            url, pages, kills = f"{stack.enter_context(served(folder_of('postgresql')))[0]}/index.html", 1169, 20
        else:
            url, pages, kills = website(tree(120)).url, 120, 3
        receiver, server = stack.enter_context(closing(Receiver(1 / 3, on_taken=on_taken))), own_server()
        api, webhook = server.api(), {"url": receiver.url, "on_find": True, "on_website_status": True}
        crawl_id = api.background(url, delay=30, webhook=webhook, data_connectors={"s3": s3, "on_find": True})
        for _ in range(kills):
            time.sleep(chance.uniform(0, 1.2 if kills < 20 else 2.5))
            assert api.get(f"/crawls/{crawl_id}")["status"] in ("queued", "running")
            server.stop()
            server.start()
        wait_until(lambda: at_completion, 900)
        api.delivered(crawl_id)

    streamed, bodies = sorted(page["url"] for page in api.pages(crawl_id) if page["content"]), receiver.bodies()
    assert len(streamed) == len(set(streamed)) == at_completion[0] == pages
    assert sorted(page["url"] for page in minio.objects(s3).values()) == streamed
    assert sorted({body["url"] for body in bodies if "content" in body}) == streamed
    assert [body.get("mode") for body in bodies].index("complete") == len(bodies) - 1
    assert len({message_id for _, message_id in receiver.taken}) == pages + 2
    print(f"\n{kills} kills: {pages} pages in the bucket and at the receiver, {len(bodies) - pages - 2} sent twice")


def test_a_kill_loses_nothing_of_firecrawls_crawl_and_does_not_double_spiders(own_server, website, receiver):
    server, site, firecrawl_receiver = own_server(), website(tree(40)), website({"*": 200})
    api = server.api()
    firecrawl = Firecrawl(api_url=api.url, api_key=api.key)
    job = firecrawl.start_crawl(site.url, webhook=firecrawl_receiver.url, formats=["markdown", "changeTracking"])
    spider = sitewell.spider.connect(Spider(api.key), api.url)
    for path in list(site.routes)[21:]:
        site.routes[path] = Answer(site.routes[path], wait=1)
    with ThreadPoolExecutor(1) as pool:
        crawling = pool.submit(spider.crawl_url, site.url, {"webhook": {"url": receiver.url, "on_find": True}})
        wait_until(lambda: receiver.taken and len(firecrawl_receiver.seen) > 1, 120)
        assert [each["status"] for each in api.items("/crawls")] == ["running"] * 2
        server.stop()
        server.start()
        streamed = crawling.result()
    (spiders,) = [each["id"] for each in api.items("/crawls") if each["id"] != job.id]
    for crawl_id in (spiders, job.id):
        api.delivered(crawl_id, 120)

    every_url = sorted(site.origin + path for path in site.routes)
    assert sorted(page["url"] for page in streamed) == sorted({body["url"] for body in receiver.bodies()}) == every_url
    assert len({message_id for _, message_id in receiver.taken}) == len(every_url)
    status = firecrawl.get_crawl_status(job.id)
    assert (status.status, sorted(each.metadata.url for each in status.data)) == ("completed", every_url)
    assert {each.change_tracking["changeStatus"] for each in status.data} == {"new"}
    bodies = {
        body["webhookId"]: body for body in (json.loads(each.body) for each in firecrawl_receiver.seen if each.body)
    }
    assert [each["type"] for each in bodies.values()] == ["crawl.started", *["crawl.page"] * 40, "crawl.completed"]
    assert sorted(page["metadata"]["url"] for each in bodies.values() for page in each["data"]) == every_url
