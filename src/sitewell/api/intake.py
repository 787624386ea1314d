"""Reads a request's body, within the limit, as JSON whatever its content type says."""

import json
import math

from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sitewell import limits, precedence
from sitewell.api.errors import failure

_TOO_LARGE = f"the request is larger than the limit of {limits.REQUEST_BYTES // limits.MB} MB"
_TOO_MANY = (
    f"the request holds more than the limit of {limits.REQUEST_TEXTS:,} texts in lists, "
    f"or {limits.REQUEST_VALUES:,} other values"
)
_SMALL_BYTES = 20_000


class _TooManyValuesError(Exception):
    pass


class Intake:
    """Spider's clients use the content type to choose the reply's format, so it is kept as `state.content_type`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        with precedence.going_first():
            return await self._serve(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] in ("GET", "HEAD"):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            if (body := await _within_limit(request)) is None:
                return await failure(413, _TOO_LARGE)(scope, receive, send)
            body = await run_in_threadpool(_large_as_utf8, body) if len(body) > _SMALL_BYTES else _as_utf8(body)
        except _TooManyValuesError:
            return await failure(413, _TOO_MANY)(scope, receive, send)
        except ValueError as error:
            return await failure(400, f"the body is not valid JSON in UTF-8: {error}")(scope, receive, send)
        except ClientDisconnect:
            return None
        request.state.content_type = request.headers.get("content-type", "").lower()
        MutableHeaders(scope=scope).update({"content-type": "application/json", "content-length": str(len(body))})
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)


def _large_as_utf8(body: bytes) -> bytes:
    precedence.give_way()
    return _as_utf8(body)


def _as_utf8(body: bytes) -> bytes:
    """Each value is checked later on the event loop, and can give an error of its own, so their number is limited."""
    if not body:
        return body
    body = body.decode(json.detect_encoding(body)).encode()
    # It holds the interpreter for a tenth of the time that `json` would, and refuses NaN and half characters.
    values, texts = [from_json(body, allow_inf_nan=False)], 0
    for each in values:
        if isinstance(each, dict):
            values += each.values()
        elif isinstance(each, list):
            others = [
                item for item in each[: limits.REQUEST_TEXTS + limits.REQUEST_VALUES] if not isinstance(item, str)
            ]
            values += others
            texts += len(each) - len(others)
        elif isinstance(each, float) and math.isinf(each):
            raise ValueError("a number is out of range")
        if len(values) > limits.REQUEST_VALUES or texts > limits.REQUEST_TEXTS:
            raise _TooManyValuesError
    return body


async def _within_limit(request: Request) -> bytes | None:
    if int(request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            return None
    return bytes(body)
