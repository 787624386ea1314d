from contextlib import closing

import pytest
import standardwebhooks
from commands import wait_until
from destinations import Postgrest
from websites import tree

on_one_database = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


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
