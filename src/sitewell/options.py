"""The one options model. Flags, server settings, redaction and the cache recipe all follow from its tags."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, StrEnum, auto
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from sitewell import limits, urls
from sitewell.cookies import read_cookie_file
from sitewell.errors import OptionError, SitewellError
from sitewell.page import digest
from sitewell.text_files import decoded, read_bytes
from sitewell.validation import problems_of
from sitewell.version import VERSION

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_COOKIE_NAME = re.compile(r"[^\s;=\x00-\x1f\x7f]+")  # Sites use more than tokens, as in `cart[id]`.
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_REQUESTS_PER_PAGE = 20


class Tag(Flag):
    NONE = 0
    SECRET = auto()  # Never shown, logged or written to a folder; encrypted on a server.
    TEXT = auto()  # Changes what a URL gives, so a copy that was read without it cannot be reused.
    SCOPE = auto()  # Changes which pages a crawl keeps. A source of chosen pages has no use for it.
    LIMIT = auto()  # Raising it carries a stopped crawl on.
    RENDERS = auto()  # Setting it sends every page through the browser.
    SELECTOR = auto()  # Holds CSS.
    FILE = auto()  # Holds a file's text. A `Path` is read, which only the command line and the library can give.
    LOCAL = auto()  # A server's operator decides it, not a tenant.


class Group(StrEnum):
    """The sections of `--help`. A command takes whole groups."""

    SYNC = "pages that are gone"
    PAGES = "which pages"
    CONTENT = "what of a page"
    REQUESTS = "requests"
    SIGN_IN = "signing in"
    BROWSER = "browser"


@dataclass(frozen=True)
class Option:
    """What a field is for. Without a group it has no flag and is no setting."""

    tags: Tag = Tag.NONE
    group: Group | None = None
    help: str = ""
    metavar: str | None = None
    flag: str | None = None  # If it is not the field's name.


def _one_or_many(value: object) -> object:
    return (value,) if isinstance(value, str) else value


def _no_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {value}")
    return _lowered(value)


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _extent(value: object) -> object:
    return ("viewport" if value else None) if isinstance(value, bool) else _lowered(value)


def _file_text(value: object, info: ValidationInfo) -> object:
    if not isinstance(value, Path):
        return None if value == "" else value
    data = read_bytes(value)
    if info.field_name == "client_cert" and b"PRIVATE KEY" not in data and value.with_suffix(".key").is_file():
        data += b"\n" + read_bytes(value.with_suffix(".key"))
    if info.field_name == "ca_file" and data.startswith(b"\x30\x82"):  # DER, which Windows exports.
        return f"-----BEGIN CERTIFICATE-----\n{b64encode(data).decode()}\n-----END CERTIFICATE-----"
    return decoded(data)


_NUMBER = BeforeValidator(_no_switch)
_SECRET = Tag.SECRET | Tag.TEXT
_LIMIT = Tag.SCOPE | Tag.LIMIT
_STEP = Tag.TEXT | Tag.RENDERS

Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[tuple[Annotated[Text, Field(max_length=limits.URL_LENGTH)], ...], BeforeValidator(_one_or_many)]
Selectors = Annotated[
    tuple[Annotated[Text, Field(max_length=1000)], ...], Field(max_length=100), BeforeValidator(_one_or_many)
]
Count = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(ge=0, le=86_400, allow_inf_nan=False)]
Wait = Annotated[Seconds, Field(le=600), _NUMBER]
Milliseconds = Annotated[int, Field(ge=1, le=600_000), _NUMBER]
FileText = Annotated[
    Annotated[str, StringConstraints(strip_whitespace=False, max_length=limits.OPTION_FILE_BYTES)] | None,
    BeforeValidator(_file_text),
]


class Login(BaseModel):
    """An account, and the page that has the site's log-in form."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)

    url: str
    username: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
    password: Annotated[str, Field(min_length=1, max_length=1000, repr=False)]  # Its spaces count.

    @field_validator("url")
    @classmethod
    def _read_url(cls, value: str) -> str:
        return urls.page_address(urls.parse_start_url(value))


