"""Spider's client posts a request again when its connection drops, which must not deliver every page twice."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from sitewell import urls
from sitewell.api.spider.translation import Translation
from sitewell.deliver.routes import Route
from sitewell.service.crawls.requests import JobState
from sitewell.service.service import Service
from sitewell.store.server.records import Job, JobKind, Stage

_RETRYING_SECONDS = 60  # The client has given up by then.


def repeated(service: Service, tenant: str, asked: Translation, taken: Sequence[Job]) -> Job | None:
    """The same crawl with the same destinations, if it is running, or was when this server came back just now."""
    if not asked.routes:
        return None
    since = service.started_at if service.clock() < service.started_at + _RETRYING_SECONDS else service.clock()
    jobs = service.store.jobs.unfinished_since(since, tenant=tenant, kind=JobKind.CRAWL)
    return next((job for job in jobs if job not in taken and _is_same(service, job, asked)), None)


def _is_same(service: Service, job: Job, asked: Translation) -> bool:
    base, options = service.store.base(job.knowledge_base_id), asked.crawl.options
    crawl = base.crawl(job.crawl_id)
    if crawl is None or crawl.start_urls != list(dict.fromkeys(map(urls.page_address, asked.crawl.start_urls))):
        return False
    secrets = JobState.of(service, job).options.secrets() if job.stage == Stage.OPEN else {}  # They go at its end.
    cursors = service.store.delivery_cursors.where(job_id=job.id)
    routes = [Route.load(service.vault.open(cursor.sealed)) for cursor in cursors]
    return (
        (crawl.options, secrets) == (options.without_secrets(), options.secrets())
        and json.dumps(job.shape, sort_keys=True) == json.dumps(asdict(asked.shape), sort_keys=True)
        and len(routes) == len(asked.routes)
        and all(route in routes for route in asked.routes)
        and {each.key for each in base.exclusions.where()} == set(asked.known_keys)
    )
