"""The routes, put together."""

from fastapi import FastAPI

from sitewell.api.access import TheCaller, reads
from sitewell.api.errors import Failure, explain_failures
from sitewell.api.firecrawl import routes as firecrawl
from sitewell.api.intake import Intake
from sitewell.api.lists import Json
from sitewell.api.routes import (
    crawls,
    destinations,
    documents,
    imports,
    keys,
    knowledge_bases,
    mcp,
    monitoring,
    schedules,
    search,
    sources,
)
from sitewell.api.spider import routes as spider
from sitewell.service.service import Service
from sitewell.version import VERSION


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="Sitewell",
        version=VERSION,
        openapi_url=None,  # Its own route would need no key.
        responses={"4XX": {"model": Failure}},
    )
    app.state.service, app.state.thread_shares = service, {}
    app.include_router(spider.router)
    app.include_router(spider.router, prefix="/v1")
    app.include_router(firecrawl.router)
    # Schedules come before knowledge bases, or their path would be taken for a slug.
    for routes in (
        crawls,
        schedules,
        knowledge_bases,
        imports,
        destinations,
        documents,
        sources,
        monitoring,
        search,
        mcp,
        keys,
    ):
        app.include_router(routes.router)

    @app.get("/openapi.json", include_in_schema=False)
    @reads
    def openapi(_: TheCaller) -> Json:
        return app.openapi()

    explain_failures(app)
    app.add_middleware(Intake)
    app.add_middleware(monitoring.Observer)
    return app
