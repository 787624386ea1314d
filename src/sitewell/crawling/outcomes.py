"""What visiting one URL can come to."""

import json
from dataclasses import dataclass

from sitewell.store.records import Stored


@dataclass(frozen=True)
class Fetched:
    url: str  # After redirects.
    content: Stored
    status: int
    fetched_at: float
    is_moved: bool = False  # There were redirects, and all were permanent.

    @property
    def content_id(self) -> str:
        return self.content.id


@dataclass(frozen=True)
class Failed:
    url: str
    error: str
    status: int | None = None
    content_id: str | None = None  # Whose links are still worth following.

    @property
    def is_gone(self) -> bool:
        return self.status in (404, 410)


@dataclass(frozen=True)
class Skipped:
    url: str
    reason: str
    detail: str | None = None
    status: int | None = None
    content_id: str | None = None


Outcome = Fetched | Failed | Skipped


def to_json(outcome: Outcome) -> str:
    return json.dumps(vars(outcome))


def from_json(text: str) -> Outcome:
    fields = json.loads(text)
    if "content" in fields:
        return Fetched(**fields | {"content": Stored(*fields["content"])})
    return Failed(**fields) if "error" in fields else Skipped(**fields)
