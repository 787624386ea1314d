import json
import os
import re
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest
import requests
from commands import ROOT, path_of, wait_until
from destinations import ACCESS_KEY, SECRET_KEY, Postgrest, rabbitmq_queue, redis_queue, running, sqs_queue
from servers import KEY, free_port
from websites import Answer, html, redirect, tree

on_one_database = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


def example(name, api, *arguments, **variables):
    """The arguments that run it."""
    aws = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY, "AWS_DEFAULT_REGION": "us-east-1"}
    environment = os.environ | aws | {"SITEWELL_URL": api.url, "SITEWELL_API_KEY": api.key} | variables
    return [sys.executable, ROOT / "examples" / name, *map(str, arguments)], {"env": environment}


def output_of(command, options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=120, **options).stdout.split(
        "\n"
    )[:-1]


@on_one_database
def test_the_bucket_fills_though_the_streaming_client_is_killed(api, website, minio):
    site, s3 = website(tree(8)), minio.new_bucket()
    site.routes["/p1"] = Answer(site.routes["/p1"], wait=1)
    command, options = example(
        "stream_with_s3.py", api, site.url, S3_BUCKET=s3["bucket"], S3_ENDPOINT=minio.url, PYTHONUNBUFFERED="1"
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as client:
        assert client.stdout.readline() == f"200 {site.url}\n"
        client.kill()
    api.delivered(api.items("/crawls")[0]["id"])
    assert sorted(path_of(page["url"]) for page in minio.objects(s3).values()) == sorted(site.routes)


@on_one_database
def test_a_background_crawl_fills_the_documented_table_once(api, website, receiver, postgres):
    site = website(tree(4))
    with closing(Postgrest()) as table:
        places = {"SUPABASE_URL": table.origin, "SUPABASE_KEY": table.KEY, "WEBHOOK_URL": receiver.url}
        (crawl_id,) = output_of(*example("background_to_supabase.py", api, site.url, **places))
        api.delivered(crawl_id)
    assert (len(table.seen), receiver.bodies()[-1]["mode"]) == (5, "complete")
    with psycopg.connect(postgres.new_database()) as database:
        public, grant = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/delivery.md").read_text(), re.S)
        private = "".join(public.splitlines(keepends=True)[:-3]) + grant
        row = "SELECT * FROM json_populate_record(null::crawled_pages, %s)"
        for role, recipe in (("anon", public), ("service_role", private)):
            database.execute(f"CREATE ROLE anon; CREATE ROLE service_role BYPASSRLS; {recipe}; SET ROLE {role}")
            for seen in table.seen:
                database.execute(f"INSERT INTO crawled_pages {row} ON CONFLICT (id) DO NOTHING", [seen.body.decode()])
            database.execute("RESET ROLE")
            stored = database.execute("SELECT url FROM crawled_pages")
            assert sorted(path_of(url) for (url,) in stored) == sorted(site.routes)
            database.rollback()


def test_the_checkpoint_client_gets_each_page_once_through_a_server_crash(own_server, website):
    server, site = own_server(), website(tree(6))
    site.routes["/p1"] = [Answer(site.routes["/p1"], wait=60), site.routes["/p1"]]
    command, options = example("checkpoint.py", server.api(KEY), site.url, 100)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as client:
        first = client.stdout.readline()
        wait_until(lambda: "/p1" in site.paths)
        server.stop()
        server.start()
        lines = [first, *client.stdout]
    assert (sorted(path_of(line.split()[1]) for line in lines), client.returncode) == (sorted(site.routes), 0)


@on_one_database
@pytest.mark.parametrize("queue", [redis_queue, sqs_queue, rabbitmq_queue])
def test_the_receiver_queues_what_is_signed_and_nothing_else(api, website, tmp_path, queue):
    site, port = website(tree(3)), free_port()
    with queue(tmp_path) as (queue_url, bodies):
        command, options = example("receiver.py", api, port, QUEUE_URL=queue_url)
        with running(command, tmp_path, port, **options):
            forged = {"X-Spider-Signature": "t=1,v1=00", "webhook-id": "forged"}
            assert requests.post(f"http://127.0.0.1:{port}/", data="{}", headers=forged, timeout=30).status_code == 401
            (crawl_id,) = output_of(
                *example("webhook_queue.py", api, site.url, WEBHOOK_URL=f"http://127.0.0.1:{port}/")
            )
            api.delivered(crawl_id)
        queued = [body.get("mode") or path_of(body["url"]) for body in map(json.loads, bodies())]
    assert sorted(queued) == ["/", "/p1", "/p2", "complete", "start"]


@on_one_database
def test_the_feeds_follower_reads_only_what_changed_and_keeps_nothing_deleted(api, website, tmp_path, monkeypatch):
    site, base, file, asked = website(tree(6)), api.knowledge_base(), tmp_path / "store.db", []
    monkeypatch.setattr(os, "environ", os.environ | {"SITEWELL_URL": api.url, "SITEWELL_API_KEY": api.key})
    monkeypatch.setattr(sys, "argv", ["", "docs", str(file)])
    monkeypatch.setattr(
        requests, "get", lambda url, get=requests.get, **rest: asked.append(rest["params"]) or get(url, **rest)
    )

    def followed():
        asked.clear()
        with closing(runpy.run_path(str(ROOT / "examples/follow_feed.py"))["store"]) as store:
            stored = set(store.execute("SELECT id, url, text FROM chunks"))
        assert stored == {(each["id"], each["url"], each["text"]) for each in api.items(f"{base}/chunks")}
        return {path_of(url) for _, url, _ in stored}

    api.imported(base, site.url)
    assert followed() == set(site.routes)
    site.routes |= {"/p2": html("Edited"), "/p3": redirect("/moved"), "/moved": site.routes["/p3"], "/p4": 404}
    api.imported(base, site.url)
    api.delete(f"{base}/documents/{api.documents(base)['/p5']['id']}")
    assert followed() == {"/", "/p1", "/p2", "/moved"}
    assert all(query["document_id"] for query in asked if "document_id" in query)
    assert [each["previous_url"] for each in api.items(f"{base}/changes") if each["previous_url"]] == [f"{site.url}p3"]

    with closing(sqlite3.connect(file)) as store, store:  # As after a restore of the server.
        store.execute("UPDATE feed SET seq = seq + 100")
    api.delete(f"{base}/documents/{api.documents(base)['/p1']['id']}")
    assert followed() == {"/", "/p2", "/moved"}
