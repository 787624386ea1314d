"""What one request gives back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import NamedTuple

from sitewell.errors import ErrorCode, PageError
from sitewell.media import Kind

_TRANSIENT_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})


class Validators(NamedTuple):
    etag: str | None = None
    last_modified: str | None = None


class TransientError(PageError):
    """A failure that may be over by the next try."""


class Rendering(NamedTuple):
    """A page as the browser showed it."""

    html: str
    url: str  # What its links are relative to.
    links: tuple[str, ...]  # Those met on the way, which the HTML may no longer hold.
    redirect: str | None  # Where it tried to go by itself.
    outage: str | None  # A server error behind one of its requests.


Permission = Callable[[str], Awaitable[bool]]  # Whether a URL may be requested.


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    seconds: float = 0  # Until the headers came.
    location: str | None = None
    retry_after: float | None = None
    validators: Validators = Validators()  # noqa: RUF009 - a tuple cannot be changed.
    media_type: str = ""
    charset: str | None = None
    kind: Kind = Kind.OTHER
    body: bytes | None = None  # None unless it was a success of a kind that was asked for.
    headers: tuple[tuple[bytes, bytes], ...] = ()
    peer: str | None = None  # The address that answered, unless a proxy stood between.

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_transient_failure(self) -> bool:
        return self.status in _TRANSIENT_STATUSES

    def error(self) -> PageError:
        phrase = next((known.phrase for known in HTTPStatus if known == self.status), "")
        return PageError(f"HTTP {self.status} {phrase}".rstrip(), self.status, ErrorCode.HTTP)
