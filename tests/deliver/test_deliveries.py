import hmac
import json
from collections import defaultdict
from contextlib import closing

import pytest
import standardwebhooks
from commands import path_of, wait_until
from destinations import SECRET_KEY, Postgrest, Receiver
from websites import Answer, html, tree

EVERYTHING = {"on_find": True, "on_website_status": True}

on_one_database = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


def test_webhooks_have_spiders_bodies_and_both_signatures(api, website, receiver):
    site = website({"/": html("Café", "/lost")})
    crawl_id = api.background(
        site.url, webhooks={"destination": receiver.url, "on_credits_depleted": True} | EVERYTHING
    )
    (outlet,) = api.delivered(crawl_id)
    start, page, end = receiver.bodies()
    assert (start["mode"], outlet["delivered"]) == ("start", 3)
    assert (
        page.items()
        >= {"crawl_id": crawl_id, "url": site.url, "status_code": 200, "domain": site.host, "pathname": "/"}.items()
    )
    assert page["content"].startswith("# Café")
    assert end.items() >= {"mode": "complete", "url": site.url, "domain": site.host, "links": 1, "parked": 0}.items()
    for seen in receiver.seen:
        standardwebhooks.Webhook(api.key.encode()).verify(seen.body, seen.headers)
        seconds, signature = seen.headers["x-spider-signature"].removeprefix("t=").split(",v1=")
        assert signature == hmac.new(api.key.encode(), f"{seconds}.".encode() + seen.body, "sha256").hexdigest()


def test_metadata_alone_has_no_content(api, website, receiver):
    api.delivered(api.background(website(tree(1)).url, webhook={"url": receiver.url, "on_find_metadata": True}))
    (page,) = receiver.bodies()
    assert ("content" in page, page["metadata"]["title"], page["headers"]["content-type"][:9]) == (
        False,
        "Page 0",
        "text/html",
    )


def test_a_retry_has_the_same_id_and_complete_comes_after_every_destination(api, website, minio):
    site, s3, in_bucket = website(tree(12)), minio.new_bucket() | {"prefix": "a b/é-"}, []

    def on_taken(body):
        if body.get("mode") == "complete":
            in_bucket.append(minio.objects(s3))

    with closing(Receiver(0.3, on_taken=on_taken)) as receiver:
        api.delivered(
            api.background(
                site.url, webhook={"url": receiver.url} | EVERYTHING, data_connectors={"s3": s3, "on_find": True}
            )
        )
    ids = defaultdict(set)
    for seen in receiver.seen:
        ids[seen.body].add(seen.headers["webhook-id"])
    assert len(receiver.seen) > len(ids) == len(set().union(*ids.values())) == 14
    assert receiver.bodies()[-1]["mode"] == "complete"
    assert sorted(path_of(page["url"]) for page in in_bucket[0].values()) == sorted(site.routes)
    assert all(key.startswith("a b/é-") and page["content"].startswith("# Page") for key, page in in_bucket[0].items())


def test_a_wrong_secret_is_visible_and_not_quoted(api, server, website, minio):
    s3 = minio.new_bucket() | {"secret_access_key": f"wrong-{SECRET_KEY}"}
    with closing(Postgrest()) as table:
        supabase = {"url": table.url, "anon_key": "wrong-anon-key", "table": "crawled_pages"}
        crawl_id = api.background(
            website(tree(1)).url, data_connectors={"s3": s3, "supabase": supabase, "on_find": True}
        )
        wait_until(lambda: all(each["failures"] for each in api.items(f"/crawls/{crawl_id}/deliveries")))
        outlets = api.items(f"/crawls/{crawl_id}/deliveries")
    errors = {each["kind"]: each["failures"][0]["error"] for each in outlets}
    assert errors["s3"].startswith("S3 answered SignatureDoesNotMatch")
    assert errors["supabase"].startswith("Supabase answered HTTP 401")
    assert "wrong-" not in json.dumps(outlets) + server.log


def test_a_slow_receiver_holds_up_neither_the_stream_nor_another_destination(api, website, minio):
    site, slow, s3 = website(tree(3)), website({"*": Answer(wait=60)}), minio.new_bucket()
    assert (
        len(api.crawl(site.url, webhook={"url": slow.url} | EVERYTHING, data_connectors={"s3": s3, "on_find": True}))
        == 3
    )
    wait_until(lambda: len(minio.objects(s3)) == 3)
    assert slow.answered == []


def test_a_crawl_that_fails_says_so(api, website, receiver):
    api.delivered(api.background(website({"/": 403}).url, webhook={"url": receiver.url} | EVERYTHING))
    assert [body["mode"] for body in receiver.bodies()] == ["start", "error"]
    assert "HTTP 403" in receiver.bodies()[-1]["error"]


