import json
from datetime import UTC, datetime, timedelta

import pytest
from commands import wait_until
from stepping import DAY, HOUR
from websites import html, tree

from sitewell import limits

SCHEDULES = "/knowledge_base/crawl-schedules"


@pytest.fixture
def site(website):
    return website(tree(2))


def schedule(api, site, payload=None, **config):
    """Its path. By default it fires daily at 09:00 UTC from the first day."""
    if not api.items("/knowledge_base"):
        api.knowledge_base()
    config = {"startDate": "2031-01-01", "repeat": "day"} | config
    body = {"knowledgeBase": "docs", "config": config, "payload": {"urls": [site.url], "delay": 0} | (payload or {})}
    return f"{SCHEDULES}/{api.post(SCHEDULES, body, status=201)['id']}"


def outcomes(api, path):
    return [run["skipped"] or "ran" for run in api.get(path)["runs"]]


def test_the_five_routes(stepped, site):
    server = stepped()
    api, stranger = server.api, server.new_tenant("other")
    api.knowledge_base()
    made = api.post(SCHEDULES, {"knowledgeBase": "docs", "payload": {"urls": [site.host]}})
    assert made["config"] == {
        "startDate": "2031-01-01",
        "time": "09:00",
        "repeat": "weekday",
        "utcOffset": "+00:00",
        "timezone": None,
    }
    defaults = {
        "urls": [site.url],
        "useSitemap": False,
        "documentParser": False,
        "extractImages": False,
        "respectRobotsTxt": True,
    }
    assert made["payload"].items() >= (defaults | {"timeout": 30, "maxRetry": 3, "maxDepth": 3, "maxPages": 10}).items()
    path = f"{SCHEDULES}/{made['id']}"
    assert api.items(SCHEDULES, knowledgeBase="docs") == [made] == [api.get(path)] == [api.patch(path, made)]
    assert stranger.items(SCHEDULES) == []
    stranger.refusal("DELETE", path, status=404)

    changed = api.patch(path, {"config": {"timezone": "Europe/Paris", "time": "7:30"}, "payload": {"maxPages": None}})
    assert (changed["config"]["utcOffset"], changed["nextRunAt"]) == (None, "2031-01-01T07:30:00+01:00")
    assert changed["payload"] == made["payload"] | {"maxPages": None}
    changed = api.patch(path, {"config": {"utcOffset": "+05:45"}})
    assert (changed["config"]["timezone"], changed["nextRunAt"]) == (None, "2031-01-01T07:30:00+05:45")
    api.delete(path)
    server.go(2 * DAY)
    assert api.items("/crawls") == api.items(SCHEDULES) == []


def test_bad_input_names_its_field_and_changes_nothing(stepped, site):
    server = stepped(at="2031-01-01T08:00Z")
    api = server.api
    path = schedule(api, site)
    before = api.get(path)
    for field, config in [
        ("config.startDate", {"startDate": "2030-12-31"}),
        ("config.time", {"time": "07:59"}),
        ("config.time", {"time": "25:00"}),
        ("config.startDate", {"startDate": "2031-02-30"}),
        ("config.repeat", {"repeat": "minute"}),
        ("config.utcOffset", {"utcOffset": "two"}),
        ("config.timezone", {"timezone": "Mars/Olympus"}),
        ("config", {"timezone": "Europe/Paris", "utcOffset": "+01:00"}),
    ]:
        assert api.refusal("PATCH", path, {"config": config}).startswith(f"{field}: ")
        body = {
            "knowledgeBase": "docs",
            "config": {"startDate": "2031-01-01"} | config,
            "payload": {"urls": [site.url]},
        }
        assert api.refusal("POST", SCHEDULES, body).startswith(f"{field}: ")
    assert api.refusal("PATCH", path, {"isActive": False, "payload": {"urls": ["no url"]}}).startswith("payload.urls: ")
    assert api.items(SCHEDULES) == [before]
    server.go(3 * DAY)
    assert api.patch(path, {"config": {"repeat": "week"}})["nextRunAt"] == "2031-01-08T09:00:00+00:00"