Viewport = tuple[Annotated[int, Field(ge=1, le=limits.VIEWPORT[0])], Annotated[int, Field(ge=1, le=limits.VIEWPORT[1])]]


class Screenshot(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    full_page: bool = False
    quality: Annotated[int, Field(ge=1, le=100)] | None = None  # Makes it a JPEG, and not a PNG.
    viewport: Viewport | None = None


class Action(BaseModel):
    """One step on a page in the browser."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)

    kind: Literal["wait", "click", "write", "press", "scroll", "screenshot", "snapshot"]
    selector: str | None = None
    every: bool = False  # Click all the matches.
    text: str = Field(default="", repr=False)  # What to write, or the key to press.
    seconds: float = 0
    screens: int = 1  # To scroll down; up if negative.
    screenshot: Screenshot = Field(default_factory=Screenshot)


class CrawlOptions(BaseModel):
    """How to crawl and what to keep. docs/library.md describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, defer_build=True)

    prune: Annotated[bool, Option(Tag.SCOPE, Group.SYNC, "delete them, rather than marking them")] = False
    accept_removals: Annotated[bool, Option(Tag.NONE, Group.SYNC, "this run may lose or replace most of the site")] = (
        False
    )

    depth: Annotated[
        Annotated[int, Field(ge=0)] | None, _NUMBER, Option(_LIMIT, Group.PAGES, "link hops from a start URL")
    ] = 2
    max_pages: Annotated[Count | None, _NUMBER, Option(_LIMIT, Group.PAGES, "pages to keep")] = 100
    max_requests: Annotated[
        Count | Literal["auto"] | None, _NUMBER, Option(_LIMIT, Group.PAGES, "pages to ask for; auto: 20 a page")
    ] = "auto"
    subject: Annotated[str | None, Option(Tag.SCOPE, Group.PAGES, "keep only the pages about this", "TOPIC")] = None
    filter: Annotated[
        Texts, Option(Tag.SCOPE, Group.PAGES, "keep only paths that hold this text or fit this glob", "PATTERN")
    ] = ()
    exclude: Annotated[Texts, Option(Tag.SCOPE, Group.PAGES, "never request such paths", "PATTERN")] = ()
    keep: Annotated[
        Texts, Option(Tag.SCOPE, Group.PAGES, "keep such paths although they look like views or say noindex", "PATTERN")
    ] = ()
    same_domain: Annotated[bool, Option(Tag.SCOPE, Group.PAGES, "stay on the start URL's site")] = True
    same_path: Annotated[bool, Option(Tag.SCOPE, Group.PAGES, "stay under the start URL's folder")] = False
    allow_subdomains: Annotated[bool, Option(Tag.SCOPE, Group.PAGES, "follow links to subdomains too")] = False
    sitemap: Annotated[bool, Option(Tag.SCOPE, Group.PAGES, "also start from the site's sitemaps")] = False
    documents: Annotated[bool, Option(Tag.SCOPE, Group.PAGES, "read PDF, Office and other documents too")] = False
    skip_404: Annotated[bool, Option(Tag.NONE, Group.PAGES, "a broken link does not fail the crawl")] = True

    include_code: Annotated[bool, Option(Tag.TEXT, Group.CONTENT, "keep code blocks")] = True
    include_links: Annotated[bool, Option(Tag.TEXT, Group.CONTENT, "keep links")] = True
    image_links: Annotated[bool, Option(Tag.TEXT, Group.CONTENT, "keep images, as links to the site")] = False
    include_selectors: Annotated[
        Selectors, Option(Tag.TEXT | Tag.SELECTOR, Group.CONTENT, "keep only these parts", "CSS", "--include-selector")
    ] = ()
    exclude_selectors: Annotated[
        Selectors, Option(Tag.TEXT | Tag.SELECTOR, Group.CONTENT, "drop these parts", "CSS", "--exclude-selector")
    ] = ()

    delay: Annotated[
        Seconds | Literal["auto"], _NUMBER, Option(Tag.NONE, Group.REQUESTS, "between requests to one host")
    ] = 0.5
    timeout: Annotated[Seconds, Field(gt=0), _NUMBER, Option(Tag.NONE, Group.REQUESTS, "for one whole reply")] = 30
    retries: Annotated[
        int, Field(ge=0, le=100), _NUMBER, Option(Tag.NONE, Group.REQUESTS, "after a transient failure")
    ] = 3
    concurrency: Annotated[Count, Field(le=1000), _NUMBER, Option(Tag.LOCAL, Group.REQUESTS, "requests at once")] = 16
    ignore_robots: Annotated[bool, Option(Tag.SCOPE, Group.REQUESTS, "disregard robots.txt")] = False
    user_agent: Annotated[Text, Option(Tag.TEXT, Group.REQUESTS, "what Sitewell calls itself", "TEXT")] = (
        f"Sitewell/{VERSION} (documentation harvester)"
    )
    proxy: Annotated[
        str | None, Option(Tag.SECRET | Tag.LOCAL, Group.REQUESTS, "in place of http_proxy and https_proxy", "URL")
    ] = None

    cookies: Annotated[
        dict[str, str], Option(_SECRET, Group.SIGN_IN, "sent to the start URL's site only", '"a=1; b=2"', "--cookie")
    ] = {}
    headers: Annotated[dict[str, str], Option(_SECRET, Group.SIGN_IN, "likewise", '"K: V"', "--header")] = {}
    cookie_file: Annotated[
        FileText, Option(_SECRET | Tag.FILE, Group.SIGN_IN, "cookies.txt, or a browser's JSON export")
    ] = None
    login: Annotated[Login | None, Option(_SECRET, Group.SIGN_IN)] = None
    ca_file: Annotated[FileText, Option(Tag.FILE, Group.SIGN_IN, "a private certificate authority to trust")] = None
    client_cert: Annotated[
        FileText, Option(_SECRET | Tag.FILE, Group.SIGN_IN, "a client certificate with its key, as PEM")
    ] = None

    render_js: Annotated[
        bool | None, Option(Tag.TEXT, Group.BROWSER, "always or never (default: the pages that need it)")
    ] = None
    tokens: Annotated[
        dict[str, str], Option(_SECRET | _STEP, Group.BROWSER, "put in local storage", "NAME=VALUE", "--token")
    ] = {}
    click: Annotated[
        Selectors, Option(_STEP | Tag.SELECTOR, Group.BROWSER, "press these, again while that shows more", "CSS")
    ] = ()
    scroll: Annotated[
        Literal["full", "step"] | None,
        BeforeValidator(_lowered),
        Option(_STEP, Group.BROWSER, "jump to the end, or go a screen at a time"),
    ] = None
    iframes: Annotated[bool, Option(_STEP, Group.BROWSER, "read every iframe, not only where there is little else")] = (
        False
    )
    sleep: Annotated[Wait, Option(_STEP, Group.BROWSER, "wait this long after the page is ready")] = 0
    wait_for: Annotated[
        Text | None, Option(_STEP | Tag.SELECTOR, Group.BROWSER, "wait until this is on the page", "CSS")
    ] = None
    screenshot: Annotated[Literal["viewport", "full"] | None, BeforeValidator(_extent), Option(_STEP)] = None
    implicit_timeout: Annotated[Wait, Option(Tag.NONE, Group.BROWSER, "for content to appear")] = 10
    page_load_timeout: Annotated[Milliseconds, Option(Tag.NONE, Group.BROWSER, "for the page to load", "MS")] = 30_000
    script_timeout: Annotated[Milliseconds, Option(Tag.NONE, Group.BROWSER, "for its scripts to finish", "MS")] = 30_000

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            field, problem = next(iter(problems_of(error.errors()).items()))
            raise OptionError(field if field.startswith("login.") else field.partition(".")[0], problem) from None
        needy = [name for name in tagged(Tag.RENDERS) if getattr(self, name)]
        if needy and self.render_js is False:
            raise OptionError(needy[0], "needs the browser, which is switched off")

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        return ((name, value) for name, value in super().__repr_args__() if name not in tagged(Tag.SECRET))

    @property
    def renders(self) -> bool | None:
        """Always, never, or None for the pages that need it."""
        return any(getattr(self, name) for name in tagged(Tag.RENDERS)) or self.render_js

    @property
    def request_limit(self) -> int | None:
        if self.max_requests == "auto":
            return self.max_pages and self.max_pages * _REQUESTS_PER_PAGE
        return self.max_requests

    @field_validator("cookies", mode="before")
    @classmethod
    def _read_cookies(cls, value: object) -> object:
        if isinstance(value, list):
            value = "\n".join(map(str, value))
        if not isinstance(value, str):
            return value
        text = re.sub(r"(?im)^[^\S\n]*cookie:", "", value)
        pairs = [pair.partition("=") for pair in re.split(r"[;\r\n]", text) if pair.strip()]
        if not all(equals for _, equals, _ in pairs):
            raise ValueError("each cookie must look like name=value")
        return {name: cookie for name, _, cookie in pairs}

    @field_validator("headers", "tokens", mode="before")
    @classmethod
    def _read_pairs(cls, value: object, info: ValidationInfo) -> object:
        if not isinstance(value, list):
            return value
        mark, shape = (":", '"Name: value"') if info.field_name == "headers" else ("=", "NAME=VALUE")
        pairs = [str(each).partition(mark) for each in value]
        if not all(name.strip() and found for name, found, _ in pairs):
            raise ValueError(f"each looks like {shape}")
        return {name: each for name, _, each in pairs}

    @field_validator("cookies", "headers")
    @classmethod
    def _fit_a_header(cls, pairs: Mapping[str, str], info: ValidationInfo) -> Mapping[str, str]:
        for name, value in pairs.items():
            if not (_COOKIE_NAME if info.field_name == "cookies" else _TOKEN).fullmatch(name):
                raise ValueError("a name is empty, or holds a space or a character that HTTP forbids")
            if _CONTROL.search(value):
                raise ValueError(f"the value of {name} holds a line break or a control character")
        return pairs

    @field_validator("cookie_file")
    @classmethod
    def _holds_cookies(cls, value: str | None) -> str | None:
        if value is not None:
            read_cookie_file(value)
        return value

    @field_validator("ca_file", "client_cert")
    @classmethod
    def _holds_certificates(cls, value: str | None, info: ValidationInfo) -> str | None:
        from sitewell.certificates import authorities_in, identity_in  # `ssl` is slow to import.

        return value if value is None else (authorities_in if info.field_name == "ca_file" else identity_in)(value)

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


