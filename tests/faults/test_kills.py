"""One server is killed again and again during a crawl with deliveries. `--long` does it on the PostgreSQL manual."""

import random
import time
from contextlib import ExitStack, closing

from commands import wait_until
from destinations import Receiver
from websites import tree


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
