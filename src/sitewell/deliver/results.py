"""What a job came to, in no protocol's words. A dialect turns these into replies and webhooks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sitewell.page import Content
from sitewell.store.records import Status
from sitewell.store.server.records import Comparison


@dataclass(frozen=True, kw_only=True)
class PageResult:
    """A page that was kept, or one that failed."""

    seq: int
    url: str
    at: float
    status: int | None  # None if the site gave no answer.
    error: str | None
    code: str | None  # Of `error`.
    content: Content | None
    kept: Mapping[str, Any]  # What the job's options kept of the site's answer, such as its `html` and `headers`.
    change: Mapping[str, Any] | None = None  # Its entry in a knowledge base's feed, where that was asked for.
    comparison: Comparison | None = None  # With what an earlier job read there, if the job tracks changes.


@dataclass(frozen=True, kw_only=True)
class RunResult:
    """That a job has started, or how it ended."""

    seq: int
    url: str  # The first start URL.
    status: Status
    pages: int = 0
    seconds: float = 0
    counts: Mapping[str, int] | None = None
    stopped_by: str | None = None
    error: str | None = None
    error_code: str | None = None
    parked: int = 0  # Deliveries that were given up on.


Results = Sequence[PageResult | RunResult]
