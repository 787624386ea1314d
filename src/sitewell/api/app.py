"""The routes, put together."""

from fastapi import FastAPI

from sitewell.api import (
    crawl_routes,
    document_routes,
    knowledge_base_routes,
    mcp_routes,
    monitoring,
    schedule_routes,
    search_routes,
    source_routes,
    spider_routes,
)
from sitewell.api.access import TheCaller
from sitewell.api.failures import Failure, explain_failures
from sitewell.api.intake import Intake
from sitewell.api.lists import Json
from sitewell.service.service import Service
from sitewell.version import VERSION


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="Sitewell",
        version=VERSION,
        openapi_url=None,  # Its own route would need no key.
        responses={"4XX": {"model": Failure}},
    )
    app.state.service = service
    app.include_router(spider_routes.router)
    app.include_router(spider_routes.router, prefix="/v1")
    # Schedules come before knowledge bases, or their path would be taken for a slug.
    for routes in (crawl_routes, schedule_routes, knowledge_base_routes, document_routes, source_routes, monitoring):
        app.include_router(routes.router)
    app.include_router(search_routes.router)
    app.include_router(mcp_routes.router)

    @app.get("/openapi.json", include_in_schema=False)
    def openapi(_: TheCaller) -> Json:
        return app.openapi()

    explain_failures(app)
    app.add_middleware(Intake)
    app.add_middleware(monitoring.Observer)
    return app
