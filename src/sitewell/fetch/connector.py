"""aiohttp's connections, made to accept a repeated Content-Length, as RFC 9110 lets a client and browsers do."""

import re
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_LENGTH = re.compile(rb"(?i)\ncontent-length:([^\n]*)")
_LONGEST_HEAD = 1 << 18


class Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        handler: type[ResponseHandler] = _Handler
        self._factory = partial(handler, loop=self._loop)  # aiohttp has no option for it.


class _Handler(ResponseHandler):
    _head: bytes | None = None  # What has come of a reply, until its headers are whole.

    def set_response_params(self, **params: Any) -> None:
        super().set_response_params(**params)
        self._head = b""

    def data_received(self, data: bytes) -> None:
        if self._head is not None:
            data, self._head = self._head + data, None
            if end := _END_OF_HEAD.search(data):
                data = _with_one_length(data, end.start())
            elif data.startswith(b"HTTP/") and len(data) < _LONGEST_HEAD:
                self._head = data
                return
        super().data_received(data)


def _with_one_length(data: bytes, head_end: int) -> bytes:
    """Lengths that differ stay, and the parser refuses the reply."""
    lengths = [each.strip() for line in _LENGTH.findall(data, 0, head_end) for each in line.split(b",")]
    if len(lengths) < 2 or len(set(lengths)) > 1:
        return data
    return _LENGTH.sub(b"", data[:head_end]) + b"\nContent-Length: %s\r" % lengths[0] + data[head_end:]
