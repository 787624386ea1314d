"""Every error as `{"error": text, "status": code}`."""

import json
from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from sitewell.errors import DiskFullError, SitewellError, StoreError, UsageError
from sitewell.service.errors import BusyError, RefusalError
from sitewell.service.forms import described

_TRY_AGAIN = {"Retry-After": "5"}


class Failure(BaseModel):
    error: str
    status: int


def failure(status: int, text: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps({"error": text, "status": status}), status, headers, "application/json")


def explain_failures(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, SitewellError, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(_: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return failure(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return failure(400, described(error.errors()))
        case UsageError():
            return failure(400, str(error))
        case RefusalError():
            return failure(error.status, str(error), _TRY_AGAIN if isinstance(error, BusyError) else None)
        case DiskFullError():
            return failure(503, "the server's disk is full, so nothing can be stored", _TRY_AGAIN)
        case StoreError():
            return failure(503, "the database cannot be used just now; try again", _TRY_AGAIN)
    return failure(500, "Sitewell failed on this request; the server's log has the details")