def test_a_knowledge_bases_receivers_hear_only_of_changes(api, website, receiver, minio):
    site, s3 = website(tree(4)), minio.new_bucket()
    base = api.knowledge_base(webhook={"url": receiver.url})
    api.delivered(api.imported(base, site.url)["id"])
    receiver.taken.clear()
    site.routes |= {"/p1": html("Edited"), "/p2": 404}
    api.delivered(api.imported(base, site.url, prune=True, dataConnectors={"s3": s3})["id"])
    changes = {("changed", "/p1"), ("gone", "/p2"), ("deleted", "/p2")}
    for heard in (receiver.bodies(), list(minio.objects(s3).values())):
        assert sorted((each["kind"], path_of(each["url"])) for each in heard) == sorted(changes)
        assert "+# Edited" in next(each["diff"] for each in heard if each["content"])
    api.delete(f"{base}/documents/{(deleted := api.documents(base)['/p3'])['id']}")
    wait_until(lambda: len(receiver.taken) == 4)
    assert receiver.bodies()[-1].items() >= {"kind": "deleted", "document_id": deleted["id"]}.items()


def test_a_receiver_that_answers_410_is_sent_no_more_until_the_user_says_so(api, website):
    hook = website({"/": 410})
    crawl_id = api.background(website(tree(3)).url, webhook={"url": hook.url} | EVERYTHING)
    wait_until(lambda: api.items(f"/crawls/{crawl_id}/deliveries")[0]["parked"] == 5)
    assert len(hook.seen) == 1
    hook.routes["/"] = 204
    api.post(f"/crawls/{crawl_id}/deliveries/retry")
    wait_until(lambda: api.items(f"/crawls/{crawl_id}/deliveries")[0]["delivered"] == 5)


def test_a_request_that_is_posted_again_after_a_lost_connection_joins_its_crawl(api, website, receiver):
    site = website({"/": Answer(html("Slow"), wait=1)})
    asked = {"url": site.url, "webhook": {"url": receiver.url, "on_find": True}}

    def post(body):
        with api.send("POST", "/crawl", body, stream=True) as reply:
            return reply.headers["X-Crawl-Id"]

    first = post(asked)
    assert post(asked) == first != post(asked | {"limit": 7})
    api.delivered(first)
    assert api.send("POST", "/crawl", asked).headers["X-Crawl-Id"] == first  # Now it has had the whole reply.
    assert post(asked) != first


def outcomes(api, base, body=None):
    return {
        each["kind"]: (each["ok"], each["message"]) for each in api.post(f"{base}/destinations/test", body)["items"]
    }


@on_one_database
def test_a_test_says_what_happened_and_leaves_nothing(api, receiver, minio):
    s3 = minio.new_bucket()
    with closing(Postgrest()) as table:
        supabase = {"url": table.url, "anon_key": table.KEY, "table": "crawled_pages"}
        base = api.knowledge_base(webhook={"url": receiver.url}, data_connectors={"s3": s3, "supabase": supabase})
        assert [ok for ok, _ in outcomes(api, base).values()] == [True] * 3
        assert (minio.objects(s3), table.rows, receiver.bodies()[0]["mode"]) == ({}, {}, "test")
        standardwebhooks.Webhook(api.key.encode()).verify(receiver.seen[0].body, receiver.seen[0].headers)

        saved = api.get(base)
        assert outcomes(api, base, {"webhook": {"url": f"{table.url}hook"}}).keys() == {"webhook"}
    ((ok, message),) = outcomes(api, base, {"data_connectors": {"s3": {"bucket": "none-such"}}}).values()
    assert (ok, message.startswith("The test failed: S3 answered NoSuchBucket")) == (False, True)
    assert api.get(base) == saved


@on_one_database
def test_a_test_keeps_secrets_to_their_address(api, minio, receiver):
    path = f"{api.knowledge_base(data_connectors={'s3': minio.new_bucket()})}/destinations/test"
    assert "secret_access_key" in api.refusal("POST", path, {"data_connectors": {"s3": {"endpoint": receiver.url}}})
    assert "nothing to test" in api.refusal("POST", f"{api.knowledge_base('bare')}/destinations/test")
    assert receiver.seen == []


def test_failing_deliveries_show_until_they_get_through(api, website, receiver):
    broken = website({"*": 503})
    base = api.knowledge_base(webhook={"url": broken.url})
    assert [each["status"] for each in api.items(f"{base}/destinations")] == ["ok"]
    assert outcomes(api, base)["webhook"] == (False, "The test failed: the receiver answered HTTP 503.")
    crawl_id = api.imported(base, website(tree(2)).url)["id"]
    wait_until(lambda: api.get(f"/crawls/{crawl_id}")["failing_deliveries"] == 2)
    (shown,) = api.items(f"{base}/destinations")
    expected = {"status": "failing", "error": "the receiver answered HTTP 503", "retrying": 2, "crawl_ids": [crawl_id]}
    assert shown.items() >= expected.items()
    api.patch(base, {"webhook": {"url": receiver.url}})
    api.delivered(crawl_id)
    assert [(each["status"], each["error"]) for each in api.items(f"{base}/destinations")] == [("ok", None)]
