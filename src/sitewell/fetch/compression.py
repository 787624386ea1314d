"""Undoes a reply's Content-Encoding. aiohttp would take a stream that ends early for a whole one."""

import sys
import zlib
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

import brotli  # type: ignore[import-untyped]

from sitewell.fetch.reply import cut_short

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"

_BLOCK_BYTES = 1 << 18  # The most that is unpacked at once, so that the caller can stop at its limit.
_MOST_LAYERS = 3


class _Zlib:
    def __init__(self, *, is_gzip: bool) -> None:
        self._is_gzip = is_gzip
        self._stream: Any = None

    @property
    def is_whole(self) -> bool:
        return bool(self._stream.eof)

    def feed(self, data: bytes) -> Iterator[bytes]:
        while True:
            if self._stream is None:
                has_header = data[0] & 0x0F == zlib.DEFLATED  # Some servers send deflate without its zlib header.
                self._stream = zlib.decompressobj(31 if self._is_gzip else 15 if has_header else -15)
            elif self._stream.eof:
                if not (self._is_gzip and data.startswith(b"\x1f")):  # Browsers ignore other bytes after the end.
                    return
                self._stream = zlib.decompressobj(31)
            block = self._stream.decompress(data, _BLOCK_BYTES)
            yield block
            data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
            if not data and len(block) < _BLOCK_BYTES:
                return


class _Brotli:
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    @property
    def is_whole(self) -> bool:
        return bool(self._stream.is_finished())

    def feed(self, data: bytes) -> Iterator[bytes]:
        while not self.is_whole and (block := self._stream.process(data, output_buffer_limit=_BLOCK_BYTES)):
            yield block
            data = b""


class _Zstd:
    def __init__(self) -> None:
        self._stream = zstd.ZstdDecompressor()

    @property
    def is_whole(self) -> bool:
        return self._stream.eof

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data or not (self._stream.needs_input or self._stream.eof):
            if self._stream.eof:
                self._stream = zstd.ZstdDecompressor()
            yield self._stream.decompress(data, _BLOCK_BYTES)
            data = self._stream.unused_data if self._stream.eof else b""


_Decoder = _Zlib | _Brotli | _Zstd
_DECODERS: dict[str, Callable[[], _Decoder]] = {
    "gzip": lambda: _Zlib(is_gzip=True),
    "x-gzip": lambda: _Zlib(is_gzip=True),
    "deflate": lambda: _Zlib(is_gzip=False),
    "br": _Brotli,
    "zstd": _Zstd,
}


def decoded(chunks: AsyncIterator[bytes], content_encoding: str) -> AsyncIterator[bytes]:
    """Names that are no encoding, such as `none` or `utf-8`, are ignored, as browsers ignore them."""
    names = [name.strip() for name in content_encoding.lower().split(",") if name.strip() in _DECODERS]
    if len(names) > _MOST_LAYERS:
        raise cut_short()
    for name in reversed(names):
        chunks = _through(_DECODERS[name](), chunks)
    return chunks


async def _through(decoder: _Decoder, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    is_empty = True
    try:
        async for chunk in chunks:
            is_empty = False
            for block in filter(None, decoder.feed(chunk)):
                yield block
    except (zlib.error, brotli.error, zstd.ZstdError):
        raise cut_short() from None
    if not (is_empty or decoder.is_whole):
        raise cut_short()
