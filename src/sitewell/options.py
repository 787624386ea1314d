"""The one options model. Every front end translates its own words into it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from sitewell import urls
from sitewell.errors import OptionError
from sitewell.version import VERSION

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_REQUESTS_PER_PAGE = 20
NEED_A_BROWSER = ("tokens", "click", "scroll", "iframes", "sleep", "wait_for")
_NUMBERS = (
    *("depth", "max_pages", "max_requests", "delay", "timeout", "retries", "concurrency"),
    *("sleep", "implicit_timeout", "page_load_timeout", "script_timeout"),
)


def _one_or_many(value: object) -> object:
    return (value,) if isinstance(value, str) else value


Texts = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(_one_or_many)]
Seconds = Annotated[float, Field(ge=0, le=86_400, allow_inf_nan=False)]
Milliseconds = Annotated[int, Field(ge=1, le=600_000)]


class CrawlOptions(BaseModel):
    """How to crawl and what to keep. docs/library.md describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, defer_build=True)

    depth: Annotated[int, Field(ge=0)] | None = 2
    max_pages: Annotated[int, Field(ge=1)] | None = 100
    max_requests: Annotated[int, Field(ge=1)] | Literal["auto"] | None = "auto"

    same_domain: bool = True
    same_path: bool = False
    allow_subdomains: bool = False
    filter: Texts = ()
    exclude: Texts = ()
    subject: str | None = None
    sitemap: bool = False
    ignore_robots: bool = False
    documents: bool = False
    skip_404: bool = True
    prune: bool = False

    include_code: bool = True
    include_links: bool = True
    image_links: bool = False
    include_selectors: Texts = ()
    exclude_selectors: Texts = ()

    delay: Seconds | Literal["auto"] = 0.5
    timeout: Annotated[Seconds, Field(gt=0)] = 30
    retries: Annotated[int, Field(ge=0, le=100)] = 3
    concurrency: Annotated[int, Field(ge=1, le=1000)] = 16
    user_agent: Annotated[str, Field(min_length=1)] = f"Sitewell/{VERSION} (documentation harvester)"
    cookies: dict[str, str] = Field(default={}, repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    proxy: str | None = Field(default=None, repr=False)

    render_js: bool | None = None
    tokens: dict[str, str] = Field(default={}, repr=False)
    click: Texts = ()
    scroll: Literal["full", "step"] | None = None
    iframes: bool = False
    sleep: Annotated[Seconds, Field(le=600)] = 0
    wait_for: Annotated[str, Field(min_length=1)] | None = None
    implicit_timeout: Annotated[Seconds, Field(le=600)] = 10
    page_load_timeout: Milliseconds = 30_000
    script_timeout: Milliseconds = 30_000

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            # Only the message is passed on: the input may be a credential.
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
            problem = problem.partition(", unable to parse")[0]
            if any(each["loc"] == (first["loc"][0], "literal['auto']") for each in error.errors()):
                problem += ', or "auto"'
            if first["type"] == "extra_forbidden":
                problem = "there is no such option"
            raise OptionError(str(first["loc"][0]), problem) from None
        if self.render_js is False and (needy := next((name for name in NEED_A_BROWSER if getattr(self, name)), None)):
            raise OptionError(needy, "needs the browser, which is switched off")

    @property
    def renders(self) -> bool | None:
        """Always, never, or None for the pages that need it."""
        return any(getattr(self, name) for name in NEED_A_BROWSER) or self.render_js

    @property
    def request_limit(self) -> int | None:
        if self.max_requests == "auto":
            return self.max_pages and self.max_pages * _REQUESTS_PER_PAGE
        return self.max_requests

    def without_credentials(self) -> dict[str, Any]:
        """The fields that may be stored or shown."""
        secret = {name for name, field in type(self).model_fields.items() if not field.repr}
        return self.model_dump(mode="json", exclude=secret)

    @field_validator(*_NUMBERS, mode="before")
    @classmethod
    def _no_switch(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError(f"must be a number, not {value}")
        return value

    @field_validator("cookies", mode="before")
    @classmethod
    def _read_cookies(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        text = re.sub(r"(?im)^\s*cookie:", "", value)
        pairs = [pair.partition("=") for pair in re.split(r"[;\r\n]", text) if pair.strip()]
        if not all(equals for _, equals, _ in pairs):
            raise ValueError("each cookie must look like name=value")
        return {name: cookie for name, _, cookie in pairs}

    @field_validator("cookies", "headers")
    @classmethod
    def _fit_a_header(cls, pairs: Mapping[str, str]) -> Mapping[str, str]:
        for name, value in pairs.items():
            if not _TOKEN.fullmatch(name):
                raise ValueError("a name is empty, or holds a space or a character that HTTP forbids")
            if _CONTROL.search(value):
                raise ValueError(f"the value of {name} holds a line break or a control character")
        return pairs

    @field_validator("user_agent")
    @classmethod
    def _one_line(cls, value: str) -> str:
        if _CONTROL.search(value):
            raise ValueError("holds a line break or a control character")
        return value

    @field_validator("subject")
    @classmethod
    def _has_words(cls, value: str | None) -> str | None:
        if value is not None and not re.search(r"\w", value):
            raise ValueError("must hold at least one word")
        return value and " ".join(value.split())

    @field_validator("proxy")
    @classmethod
    def _read_proxy(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = urls.resolve("about:blank", value if "://" in value else f"http://{value}")
        if url is None or not urls.is_web(url):
            raise ValueError("must be an http or https URL, such as http://proxy.example:3128")
        return url
