import asyncio
import json
import signal
import socket
import threading
from contextlib import closing, suppress
from itertools import count
from operator import itemgetter

import numpy as np
import pytest
from commands import path_of, wait_until
from pydantic import ValidationError
from servers import SECRET, Api
from stepping import DAY, Stepped
from vector_servers import Embeddings, Pgvector, Qdrant, vector_of
from websites import html, redirect, tree

from sitewell.deliver.connectors import vector_stores
from sitewell.deliver.connectors.providers import KnowledgeBaseConnectors
from sitewell.deliver.destinations import Subscription
from sitewell.deliver.probe import probe
from sitewell.deliver.routes import Route
from sitewell.fetch.guard.addresses import REFUSAL, Guard
from sitewell.search.vectors.models import load_embedder
from sitewell.service.forms import merged

SHOWN = itemgetter("document_id", "url", "title", "heading", "headings", "text")


@pytest.fixture(scope="module")
def postgres(pgvector):
    return pgvector


@pytest.fixture
def embeddings(monkeypatch):
    with closing(Embeddings()) as endpoint:
        monkeypatch.setenv("SITEWELL_EMBEDDING_URL", endpoint.url)
        monkeypatch.setenv("SITEWELL_EMBEDDING_MODEL", "small-8")
        yield endpoint


@pytest.fixture
def stores(postgres):
    with closing(Qdrant()) as qdrant:
        yield {"qdrant": qdrant, "pgvector": Pgvector(postgres.new_database())}


@pytest.fixture
def server(tmp_path, embeddings, monkeypatch):
    """It writes and lists a few records at a time, so that small sites take many steps."""
    monkeypatch.setattr("sitewell.deliver.connectors.records._RECORDS_AT_ONCE", 3)
    for module in ("qdrant", "pgvector"):
        monkeypatch.setattr(f"sitewell.deliver.connectors.{module}.PAGE_RECORDS", 7)
    with closing(Stepped(data=tmp_path, secret_key=SECRET)) as stepped:
        yield stepped


def article(title, *sections):
    return html(
        title, main=f"<h1>{title}</h1>" + "".join(f"<h2>{each}</h2><p>All about {each}.</p>" for each in sections)
    )


def settings_of(stores):
    return {kind: store.settings for kind, store in stores.items()}


def imported(server, base, site):
    server.api.post(f"{base}/imports", {"urls": [site.url], "maxPages": None, "delay": 0, "maxRetry": 0})
    server.go(1)


def assert_equal(api, base, stores):
    chunks = sorted((each["id"], *SHOWN(each)) for each in api.items(f"{base}/chunks"))
    assert [(each["error"], each["in_sync"]) for each in api.items(f"{base}/destinations")] == [(None, True)] * 2
    for store in stores.values():
        records = [each for each in store.records() if base.endswith(f"/{each['knowledge_base']}")]
        assert sorted((each["chunk_id"], *SHOWN(each)) for each in records) == chunks
    return {path_of(chunk[2]).partition("#")[0] for chunk in chunks}


def tried(kind, settings, allowed=("127.0.0.0/8",)):
    store = getattr(KnowledgeBaseConnectors.model_validate({kind: settings}), kind)
    return asyncio.run(probe(Route(store, Subscription(), ""), Guard(allowed)))


