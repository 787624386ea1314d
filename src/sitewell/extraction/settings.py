"""What extraction is given and what it gives back. Plain values, so that workers start quickly."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, NamedTuple, Self

from sitewell.media import Kind
from sitewell.page import NO_SIGNALS, Content, Signals

if TYPE_CHECKING:
    from sitewell.options import CrawlOptions

# Raise this when the same page would give different content: stored validators then no longer count.
EXTRACTOR_VERSION = 2


@dataclass(frozen=True)
class Settings:
    include_code: bool = True
    include_links: bool = True
    image_links: bool = False
    include_selectors: tuple[str, ...] = ()
    exclude_selectors: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: "CrawlOptions") -> Self:
        return cls(**{field.name: getattr(options, field.name) for field in fields(cls)})


class RawPage(NamedTuple):
    body: bytes | str
    kind: Kind = Kind.HTML
    url: str | None = None
    charset: str | None = None
    is_signed_in: bool = False  # Whether its links would be followed with the user's credentials.


class Reading(NamedTuple):
    content: Content
    redirect: str | None = None  # Where a meta refresh leads.
    problem: str | None = None  # Why the content is of no use. Its links still are.
    is_shell: bool = False  # Whether a browser would show more.
    signals: Signals = NO_SIGNALS