class RunOptions(CrawlOptions):
    """What the core runs on: the public options, and those that only Sitewell's own front ends set."""

    sites: tuple[str, ...] = ()  # The origins that the secrets were given for.
    passwords: Annotated[dict[str, str], Option(_SECRET)] = {}  # `user:password` by origin, from typed URLs.

    blocked: tuple[str, ...] = ()  # Regular expressions for URLs that are never requested.
    allowed: tuple[str, ...] = ()  # If there are any, a link must match one.
    patterns_see_paths: bool = False  # Those two are searched for in the path alone.
    reads_linked_sites: bool = False  # A link to another site is read, but that page's links are not followed.
    drops_queries: bool = False  # From the links that it follows.
    other_hosts: tuple[str, ...] = ()  # In scope as well.
    budget: dict[str, int] = {}  # The most pages under a `/path` or a `site/`.
    sitemap_path: str | None = None
    time_limit: float | None = None
    has_own_concurrency: bool = False  # The user set it, so it holds for all workers together.
    follows_links: bool = True
    is_by_hand: bool = False  # The user chose each start URL, so robots.txt only sets the pace.
    is_partial: bool = False  # It reads only some of its source's pages, such as those that failed.
    includes_may_miss: Annotated[bool, Option(Tag.TEXT)] = False  # Automatic extraction then takes over.
    answers_every_start: bool = False  # Each start URL gives a page or a failure, never just a skip.
    reads_any_text: bool = False  # JSON, XML and feeds too, as plain text.
    keeps_start_addresses: bool = False  # A page is filed under the start URL that redirected to it.
    learns_template: bool = True  # Without one, a page's text does not depend on what was crawled with it.
    keeps_html: bool = False
    keeps_headers: bool = False
    keeps_details: Annotated[bool, Option(Tag.TEXT)] = False  # Its address, type, meta tags and images.
    keeps_content_html: Annotated[bool, Option(Tag.TEXT)] = False
    checks_certificates: Annotated[bool, Option(Tag.TEXT)] = True
    viewport: Annotated[Viewport | None, Option(Tag.TEXT)] = None
    is_mobile: Annotated[bool, Option(Tag.TEXT)] = False
    screenshot_quality: Annotated[int | None, Option(Tag.TEXT)] = None
    actions: Annotated[tuple[Action, ...], Option(Tag.SECRET)] = ()  # What they write may be a password.

    @property
    def takes_screenshots(self) -> bool:
        return bool(self.screenshot) or any(action.kind == "screenshot" for action in self.actions)

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> Self:
        try:
            return cls(**stored)
        except OptionError as error:
            raise SitewellError(
                f"its stored options cannot be read ({error}); a newer Sitewell may have saved them"
            ) from None

    def dump(self, *, with_secrets: bool = True) -> dict[str, Any]:
        """Defaults are left out, so that a release that lacks an unused option can read it."""
        left_out = None if with_secrets else set(tagged(Tag.SECRET))
        return self.model_dump(mode="json", exclude_defaults=True, exclude=left_out)

    def secrets(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True, include=set(tagged(Tag.SECRET)))

    def without_secrets(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude=set(tagged(Tag.SECRET)))

    def given_for(self, typed_urls: Iterable[str]) -> Self:
        """With its secrets bound to the sites of these URLs, and with any passwords in them."""
        typed = list(map(urls.split, typed_urls))
        sites = tuple(dict.fromkeys(parts.origin for parts in typed))
        passwords = {parts.origin: parts.userinfo for parts in typed if parts.userinfo}
        return self.model_copy(update={"sites": sites, "passwords": self.passwords | passwords})

    def signed_out(self) -> Self:
        return self.model_copy(update={name: RunOptions.model_fields[name].default for name in credentials()})

    def recipe(self, *, with_secrets: bool) -> str:
        """The same for any two runs that would make the same text of a page."""
        changed = {name: value for name, value in self.dump().items() if name in tagged(Tag.TEXT)}
        secrets = {name: changed.pop(name) for name in tagged(Tag.SECRET) if name in changed}
        return digest(repr(changed), _slow_digest(repr(secrets)) if secrets and with_secrets else "")[:16]

    def budgets_of(self, url: str) -> list[str]:
        if not self.budget:
            return []
        parts = urls.split(url)
        return [prefix for prefix in self.budget if parts.path.startswith(prefix) or prefix == f"{parts.site}/"]

    def is_over_budget(self, url: str, spent: Mapping[str, int]) -> bool:
        return any(spent.get(prefix, 0) >= self.budget[prefix] for prefix in self.budgets_of(url))


@cache
def described() -> Mapping[str, Option]:
    return {
        name: next((each for each in field.metadata if isinstance(each, Option)), Option())
        for name, field in RunOptions.model_fields.items()
    }


@cache
def tagged(tags: Tag) -> Sequence[str]:
    """The fields that have any of these tags."""
    return tuple(name for name, option in described().items() if option.tags & tags)


def credentials() -> list[str]:
    """The secrets that tell a site who is asking."""
    return [name for name in tagged(Tag.SECRET) if name in tagged(Tag.TEXT)]


@lru_cache(maxsize=64)
def _slow_digest(secrets: str) -> str:
    """Enough to notice a change. A recipe is stored in the clear, so it must be slow to guess and say little."""
    return hashlib.scrypt(secrets.encode(errors="replace"), salt=b"sitewell recipe", n=2**14, r=8, p=1, dklen=3).hex()