def test_a_destinations_secrets_are_kept_but_never_sent_back(stepped, site):
    server = stepped()
    supabase = {"url": site.url, "anonKey": "anon-secret", "table": "pages"}
    path = schedule(server.api, site, {"dataConnectors": {"supabase": supabase}})
    shown = server.api.get(path)
    assert "anon-secret" not in json.dumps(shown)
    server.api.patch(path, {"payload": shown["payload"] | {"maxPages": 1}})
    site.routes["*"] = 201
    server.go(9 * HOUR)
    assert site.request_for("/rest/v1/pages?on_conflict=id").headers["apikey"] == "anon-secret"


def test_missed_ticks_give_one_run_and_a_pause_gives_none(stepped, site):
    server = stepped()
    api, path = server.api, schedule(server.api, site)
    server.go("2031-01-01T08:59:59Z")
    assert outcomes(api, path) == []
    server.go("2031-01-05T12:00Z")
    (run,) = api.get(path)["runs"]
    assert (api.get(f"/crawls/{run['crawlId']}")["status"], len(api.documents("/knowledge_base/docs"))) == (
        "completed",
        2,
    )
    assert api.patch(path, {"isActive": False})["nextRunAt"] is None
    server.go("2031-01-09T12:00Z")
    assert api.patch(path, {"isActive": True})["nextRunAt"] == "2031-01-10T09:00:00+00:00"
    server.work()
    assert outcomes(api, path) == ["ran"]


def test_those_that_meet_the_cap_run_when_a_slot_frees_and_tenants_take_turns(stepped, site):
    server = stepped()
    api, other = server.api, server.new_tenant("other")
    paths, others = [schedule(api, site) for _ in range(4)], schedule(other, site)
    server.go(9 * HOUR, crawling=False)
    server.go(HOUR, crawling=False)
    assert [outcomes(api, path) for path in paths] == [["ran"]] + [["concurrency_cap"]] * 3
    assert outcomes(other, others) == ["ran"]
    api.patch(paths[3], {"isActive": False})
    server.work()
    assert [outcomes(api, path) for path in paths[1:]] == [["concurrency_cap", "ran"]] * 2 + [["concurrency_cap"]]
    assert api.get(paths[1])["nextRunAt"] == "2031-01-02T09:00:00+00:00"


def test_running_now_keeps_the_cap_and_the_calendar(stepped, site):
    server = stepped(max_scheduled_crawls=1)
    api, first, paused = server.api, schedule(server.api, site), schedule(server.api, site)
    api.patch(paused, {"isActive": False})
    server.new_tenant("other").refusal("POST", f"{first}/run", status=404)
    run = api.post(f"{first}/run", status=202)
    assert "already_running" in api.refusal("POST", f"{first}/run", status=409)
    assert api.post(f"{paused}/run")["skipped"] == "concurrency_cap"
    server.work()
    assert (api.get(first)["runs"], api.get(f"/crawls/{run['crawlId']}")["counts"]["added"]) == ([run], 2)
    assert outcomes(api, paused) == ["concurrency_cap", "ran"]
    assert [api.get(path)["nextRunAt"] for path in (first, paused)] == ["2031-01-01T09:00:00+00:00", None]


