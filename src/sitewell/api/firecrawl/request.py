"""The fields of requests in Firecrawl's protocol."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator
from pydantic.alias_generators import to_camel

from sitewell import limits
from sitewell.deliver.destinations import WebUrl
from sitewell.service.forms import AnyCase

NEEDS_A_MODEL = "needs a language model, which Sitewell does not have"
UNSUPPORTED = "is not supported by Sitewell"

_MOST_PATTERNS = 200
_LONGEST_WAIT = 1_000 * limits.ACTION_SECONDS
# These are refused when they are set. Clients send some of them unasked, as false.
_REFUSED = {
    **dict.fromkeys(("prompt", "schema", "agent", "extract", "jsonOptions"), NEEDS_A_MODEL),
    **dict.fromkeys(("checkPromptInjection", "redactPII"), NEEDS_A_MODEL),
    **dict.fromkeys(("zeroDataRetention", "lockdown", "threatProtection", "profile", "minAge"), UNSUPPORTED),
    **dict.fromkeys(("appendToId", "robotsUserAgent", "domainTools", "alexandria", "useMock"), UNSUPPORTED),
    **dict.fromkeys(("pages", "blocks", "pageMarkers"), UNSUPPORTED),
}
# These change nothing here, whatever their value.
_IDLE = {"origin", "integration", "auditMetadata", "fastMode", "blockAds", "toolDetail"}
_ALWAYS_TRUE = {"removeBase64Images", "deduplicateSimilarURLs"}


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


Milliseconds = Annotated[int, Field(ge=0, le=600_000)]
Selector = Annotated[str, Field(min_length=1, max_length=1000)]
Selectors = Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=100), BeforeValidator(_listed)]
Patterns = Annotated[
    list[Annotated[str, Field(max_length=limits.URL_LENGTH)]],
    Field(max_length=_MOST_PATTERNS),
    BeforeValidator(_listed),
]
Sitemap = AnyCase[Literal["include", "skip", "only"]]
Verbatim = Annotated[str, StringConstraints(strip_whitespace=False, max_length=10_000)]


class Fields(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="allow",
        str_strip_whitespace=True,
        allow_inf_nan=False,
        alias_generator=to_camel,
        validate_by_name=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls_or_refused(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        refused = {name.lower(): (name, why) for name, why in _REFUSED.items()}
        for name, each in value.items():
            if each and (found := refused.get(name.replace("_", "").lower())):
                raise ValueError(" ".join(found))
        return {name: each for name, each in value.items() if each is not None}

    def ignored(self) -> list[str]:
        """The fields that were given, might have been meant to do something, and do nothing."""
        extra = self.model_extra or {}
        names = [name for name in extra if name not in _IDLE and name not in _REFUSED]
        names = [name for name in names if not (name in _ALWAYS_TRUE and extra[name])]
        values = (getattr(self, name) for name in type(self).model_fields)
        parts = (part for value in values for part in (value if isinstance(value, list) else [value]))
        return names + [name for part in parts if isinstance(part, Fields) for name in part.ignored()]


class _Typed(Fields):
    """One of several kinds, which may be given by its name alone."""

    kinds: ClassVar[tuple[str, ...]]
    for_a_model: ClassVar[tuple[str, ...]] = ()

    type: str

    @model_validator(mode="before")
    @classmethod
    def _known_kind(cls, value: Any) -> Any:
        fields = {"type": value} if isinstance(value, str) else value
        if not isinstance(fields, dict) or not isinstance(typed := fields.get("type"), str):
            return value
        name = typed.strip().replace("_", "").lower()
        if kind := next((each for each in cls.kinds if each.lower() == name), None):
            return fields | {"type": kind}
        why = NEEDS_A_MODEL if name in cls.for_a_model else f"{UNSUPPORTED}, which has {', '.join(cls.kinds)}"
        raise ValueError(f"{typed[:40]} {why}")


class Viewport(Fields):
    width: Annotated[int, Field(ge=1, le=limits.VIEWPORT[0])]
    height: Annotated[int, Field(ge=1, le=limits.VIEWPORT[1])]

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


class _Pictured(_Typed):
    full_page: bool = False
    quality: Annotated[int, Field(ge=1, le=100)] | None = None
    viewport: Viewport | None = None


class Format(_Pictured):
    kinds = ("markdown", "html", "rawHtml", "links", "images", "screenshot", "changeTracking")
    for_a_model = ("json", "extract", "summary", "question", "query", "highlights", "branding", "product", "menu")

    modes: Annotated[list[AnyCase[Literal["git-diff", "json"]]], BeforeValidator(_listed)] = []
    tag: Annotated[str, Field(max_length=1000)] = ""

    @model_validator(mode="after")
    def _no_json_mode(self) -> Self:
        if "json" in self.modes:
            raise ValueError(f"the json mode of changeTracking {NEEDS_A_MODEL}")
        return self


def _uses_clipboard(chord: str) -> bool:
    """Each of a chord's keys goes down, so the place of none counts."""
    keys = {key.strip().lower().removeprefix("key") for key in chord.split("+")}
    has_command = any(key.startswith(("control", "meta")) for key in keys)
    if has_command and keys & {"c", "v", "x"}:
        return True
    return len(keys) > 1 and bool(keys & {"insert", "delete", "numpad0", "numpaddecimal"})


