"""One tenant's work does not hold up another's."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack

import pytest
from commands import wait_until
from servers import KEY, Api
from websites import Answer, html, tree

from sitewell import precedence
from sitewell.api.access import TheCaller
from sitewell.crawling.policy.pacing import Pacer, _Host
from sitewell.jobs.waiting import WaitingTasks
from sitewell.service.crawls import following, lifecycle
from sitewell.service.crawls.requests import JobState
from sitewell.service.tenants import keys
from sitewell.store.frontier import Frontier
from sitewell.store.records import Entry
from sitewell.store.server.records import TaskKind
from sitewell.store.server.store import Store


def test_each_tenants_oldest_task_is_issued_before_anyones_next(stepped):
    tasks = stepped().service.store.tasks
    for due_at, subject in enumerate(["a1", "a2", "a3", "b1", "c1", "b2"]):
        tasks.enqueue(TaskKind.SLICE, subject, due_at, tenant=subject[0])
    assert [task.subject for task in tasks.issue(10, limit=5)] == ["a1", "b1", "c1", "a2", "b2"]
    assert [task.subject for task in tasks.issue(10)] == ["a3"]


def test_waiting_for_a_pace_or_a_receiver_holds_no_slot(own_server, database_url, website, receiver):
    """Nothing of the first tenant ends before the test does, and there is one slot for crawls."""
    server, is_over = own_server(database_url, crawl_slots=1), threading.Event()
    store = Store(database_url or server.data / "sitewell.db")
    api, other = server.api(), server.api(keys.create(store, "other")[1])
    robots = Answer("User-agent: *\nCrawl-delay: 300\n", type="text/plain")
    polite, quick = website(tree(2) | {"/robots.txt": robots}), website(tree(1))
    hung = website({"*": lambda _: is_over.wait(120) and 200})
    with store.database:
        try:
            hook = {"url": hung.url, "on_website_status": True}
            slow = [api.background(polite.url, webhook=hook) for _ in range(2)]
            mine = other.background(quick.url, webhook={"url": receiver.url, "on_find": True})
            assert other.ended(mine)["counts"]["kept"] == other.delivered(mine)[0]["delivered"] == 1

            def waiting():
                return sorted(task.kind for task in store.tasks.where() if task.waits_in)

            wait_until(lambda: waiting() == ["delivery", "delivery", "slice", "slice"], 60)
            assert ([api.get(f"/crawls/{each}")["status"] for each in slow], polite.paths) == (["running"] * 2, [])
        finally:
            is_over.set()


def test_a_waiting_task_is_lost_only_with_its_process(stepped):
    service, is_over = stepped().service, threading.Event()
    tasks = service.store.tasks
    tasks.enqueue(TaskKind.SLICE, "job", 0, "a")
    (task,) = tasks.issue(1)
    waiting = WaitingTasks(service, lambda _, release_slot: (release_slot(), is_over.wait(60)))
    waiting.run(task)
    tasks.void(task)  # As one would that read the row just before, and then found its workflow ended.
    (stored,) = tasks.issued_before(2)
    successor = WaitingTasks(service, print)
    assert (waiting.lost([stored]), successor.lost([stored])) == ([], [stored])
    tasks.void(stored)
    assert [(each.subject, each.waits_in) for each in tasks.issue(2)] == [("job", None)]
    is_over.set()


def test_a_tenants_pages_are_not_read_behind_anothers(stepped, website):
    server = stepped()
    job = server.service.store.jobs.one(id=server.api.background(website(tree(1)).url))
    state, sessions = JobState.of(server.service, job), server.engine.sessions

    def session(name):
        return sessions.of(job._replace(id=name, tenant=name[0]), state)

    async def pools():
        async with AsyncExitStack() as stack:
            async with session("b1"):
                leases = [await stack.enter_async_context(session("a1"))]
            leases += [await stack.enter_async_context(session(name)) for name in ("a2", "b2")]
            return [lease.session.fetcher.resources for lease in leases]

    first, second, other = server.engine.run(pools())
    assert first is second is not other


def test_a_slice_leaves_the_pages_that_wait_for_their_turn(stepped, website, monkeypatch):
    monkeypatch.setattr("sitewell.jobs.tasks.slices._SLICE_SECONDS", 0)
    monkeypatch.setattr("sitewell.jobs.tasks.slices._WATCH_SECONDS", 0.01)
    server, site = stepped(), website(tree(6, branching=5))
    crawl_id = server.api.background(site.url, delay=150)
    tasks, slices = server.service.store.tasks, 0
    while due := tasks.issue(server.now):
        for task in due:
            slices += task.kind == TaskKind.SLICE
            server._runner.run(task)
    assert (len(server.api.pages(crawl_id)), site.paths) == (6, ["/", "/p1", "/p2", "/p3", "/p4", "/p5"])
    assert slices > 3


@pytest.mark.parametrize(
    ("gaps", "sent"),
    [
        ({"a": 2, "b": 2}, "a.b.a.b.a.b."),
        ({"a": 1, "b": 4}, "abaaabaaabaa"),
        ({"a": 300, "b": 1}, "abbbbbbbbbbb"),
        ({"a": 1, "b": 5, "c": 5}, "abaaaacaaaab"),
    ],
)
def test_crawls_of_one_host_take_turns(gaps, sent):
    host, order = _Host(), ""
    for tick in range(len(sent)):
        # Each asks twice, as a waiting crawl does, and the first to ask is always the same.
        order += "".join(name for name in [*gaps, *gaps] if not host.take_turn(name, gaps[name] / 8, tick / 8)) or "."
    assert order == sent


def test_the_pace_among_processes_is_the_shorter_of_two_gaps(postgres):
    store = Store(postgres.new_database())
    with store.database:
        turn = store.hosts.take_turn
        assert (turn("site", 1e-9), turn("site", 300), turn("site", 1e-9)) == (0, 0, 0)
        assert 100 < turn("site", 200) <= 200


def test_a_crawl_keeps_its_own_gap_whatever_others_do():
    async def main():
        polite, fast = Pacer("one.test", 300), Pacer("one.test", 0)
        await polite.wait_for_turn()
        second = asyncio.create_task(polite.wait_for_turn())
        await fast.wait_for_turn()
        await asyncio.sleep(0)
        assert (second.done(), polite.wait_left > 200) == (False, True)

    asyncio.run(main())


@pytest.fixture
def patient(monkeypatch):
    """No request gets old or idle while a test runs."""
    for name in ("_YOUNG_SECONDS", "_ACTIVE_SECONDS", "_LONGEST_HOLD"):
        monkeypatch.setattr(precedence, name, 60)


def stands_still(step, until):
    thread = threading.Thread(target=step, daemon=True)
    thread.start()
    thread.join(0.1)
    was_alive = thread.is_alive()
    until()
    thread.join(30)
    return was_alive and not thread.is_alive()


@pytest.mark.parametrize("release", [precedence.give_way, precedence.rest])
def test_bulk_work_stands_still_while_a_request_is_served(stepped, patient, release):
    server = stepped()
    keys = server.service.store.keys

    def write():
        with server.service.store.transaction():
            pass

    for step in (keys.count, write, lambda: server.engine.run(asyncio.sleep(0))):
        with precedence.going_first():
            assert keys.count() == 1
            assert stands_still(step, until=release)


def test_only_a_few_requests_of_one_tenant_are_urgent(patient):
    urgent = []
    with ExitStack() as stack:
        for tenant in "aaaaab":
            stack.enter_context(precedence.going_first())
            precedence.name_tenant(tenant)
            urgent.append(precedence.is_urgent())
    assert urgent == [True, True, True, True, False, True]


def test_bulk_work_gets_a_quarter_of_the_time_under_endless_requests():
    allowance = precedence._Allowance()
    held = [allowance.may_hold(True, tick / 100) for tick in range(1, 6_000)]
    assert sum(held) / len(held) == pytest.approx(0.75, abs=0.02)


def test_a_scrape_passes_the_queue_and_is_lost_only_with_its_process(stepped, website, patient):
    server, site, started = stepped(), website(tree(2)), []
    service, tasks = server.service, server.service.store.tasks
    service.start_urgent = started.append
    server.api.background(site.url)
    with server.api.send("POST", "/scrape", {"url": site.url}, stream=True) as reply:
        server.work()
        (task,) = started
        assert server.api.get(f"/crawls/{task.subject}")["status"] == "queued"
        (lost,) = WaitingTasks(service, print).lost(tasks.issued_before(server.now + 1))
        tasks.void(lost)
        server.work()
        assert [page["url"] for page in reply.json()] == [site.url]


def test_one_tenant_cannot_take_every_thread(stepped):
    server, is_over, inside = stepped(), threading.Event(), []
    other = server.new_tenant("other")

    @server.app.get("/keys/slow/route")
    def slow(caller: TheCaller):
        inside.append(caller)
        is_over.wait(60)

    server.app.router.routes.insert(0, server.app.router.routes.pop())
    with ThreadPoolExecutor(45) as threads:
        replies = [threads.submit(Api(other.url, KEY).get, "/keys/slow/route") for _ in range(45)]
        try:
            wait_until(lambda: len(inside) >= 12)
            assert (len(other.items("/keys")), len(inside)) == (1, 12)
        finally:
            is_over.set()
    assert [reply.result() for reply in replies] == [None] * 45


def test_a_large_crawl_is_not_counted_at_every_poll(stepped, website, monkeypatch):
    monkeypatch.setattr(lifecycle, "_URLS_COUNTED_A_SECOND", 3)
    server = stepped()
    job = server.service.store.jobs.one(id=server.api.background(website(tree(1)).url))
    frontier = Frontier(server.service.store.database, job.crawl_id)

    def pending_with(count):
        frontier.put([Entry(f"key{number}", f"url{number}", 1, 1) for number in range(count)])
        return server.api.get(f"/crawls/{job.id}")["counts"]["pending"]

    start = pending_with(0)
    assert [pending_with(count) - start for count in (1, 6, 7)] == [1, 6, 6]
    server.now += 2.5
    assert pending_with(7) - start == 7
    pending_with(8)
    assert server.api.post(f"/crawls/{job.id}/cancel")["counts"]["pending"] == 0


def test_a_reader_that_is_slow_has_not_left(stepped, website, monkeypatch):
    monkeypatch.setattr(following, "_PRESENCE_SECONDS", 0.01)
    server, site = stepped(), website({"/": html("Home")})
    # Never asking for another batch is what a full connection does to a stream.
    monkeypatch.setattr("sitewell.api.streams._batches", lambda *_: _stalled())
    with server.api.send("POST", "/crawl", {"url": site.url}, stream=True) as reply:
        crawl_id = reply.headers["X-Crawl-Id"]
        server.now += 1_000
        wait_until(lambda: server.service.store.jobs.one(id=crawl_id).read_at > server.now)
        server.work(crawling=False)
        assert server.api.get(f"/crawls/{crawl_id}")["status"] == "queued"


async def _stalled():
    await asyncio.Event().wait()
    yield []