def test_an_hourly_schedule_runs_in_both_of_a_repeated_hour(stepped, site):
    server = stepped(at="2031-10-25T23:50Z")
    api = server.api
    path = schedule(api, site, startDate="2031-10-26", time="02:15", repeat="hour", timezone="Europe/Paris")
    for _ in range(3):
        server.go(HOUR)
    assert [run["at"][11:] for run in api.get(path)["runs"]] == ["02:50:00+02:00", "02:50:00+01:00", "03:50:00+01:00"]
    assert api.get(path)["nextRunAt"] == "2031-10-26T04:15:00+01:00"
    plain = {"knowledgeBase": "docs", "config": {"repeat": "hour"}, "payload": {"urls": [site.url]}}
    assert api.post(SCHEDULES, plain)["nextRunAt"] == "2031-10-26T03:00:00+00:00"


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_repeat_keeps_its_wall_time_across_midnight_and_both_clock_changes(stepped, site):
    server = stepped(at="2031-03-28T12:00Z")
    api = server.api
    path = schedule(api, site, startDate="2031-03-28", time="23:30", timezone="Europe/Kyiv")

    def fire(times):
        for _ in range(times):
            due = datetime.fromisoformat(api.get(path)["nextRunAt"]).timestamp()
            server.go(due - server.now - 1)
            server.go(1)
        return [run["at"][5:] for run in api.get(path)["runs"]][-times:]

    assert fire(3) == ["03-28T23:30:00+02:00", "03-29T23:30:00+02:00", "03-30T23:30:00+03:00"]
    # Its start has passed, which must not keep its time from changing. 00:30 there is still yesterday in UTC.
    api.patch(path, {"isActive": False, "config": {"time": "00:30", "repeat": "week", "startDate": "2031-10-19"}})
    server.go("2031-10-20T00:00Z")
    assert api.patch(path, {"isActive": True, "config": {"time": "00:15"}})["nextRunAt"] == "2031-10-26T00:15:00+03:00"
    assert fire(2) == ["10-26T00:15:00+03:00", "11-02T00:15:00+02:00"]


def test_a_slot_is_held_while_its_crawl_lives_and_six_hours_after_its_last_sign(stepped, site):
    server = stepped(max_scheduled_crawls=1)
    api = server.api
    stuck, early, late = (schedule(api, site, time=time) for time in ("09:00", "14:00", "15:01"))
    server.go("2031-01-01T09:00Z", crawling=False)
    api.patch(stuck, {"config": {"time": "10:00"}})
    for moment in ("10:00", "14:00", "15:01"):
        server.go(f"2031-01-01T{moment}Z", crawling=False)
    assert [outcomes(api, path) for path in (stuck, early, late)] == [
        ["ran", "already_running"],
        ["concurrency_cap", "ran"],
        ["concurrency_cap"],
    ]
    assert "6 hours" in api.get(f"/crawls/{api.get(stuck)['runs'][0]['crawlId']}")["error"]


def test_skipped_ticks_never_disable_a_schedule(stepped, site, monkeypatch):
    off = stepped(schedules_enabled=False)
    path = schedule(off.api, site)
    off.go(9 * HOUR)
    on = stepped(at="2031-01-02T00:00Z")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "UNFINISHED_CRAWLS", 0)
        on.go(9 * HOUR)
    on.go(DAY)
    assert outcomes(on.api, path) == [
        "feature_flag_off",
        "dispatch_error: there are already 0 unfinished crawls, which is the limit",
        "ran",
    ]


def test_a_source_repeats_on_the_same_machinery(stepped, site):
    server = stepped(at="2031-01-31T10:00Z")
    api, base = server.api, server.api.knowledge_base()
    made = api.post(f"{base}/sources", {"name": "Site", "pages": [site.url], "repeat": "Monthly"})
    source = f"{base}/sources/{made['id']}"
    assert (made["status"], made["next_run_at"]) == ("updating", "2031-02-28T10:00:00Z")
    assert api.patch(source, {"repeat": "daily"})["next_run_at"] == "2031-02-01T10:00:00Z"
    server.work()
    site.routes["/"] = html("Edited")
    server.go(DAY)
    assert (outcomes(api, source), api.documents(base)["/"]["version"], api.items(SCHEDULES)) == (["ran"], 2, [])
    assert api.patch(source, {"repeat": "never"})["next_run_at"] is None


def test_a_real_schedule_fires_across_a_restart(own_server, database_url, site):
    server = own_server(database_url)
    soon = datetime.now(UTC) + timedelta(seconds=4)
    path = schedule(server.api(), site, startDate=str(soon.date()), time=f"{soon:%H:%M:%S}")
    server.stop()
    api = server.start().api()
    (run,) = wait_until(lambda: api.get(path)["runs"], 60)
    assert api.ended(run["crawlId"])["counts"]["added"] == 2
