"""What extraction is given and what it gives back. Plain values, so that workers start quickly."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from sitewell.extraction.selection.template import Sample, Template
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
    keeps_details: bool = False
    keeps_content_html: bool = False
    template: Template | None = None
    takes_sample: bool = False  # Whether to say what blocks the page has, for a template to be learned from.

    @classmethod
    def of(cls, options: "CrawlOptions") -> Self:
        chosen = [field.name for field in fields(cls) if field.name in type(options).model_fields]
        return cls(**{name: getattr(options, name) for name in chosen})


def has_ocr() -> bool:
    return all(find_spec(name) for name in ("rapidocr", "onnxruntime"))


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
    sample: Sample = ()
    descriptions: tuple[str, ...] = ()  # Where the OpenAPI files are that it shows, or the scripts that name them.
    kept: Mapping[str, Any] = {}  # What the options ask for beside the content, such as its HTML or a screenshot.
