"""What one request gives back."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, NamedTuple

from sitewell import limits, urls
from sitewell.errors import ErrorCode, PageError
from sitewell.media import Kind

_NOT_THE_PAGE = {
    202: (ErrorCode.NOT_READY, ": the page is not ready"),
    206: (ErrorCode.CUT_SHORT, ": only a part of the page came"),
}
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I)
_TRANSIENT_STATUSES = frozenset({202, 408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})


def is_whole_answer(status: int) -> bool:
    """202 says that the page is not ready, and 206 gives only a part of it."""
    return 200 <= status < 300 and status not in _NOT_THE_PAGE


class Validators(NamedTuple):
    etag: str | None = None
    last_modified: str | None = None


class TransientError(PageError):
    """A failure that may be over by the next try."""


def cut_short() -> TransientError:
    return TransientError("the reply was cut short or its encoding is damaged", code=ErrorCode.CUT_SHORT)


class FailedRequest(NamedTuple):
    """One that a page made for its data or its scripts."""

    url: str
    status: int | None  # None if no answer came.

    def __str__(self) -> str:
        return f"{f'HTTP {self.status}' if self.status else 'no answer'} for {self.url.partition('?')[0]}"


class Rendering(NamedTuple):
    """A page as the browser showed it."""

    html: str
    url: str  # What its links are relative to.
    links: tuple[str, ...]  # Those met on the way, which the HTML may no longer hold.
    redirect: str | None  # Where it tried to go by itself.
    failed_requests: tuple[FailedRequest, ...]
    has_data: bool  # Whether any of its requests for data succeeded.
    captures: Mapping[str, Any] = {}  # Its screenshots and snapshots.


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
        return is_whole_answer(self.status)

    @property
    def is_transient_failure(self) -> bool:
        return self.status in _TRANSIENT_STATUSES

    @property
    def refresh(self) -> str | None:
        """Where a `Refresh` header leads, which browsers follow like the meta tag."""
        said = next((value for name, value in self.headers if name.lower() == b"refresh"), None)
        match = _REFRESH.match(said.decode(errors="replace")) if said else None
        if match is None or int(match[1]) > limits.REFRESH_DELAY_SECONDS:
            return None
        target = urls.resolve(self.url, match[2] or match[3] or match[4] or self.url)
        if target is None or not urls.is_web(target) or urls.page_address(target) == self.url:
            return None
        return urls.page_address(target)

    def error(self) -> PageError:
        phrase = next((known.phrase for known in HTTPStatus if known == self.status), "")
        code, meaning = _NOT_THE_PAGE.get(self.status, (ErrorCode.HTTP, ""))
        return PageError(f"HTTP {self.status} {phrase}".rstrip() + meaning, self.status, code)

    def header(self, name: str) -> str:
        values = (value for each, value in self.headers if each.lower() == name.lower().encode())
        return b", ".join(values).decode("latin-1")
