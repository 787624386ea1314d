"""Every error as `{"error": text, "status": code}`, and under /v2 as Firecrawl's clients expect it."""

import json
from collections.abc import Mapping
from typing import Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from sitewell.errors import DiskFullError, SitewellError, StoreError, UsageError
from sitewell.service.errors import BusyError, RefusalError
from sitewell.service.forms import described

_TRY_AGAIN = {"Retry-After": "5"}


class Failure(BaseModel):
    error: str
    status: int


class FirecrawlFailure(Failure):
    success: Literal[False]
    code: str | None = None


class _FailureReply(Response):
    """It is worded when it is sent, as only then is its path sure to be known."""

    def __init__(self, status: int, fields: dict[str, object], headers: Mapping[str, str] | None) -> None:
        super().__init__(status_code=status)
        self._fields, self._given_headers = fields, headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = ({"success": False} if scope["path"].startswith("/v2/") else {}) | self._fields
        await Response(json.dumps(body), self.status_code, self._given_headers, "application/json")(
            scope, receive, send
        )


def failure(status: int, text: str, headers: Mapping[str, str] | None = None, **more: str) -> Response:
    return _FailureReply(status, {"error": text, "status": status, **more}, headers)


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
