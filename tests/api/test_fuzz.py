"""Made-up requests for every route. The server is stepped and never works, so no made-up URL is ever requested."""

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from websites import tree

from sitewell.deliver.probe import Outcome
from sitewell.service.crawls import following, lifecycle


def test_no_request_gives_a_server_error(request, stepped, website, monkeypatch):
    server, site = stepped(), website(tree(3))
    api = server.api
    base = api.knowledge_base()
    source = api.post(f"{base}/sources", {"name": "Site", "pages": [site.url]})
    schedule = api.post("/knowledge_base/crawl-schedules", {"knowledgeBase": "docs", "payload": {"urls": [site.url]}})
    server.work()
    real = {"slug": "docs", "source_id": source["id"], "crawl_id": source["crawl_id"], "schedule_id": schedule["id"]}
    real["import_id"] = source["crawl_id"]
    real["key_id"] = api.post("/keys", {})["id"]
    real["document_id"] = api.documents(base)["/"]["id"]

    def until_cancelled(service, job, after, render):
        lifecycle.conclude(service, job)
        return follow(service, job, after, render)

    async def unsent(route, guard):
        return Outcome(ok=False, message="Not sent.")

    monkeypatch.setattr("sitewell.api.routes.destinations.probe", unsent)
    follow = following.follow
    for module in ("sitewell.service.crawls.following", "sitewell.api.streams"):
        monkeypatch.setattr(f"{module}.follow", until_cancelled)
    operations = [each.ok() for each in schemathesis.openapi.from_dict(api.get("/openapi.json")).get_all_operations()]
    examples = 150 if request.config.getoption("--long") else 4
    seeded = settings(
        derandomize=True, database=None, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    assert len(operations) > 40
    # What a route deletes must be there for the others, so the deepest deletions come first of the last.
    for operation in sorted(operations, key=lambda each: (each.method == "delete", -len(each.path))):
        if operation.path.startswith("/v1"):
            continue

        @settings(seeded, max_examples=examples)
        @given(operation.as_strategy() | operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE))
        def ask(case):
            if case.path_parameters and len(str(case.path_parameters)) % 4:
                case.path_parameters = {name: real[name] for name in case.path_parameters}
            reply = case.call(api.url, session=api.session, headers={"Authorization": f"Bearer {api.key}"})
            case.validate_response(reply, checks=[not_a_server_error])

        ask()
