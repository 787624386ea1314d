"""The web app's routes, put together."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from sitewell.ui import pages, session


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Asked for again each time, so that an upgrade never mixes old modules with new ones.
        response.headers.update({"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"})
        return response


def add_web_app(app: FastAPI) -> None:
    mimetypes.add_type("text/javascript", ".js")  # Some Windows registries say text/plain, which no browser runs.
    app.mount("/app/static", _Assets(directory=Path(__file__).with_name("static")))
    for routes in (session, pages):
        app.include_router(routes.router, include_in_schema=False)