def test_the_stores_follow_every_kind_of_change(server, website, stores, embeddings):
    api, site = server.api, website(tree(7) | {"/p2": article("Long", "Café", "100% 'quoted'", "Three", "Four")})
    base = api.knowledge_base()
    imported(server, base, site)
    api.patch(base, {"data_connectors": settings_of(stores)})
    assert [each["in_sync"] for each in api.items(f"{base}/destinations")] == [False, False]
    server.work()
    assert assert_equal(api, base, stores) == set(site.routes)
    assert sum("about Three" in text for text in embeddings.texts) == 1  # For search and for both stores.
    for store in stores.values():
        (record,) = (each for each in store.records() if each["heading"].endswith("Three"))
        expected = np.array(vector_of(next(text for text in embeddings.texts if "about Three" in text)))
        assert record["embedding"] == pytest.approx(expected / np.linalg.norm(expected), abs=0.01)

    site.routes |= {"/p2": article("Long", "Café", "Five"), "/p3": redirect("/moved"), "/moved": site.routes["/p3"]}
    site.routes |= {"/p4": 404, "/p5": html("Page 5", "/new"), "/new": html("New")}
    imported(server, base, site)
    assert assert_equal(api, base, stores) == {"/", "/p1", "/p2", "/moved", "/p5", "/p6", "/new"}

    documents = api.documents(base)
    api.patch(f"{base}/documents/{documents['/p2']['id']}", {"title": "Our name"})
    api.delete(f"{base}/documents/{documents['/p6']['id']}")
    server.work()
    assert "/p6" not in assert_equal(api, base, stores)

    site.routes["/p4"] = html("Page 4")
    imported(server, base, site)
    assert "/p4" in assert_equal(api, base, stores)
    stores["qdrant"].forget()
    imported(server, base, site)
    assert {seen.method + seen.path for seen in stores["qdrant"].seen} == {
        "GET/collections/pages",
        "POST/collections/pages/points/scroll",
    }


def test_a_store_is_repaired_and_shared_and_emptied(server, website, stores, monkeypatch):
    api, site = server.api, website(tree(4))
    base, other = (api.knowledge_base(slug, data_connectors=settings_of(stores)) for slug in ("docs", "other"))
    for each in (base, other):
        imported(server, each, site)
    stores["qdrant"].drop()
    stores["pgvector"].run("UPDATE pages SET document_id = 'of a lost backup' WHERE title = 'Page 1'")
    server.go(DAY)
    assert assert_equal(api, base, stores) == assert_equal(api, other, stores) == set(site.routes)

    api.patch(f"{other}/documents/{api.documents(other)['/']['id']}", {"title": "a\0b"})
    server.work()
    assert "a\ufffdb" in {each["title"] for each in stores["pgvector"].records()}
    api.delete(other)
    server.work()
    assert [{each["knowledge_base"] for each in store.records()} for store in stores.values()] == [{"docs"}] * 2
    assert server.service.store.delivery_cursors.where() == []

    before = [sorted(each["embedding"] for each in store.records()) for store in stores.values()]
    monkeypatch.setenv("SITEWELL_EMBEDDING_MODEL", "large-16")
    server.go(DAY)
    assert all("8 dimensions, but" in each["error"] for each in api.items(f"{base}/destinations"))
    assert [sorted(each["embedding"] for each in store.records()) for store in stores.values()] == before
    for store in stores.values():
        store.drop()
    server.go(300)
    assert_equal(api, base, stores)
    assert {len(each["embedding"]) for store in stores.values() for each in store.records()} == {16}


def test_two_tenants_with_one_slug_share_a_store(server, website, stores):
    def owners():
        return [{each["knowledge_base_id"] for each in store.records()} for store in stores.values()]

    site, ids = website(tree(1)), []
    for api in (server.api, server.new_tenant("other")):
        base = api.knowledge_base(data_connectors=settings_of(stores))
        api.post(f"{base}/imports", {"urls": [site.url], "delay": 0})
        server.go(1)
        ids.append(api.items(f"{base}/destinations")[0]["knowledge_base_id"])
    assert (len(set(ids)), owners()) == (2, [set(ids)] * 2)
    api.delete(base)
    server.work()
    assert owners() == [{ids[0]}] * 2


def test_a_revoked_keys_store_is_told_only_of_removals(server, website, stores):
    api, site, key = server.api, website(tree(2)), server.api.post("/keys", {})
    base = Api(api.url, key["key"]).knowledge_base(data_connectors=settings_of(stores))
    imported(server, base, site)
    api.delete(f"/keys/{key['id']}")
    site.routes |= {"/": html("Edited", "/p1")}
    api.delete(f"{base}/documents/{api.documents(base)['/p1']['id']}")
    imported(server, base, site)
    assert [{each["title"] for each in store.records()} for store in stores.values()] == [{"Page 0"}] * 2
    api.patch(base, {"data_connectors": {kind: {} for kind in stores}})
    server.work()
    assert_equal(api, base, stores)