class Action(_Pictured):
    kinds = ("wait", "click", "write", "press", "scroll", "screenshot", "scrape")

    selector: Selector | None = None
    milliseconds: Annotated[int, Field(ge=0, le=_LONGEST_WAIT)] | None = None
    all: bool = False
    text: Verbatim | None = Field(default=None, repr=False)
    key: Annotated[Verbatim, Field(min_length=1, max_length=50)] | None = None
    direction: AnyCase[Literal["up", "down"]] = "down"

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        needed = {"click": "selector", "write": "text", "press": "key"}.get(self.type)
        if needed and getattr(self, needed) is None:
            raise ValueError(f"{self.type} needs a {needed}")
        if self.type == "wait" and (self.selector is None) == (self.milliseconds is None):
            raise ValueError("wait needs either milliseconds or a selector")
        if self.key and _uses_clipboard(self.key):
            raise ValueError("the clipboard is closed, as all requests share one browser; use write")
        return self


class Parser(_Typed):
    kinds = ("pdf",)

    mode: AnyCase[Literal["auto", "fast", "ocr"]] = "auto"
    max_pages: Annotated[int, Field(ge=1)] | None = None


class Location(Fields):
    languages: Annotated[list[Annotated[str, Field(pattern=r"^[\w-]{1,35}$")]], BeforeValidator(_listed)] = []


class ScrapeOptions(Fields):
    formats: Annotated[list[Format], Field(max_length=20), BeforeValidator(_listed)] = []
    only_main_content: bool = True
    include_tags: Selectors = []
    exclude_tags: Selectors = []
    headers: dict[str, str] = Field(default={}, repr=False)
    wait_for: Annotated[int, Field(ge=0, le=_LONGEST_WAIT)] = 0
    timeout: Milliseconds = 0
    actions: Annotated[list[Action], Field(max_length=limits.ACTIONS)] = []
    mobile: bool = False
    parsers: Annotated[list[Parser], Field(max_length=20), BeforeValidator(_listed)] | None = None
    location: Location | None = None
    proxy: AnyCase[Literal["basic", "auto"]] = "basic"
    skip_tls_verification: bool = False
    max_age: Annotated[float, Field(ge=0)] = 0
    store_in_cache: bool = True

    def format(self, name: str) -> Format | None:
        return next((each for each in self.formats if each.type == name), None)


Event = AnyCase[Literal["started", "page", "completed", "failed"]]


class Webhook(Fields):
    url: WebUrl
    headers: dict[str, str] = Field(default={}, repr=False)
    metadata: dict[str, Any] = Field(default={}, repr=False)
    events: list[Event] = ["started", "page", "completed", "failed"]


class InBackground(Fields):
    webhook: Annotated[
        Webhook | None, BeforeValidator(lambda given: {"url": given} if isinstance(given, str) else given)
    ] = None
    max_concurrency: Annotated[int, Field(ge=0)] = 0


class ScrapeRequest(ScrapeOptions):
    url: str


class BatchRequest(ScrapeOptions, InBackground):
    urls: Annotated[list[str], Field(min_length=1, max_length=limits.BATCH_URLS)]
    ignore_invalid_urls: bool = Field(default=True, alias="ignoreInvalidURLs")


class CrawlRequest(InBackground):
    url: str
    limit: Annotated[int, Field(ge=1, le=1_000_000_000)] = 10_000
    include_paths: Patterns = []
    exclude_paths: Patterns = []
    regex_on_full_url: bool = Field(default=False, alias="regexOnFullURL")
    max_discovery_depth: Annotated[int, Field(ge=0, le=1_000_000)] | None = None
    sitemap: Sitemap = "include"
    crawl_entire_domain: bool = False
    allow_subdomains: bool = False
    allow_external_links: bool = False
    ignore_query_parameters: bool = False
    ignore_robots_txt: bool = False
    delay: Annotated[float, Field(ge=0, le=limits.CRAWL_DELAY_SECONDS, description="Seconds.")] | None = None
    scrape_options: ScrapeOptions = ScrapeOptions()


class MapRequest(Fields):
    url: str
    search: Annotated[str, Field(max_length=500)] = ""
    sitemap: Sitemap = "include"
    include_subdomains: bool = True
    ignore_query_parameters: bool = True
    limit: Annotated[int, Field(ge=1, le=limits.MAP_URLS)] = 5_000
    timeout: Milliseconds = 0
    location: Location | None = None
