"""How a source's pages are found and read."""

from typing import Annotated, Any, Literal

from pydantic import Field

from sitewell.crawling import runs
from sitewell.errors import OptionError
from sitewell.options import RunOptions
from sitewell.service.forms import AnyCase, Form, read
from sitewell.service.service import Service
from sitewell.store.server.records import Source

_INCLUDED = ("main", "[role=main]", "#main-content")
_EXCLUDED = ("nav", "footer", "script", "style", "[role=navigation]", ".cookie-banner")
_SECRETS = ("cookies", "tokens", "headers")

Selectors = Annotated[tuple[Annotated[str, Field(min_length=1, max_length=1000)], ...], Field(max_length=100)]


class LinkDetection(Form):
    depth: Annotated[int, Field(ge=1, le=3)] = 2
    timeout: Annotated[float, Field(gt=0, le=300)] = 20
    click: Selectors = ()
    respect_robots: bool = True


class SourceSettings(Form):
    """But for `link_detection`, each is the field of `CrawlOptions` that has its name."""

    cookies: str | dict[str, str] = Field(default="", repr=False)
    tokens: dict[str, str] = Field(default={}, repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    render_js: bool | None = None
    iframes: bool = False
    scroll: AnyCase[Literal["full", "step"]] | None = None
    skip_404: bool = True
    sleep: float = 0
    wait_for: str | None = None
    implicit_timeout: float = 10
    page_load_timeout: int = 30_000
    script_timeout: int = 30_000
    delay: AnyCase[float | Literal["auto"]] = "auto"
    include_selectors: Selectors = _INCLUDED
    exclude_selectors: Selectors = _EXCLUDED
    link_detection: LinkDetection = LinkDetection()

    @property
    def includes_are_defaults(self) -> bool:
        return set(self.include_selectors) <= set(_INCLUDED)

    def options(self, **more: Any) -> RunOptions:
        try:
            return runs.checked(
                RunOptions(**self.model_dump(exclude={"link_detection"}) | dict[str, Any](max_pages=None) | more)
            )
        except OptionError as error:
            raise OptionError(f"settings.{error.field}", error.problem) from None

    def shown(self) -> dict[str, Any]:
        """Of its secrets, only the names."""
        options = self.options()
        return self.model_dump(exclude=set(_SECRETS)) | {
            "secrets": {name: list(getattr(options, name)) for name in _SECRETS}
        }


def settings_of(service: Service, source: Source | None, changes: dict[str, Any] | None = None) -> SourceSettings:
    """The source's, or else the defaults, with some changed."""
    stored = service.vault.open(source.sealed) if source else {}
    given = {name: value for name, value in (changes or {}).items() if name != "secrets"}
    settings = read(SourceSettings, "settings", stored | given)
    settings.options(click=settings.link_detection.click)
    return settings