def test_a_deletion_does_not_wait_for_the_model(server, website, stores, embeddings):
    api, site = server.api, website(tree(4))
    base = api.knowledge_base(data_connectors=settings_of(stores))
    imported(server, base, site)
    embeddings.is_down, site.routes["/p1"] = True, html("Edited")
    imported(server, base, site)
    api.delete(f"{base}/documents/{api.documents(base)['/p2']['id']}")
    server.go(300)
    assert all("answered 503" in each["error"] for each in api.items(f"{base}/destinations"))
    assert [{each["title"] for each in store.records()} for store in stores.values()] == [
        {"Page 0", "Page 1", "Page 3"}
    ] * 2
    embeddings.is_down = False
    server.go(300)
    assert_equal(api, base, stores)


def test_work_can_stop_after_any_write(server, website, stores, monkeypatch):
    """Every second write is made but not confirmed, and each turn ends after one step. Meanwhile an edit is undone."""
    monkeypatch.setattr("sitewell.jobs.tasks.vector_stores._TURN_SECONDS", 1e-9)
    versions = [article("Long", *(f"{word} {number}" for number in range(7))) for word in ("Old", "New")]
    api, site, writes = server.api, website(tree(3) | {"/p1": versions[0]}), count()
    base = api.knowledge_base(data_connectors=settings_of(stores))
    imported(server, base, site)
    stores["qdrant"].on_write = lambda: 503 if next(writes) % 2 else None
    for version in reversed(versions):
        site.routes["/p1"] = version
        imported(server, base, site)
    for _ in range(6):
        server.go(300)
    assert_equal(api, base, stores)
    assert next(writes) > 2


def test_the_stores_catch_up_after_a_kill_in_the_middle_of_a_write(own_server, website, stores, embeddings):
    server = own_server(embedding_url=embeddings.url, embedding_model="small-8")
    api, site = server.api(), website(tree(2) | {"/p1": article("Long", *(f"Part {each}" for each in range(70)))})
    base = api.knowledge_base()
    api.imported(base, site.url)
    stores["qdrant"].on_write = lambda: server.process.send_signal(signal.SIGKILL)
    with suppress(OSError):
        api.patch(base, {"data_connectors": settings_of(stores)})
    wait_until(lambda: server.process.poll() is not None)
    assert 0 < len(stores["qdrant"].records()) < 70
    stores["qdrant"].on_write = lambda: None
    server.start()
    wait_until(lambda: all(each["in_sync"] for each in api.items(f"{base}/destinations")))
    assert assert_equal(api, base, stores) == set(site.routes)
    assert Qdrant.KEY not in server.log + json.dumps(api.get(base))


def test_a_test_changes_nothing_and_names_the_cause(stores, embeddings, website, monkeypatch):
    qdrant, pgvector = stores.values()
    assert all("will make the" in tried(kind, store.settings).message for kind, store in stores.items())
    assert (qdrant.client.get_collections().collections, pgvector.run("SELECT to_regclass('pages') AS t")) == (
        [],
        [{"t": None}],
    )
    pgvector.run("CREATE TABLE own (id integer); CREATE ROLE guest LOGIN")
    named = {"url": pgvector.url.replace("127.0.0.1", "localhost")}
    failures = [
        ("HTTP 401: Invalid API key [secret]", tried("qdrant", qdrant.settings | {"api_key": "wrong"})),
        ("does not answer as Qdrant", tried("qdrant", {"url": website({"*": html("Home")}).url})),
        ("HTTP 404", tried("qdrant", {"url": website({}).url})),
        (REFUSAL, tried("qdrant", qdrant.settings, allowed=())),
        (REFUSAL, tried("pgvector", named, allowed=())),
        ("no column embedding", tried("pgvector", pgvector.settings | {"table": "Own"})),
        ("lacks pgvector", tried("pgvector", {"url": pgvector.url.replace("sitewell@", "guest@")})),
        ('database "none" does not exist', tried("pgvector", {"url": f"{pgvector.url.rpartition('/')[0]}/none"})),
        ("does not support SSL", tried("pgvector", {"url": f"{pgvector.url}?sslmode=require"})),
    ]
    monkeypatch.setenv("SITEWELL_EMBEDDING_MODEL", "none")
    failures.append(("needs an embedding model", tried("qdrant", qdrant.settings)))
    assert [(words, outcome) for words, outcome in failures if outcome.ok or words not in outcome.message] == []


