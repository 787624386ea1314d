"""Webhooks and connectors as a request names them."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, model_validator

from sitewell import limits, urls

_PROVIDERS = ("s3", "supabase")
_URL_FIELDS = ("url", "endpoint")


def _web_url(text: str) -> str:
    url = urls.resolve("about:blank", text)
    if url is None or not urls.is_web(url):
        raise ValueError("must be an http or https URL")
    return url


def _without_secrets(url: str) -> str:
    parts = urls.split(url)
    return parts.origin + parts.path


def snake_keys(value: Any) -> Any:
    """Schedules are written in camelCase and Spider's requests in snake_case; a destination may be either."""
    if not isinstance(value, dict):
        return value
    return {re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower(): snake_keys(each) for name, each in value.items()}


WebUrl = Annotated[str, Field(max_length=limits.URL_LENGTH), AfterValidator(_web_url)]
Secret = Annotated[str, Field(pattern=r"^[!-~]+$", max_length=4096)]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _either_spelling(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {name: each for name, each in snake_keys(value).items() if each is not None}


class Subscription(_Model):
    on_find: bool = False
    on_find_metadata: bool = False
    on_website_status: bool = False
    on_error: bool = False  # Only the closing status, and only of a run that failed.

    @property
    def wants_pages(self) -> bool:
        return self.on_find or self.on_find_metadata

    @property
    def wants_runs(self) -> bool:
        return self.on_website_status

    @property
    def wants_failed_runs(self) -> bool:
        return self.on_error


class Destination(_Model):
    kind: ClassVar[str]

    @property
    def address(self) -> str:
        """What is connected to."""
        raise NotImplementedError

    @property
    def target(self) -> str:
        """For people. A query may hold a token, so it is left out."""
        return _without_secrets(self.address)

    def shown(self) -> dict[str, Any]:
        """A connector has no use for a password or a query in its URL, but people paste them."""
        fields = self.model_dump(exclude=self.secret_fields())
        return fields | {name: _without_secrets(fields[name]) for name in _URL_FIELDS if fields.get(name)}

    @classmethod
    def secret_fields(cls) -> set[str]:
        return {name for name, field in cls.model_fields.items() if not field.repr}


class Webhook(Destination, Subscription):
    kind: ClassVar[str] = "webhook"

    url: WebUrl = Field(validation_alias=AliasChoices("url", "destination"))

    @property
    def address(self) -> str:
        return self.url

    def shown(self) -> dict[str, Any]:
        return self.model_dump() | {"url": urls.page_address(self.url)}


class S3(Destination):
    kind: ClassVar[str] = "s3"

    bucket: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,254}$")]
    access_key_id: Secret = Field(repr=False)
    secret_access_key: Secret = Field(repr=False)
    session_token: Secret | None = Field(default=None, repr=False)
    region: Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{1,40}$")] = "us-east-1"
    prefix: Annotated[str, Field(max_length=500, pattern=r"^[^\x00-\x1f\x7f]*$")] = ""
    endpoint: WebUrl | None = None
    content_type: Annotated[str, Field(pattern=r"^[ -~]{1,200}$")] = "application/json"

    @model_validator(mode="after")
    def _plain_prefix(self) -> Self:
        if {"", ".", ".."} & set(self.prefix.lstrip("/").split("/")[:-1]):
            raise ValueError("prefix: no part of it may be empty, . or ..")
        return self

    @property
    def address(self) -> str:
        return urls.page_address(self.endpoint or f"https://s3.{self.region.lower()}.amazonaws.com/")

    @property
    def target(self) -> str:
        return f"s3://{self.bucket}/{self.prefix.lstrip('/')}"


class Supabase(Destination):
    kind: ClassVar[str] = "supabase"

    url: WebUrl
    anon_key: Secret = Field(repr=False)
    table: Annotated[str, Field(pattern=r"^\w[\w -]{0,62}$")]

    @property
    def address(self) -> str:
        return self.url

    @property
    def target(self) -> str:
        return f"{super().target} {self.table}"


class Connectors(Subscription):
    s3: S3 | None = None
    supabase: Supabase | None = None

    @model_validator(mode="before")
    @classmethod
    def _known_providers(cls, value: Any) -> Any:
        for name, given in snake_keys(value).items() if isinstance(value, dict) else ():
            if given is not None and name not in cls.model_fields:
                raise ValueError(f"the provider {name[:40]!r} is not supported; use {' or '.join(_PROVIDERS)}")
        return value

    def providers(self) -> Iterator[Destination]:
        return filter(None, (getattr(self, name) for name in _PROVIDERS))

    def shown(self) -> dict[str, Any]:
        return self.model_dump(exclude=set(_PROVIDERS)) | {each.kind: each.shown() for each in self.providers()}


DESTINATIONS: dict[str, type[Destination]] = {each.kind: each for each in (Webhook, S3, Supabase)}


def still_valid(kind: str, stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """What an edit keeps of a connector. Its secrets were given for its address, and do not follow it to another."""

    def origin(value: object) -> str | None:
        url = urls.resolve("about:blank", value) if isinstance(value, str) else None
        return urls.split(url).origin if url and urls.is_web(url) else None

    is_moved = any(name in given and origin(given[name]) != origin(stored.get(name)) for name in _URL_FIELDS)
    secrets = DESTINATIONS[kind].secret_fields() if is_moved and kind in DESTINATIONS else set()
    return {name: value for name, value in stored.items() if name not in secrets}
