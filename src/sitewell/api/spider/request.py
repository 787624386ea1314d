"""The fields of a request in Spider's protocol."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from sitewell import limits
from sitewell.deliver.connectors.providers import Connectors
from sitewell.deliver.destinations import Webhook
from sitewell.service.forms import AnyCase

Count = Annotated[int, Field(ge=0, le=1_000_000_000)]
Format = AnyCase[Literal["markdown", "commonmark", "text", "html2text", "raw", "screenshot", "empty"]]
Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _Fields(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", str_strip_whitespace=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, value: Any) -> Any:
        return {name: each for name, each in value.items() if each is not None} if isinstance(value, dict) else value


class Duration(_Fields):
    secs: Annotated[float, Field(ge=0, le=1e9)] = 0
    nanos: Annotated[int, Field(ge=0, le=10**18)] = 0

    @property
    def seconds(self) -> float:
        return self.secs + self.nanos / 1e9


Timeout = Annotated[
    Duration, BeforeValidator(lambda value: {"secs": value} if isinstance(value, int | float) else value)
]


class Wait(_Fields):
    selector: str | None = None
    timeout: Timeout = Duration()


class WaitFor(_Fields):
    """A page is always read once its DOM and its requests are quiet, so the idle kinds only ask for the browser."""

    selector: Wait | None = None
    dom: Wait | None = None
    delay: Wait | None = None


class Viewport(_Fields):
    width: Annotated[int, Field(ge=1, le=limits.VIEWPORT[0])] = 1_280
    height: Annotated[int, Field(ge=1, le=limits.VIEWPORT[1])] = 720


class SpiderRequest(_Fields):
    url: Annotated[Texts, Field(min_length=1, description="One address, a list, or several with commas between.")]
    limit: Count = 0
    depth: Count = 25
    budget: Annotated[dict[str, Count], Field(max_length=1000)] = {}
    blacklist: Texts = []
    whitelist: Texts = []
    subdomains: bool = False
    external_domains: Texts = []
    sitemap: bool = False
    sitemap_only: bool = False
    sitemap_path: str | None = None
    respect_robots: bool = True

    request: AnyCase[Literal["smart", "http", "browser", "chrome"]] = "smart"
    wait_for: WaitFor | None = None
    scroll: Count = 0
    viewport: Viewport | None = None
    cookies: str | dict[str, str] = Field(default="", repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    user_agent: str | None = None
    request_timeout: Annotated[float, Field(ge=0, le=600_000)] = 0
    crawl_timeout: Timeout = Duration()
    delay: Annotated[float, Field(ge=0, le=300_000, description="Milliseconds.")] | None = None
    concurrency_limit: Count = 0

    return_format: Format | Annotated[list[Format], Field(min_length=1)] = "markdown"
    full_page: bool = True
    binary: bool = False
    metadata: bool = False
    return_page_links: bool = False
    return_headers: bool = False
    root_selector: str | None = None
    exclude_selector: str | None = None
    readability: bool = False
    filter_main_only: bool = True
    filter_output_main_only: bool = True
    filter_images: bool = False
    filter_output_images: bool = False
    filter_svg: bool = False  # Markdown and text never hold SVG.
    filter_output_svg: bool = False

    run_in_background: bool = False
    webhook: Webhook | None = None
    webhooks: Webhook | None = None
    data_connectors: Connectors | None = None