@pytest.mark.parametrize("ending", ["asks for a password", "says nothing", "floods"])
def test_a_database_gets_nothing_of_the_machines_and_cannot_hold_a_worker(ending, embeddings, monkeypatch, tmp_path):
    (tmp_path / "pgpass").write_text("*:*:*:*:the-machines")
    (tmp_path / "pgpass").chmod(0o600)
    for name, value in {"PASSWORD": "the-machines", "PASSFILE": tmp_path / "pgpass", "OPTIONS": "the-machines"}.items():
        monkeypatch.setenv(f"PG{name}", str(value))
    load_embedder()
    monkeypatch.setattr("sitewell.limits.DELIVERY_SECONDS", 0.3 if ending == "says nothing" else 15)
    ready = b"R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I"
    answers = {"asks for a password": b"R\0\0\0\x08\0\0\0\x03", "floods": ready + b"T\x30\0\0\0" + bytes(8_000_000)}
    heard = []

    def serve():
        with listener.accept()[0] as client, suppress(OSError):
            heard.append(client.recv(1000))
            client.sendall(answers.get(ending, b""))
            heard.extend(iter(lambda: client.recv(1000), b""))

    url = "postgresql://tenant@127.0.0.1:{}/db?sslmode=disable"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=serve, daemon=True)).start()
        outcome = tried("pgvector", {"url": url.format(listener.getsockname()[1])})
        thread.join(10)
    assert (outcome.ok, thread.is_alive(), "no answer within" in outcome.message) == (
        False,
        False,
        ending == "says nothing",
    )
    assert b"tenant" in heard[0]
    assert b"the-machines" not in b"".join(heard)


@pytest.mark.parametrize(
    "given",
    [
        " Postgres://app:p%40ss@DB.example.com/shop?sslmode=require&application_name=x\n",
        "postgresql+psycopg://app@db.example.com:5432/shop?password=p%40ss&sslmode=require",
        "host=db.example.com user=app password='p@ss' dbname=shop sslmode=require",
    ],
)
def test_a_dsn_is_shown_without_its_password(given):
    store = vector_stores.Pgvector(url=given)
    shown = {"url": "postgresql://app@db.example.com:5432/shop?sslmode=require", "table": "sitewell_chunks"}
    assert (store.shown(), store.password) == (shown, "p@ss")
    stored = {"pgvector": store.model_dump()}
    moved = {"url": shown["url"].replace("db.", "other.")}
    assert [merged(stored, {"pgvector": edit})["pgvector"].get("password") for edit in (shown, moved)] == ["p@ss", None]


@pytest.mark.parametrize(
    "given",
    [
        "postgresql:///shop?user=app",
        "postgresql://app@%2Ftmp%2Fsockets/shop",
        "user=app host=@abstract",
        "postgresql://app@a.example,b.example/shop",
        "postgresql://a.example/shop",
        "postgresql://app:1/hidden@a.example/shop?user=app",
        "postgresql://app:hid@den@a.example/shop",
        "https://app:hidden@a.example/",
        *(
            f"postgresql://app:hidden@a.example/shop?{name}=/tmp/hidden"
            for name in ("host", "hostaddr", "service", "passfile", "sslrootcert", "sslkey", "sslkeylogfile", "sslmode")
        ),
    ],
)
def test_a_dsn_names_one_host_and_no_file(given):
    with pytest.raises(ValidationError) as refusal:
        vector_stores.Pgvector(url=given)
    assert "hid" not in refusal.value.errors()[0]["msg"]


def test_only_a_knowledge_base_takes_a_vector_store_and_only_at_an_allowed_address(server, website):
    api, site = server.api, website({})
    base, qdrant = api.knowledge_base(), {"qdrant": {"url": site.url}}
    assert "whole knowledge base" in api.refusal(
        "POST", f"{base}/imports", {"urls": [site.url], "dataConnectors": qdrant}
    )
    server.service.guard = Guard()
    for connectors in (qdrant, {"pgvector": {"url": f"postgresql://app@{site.host}/shop"}}):
        assert REFUSAL in api.refusal("PATCH", base, {"data_connectors": connectors})
