"""What all destinations have in common, and webhooks, as a request names them."""

import re
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, model_validator

from sitewell import limits, urls

_URL_FIELDS = ("url", "endpoint")


def _web_url(text: str) -> str:
    url = urls.resolve("about:blank", text)
    if url is None or not urls.is_web(url):
        raise ValueError("must be an http or https URL")
    return url


def _without_secrets(url: str) -> str:
    parts = urls.split(url)
    return parts.origin + parts.path


def _origin(value: object) -> object:
    """What is no URL stands for itself, so that it is never taken for an address that was left out."""
    url = urls.resolve("about:blank", value.strip()) if isinstance(value, str) else None
    return urls.split(url).origin if url and urls.is_web(url) else value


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

    @classmethod
    def place(cls, fields: dict[str, Any]) -> object:
        """Who gets the secrets. The fields have not been checked."""
        return [_origin(fields.get(name)) for name in _URL_FIELDS if name in cls.model_fields]


class Webhook(Destination, Subscription):
    kind: ClassVar[str] = "webhook"

    url: WebUrl = Field(validation_alias=AliasChoices("url", "destination"))

    @property
    def address(self) -> str:
        return self.url

    def shown(self) -> dict[str, Any]:
        return self.model_dump() | {"url": urls.page_address(self.url)}


class FirecrawlWebhook(Destination):
    kind: ClassVar[str] = "firecrawl_webhook"

    url: WebUrl
    headers: tuple[tuple[str, str], ...] = Field(repr=False)
    metadata: str = Field(repr=False)  # JSON, which goes back in every body.
    events: tuple[str, ...]

    @property
    def address(self) -> str:
        return self.url


WEBHOOKS: dict[str, type[Destination]] = {each.kind: each for each in (Webhook, FirecrawlWebhook)}
