"""Reads the files that describe a folder. Anyone may have written them, so every value is checked."""

import json
import re
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, ValidationError, model_validator

from sitewell import urls
from sitewell.errors import UsageError
from sitewell.extraction.selection.template import Template
from sitewell.folder import manifest
from sitewell.folder.disk import Disk
from sitewell.folder.folder import CONTENT, MANIFEST, METADATA
from sitewell.folder.names import page_path, told_apart
from sitewell.folder.remembered import shareable
from sitewell.options import CrawlOptions, credentials
from sitewell.store.files import folded

_NAME = r"[^./\\:\x00-\x1f][^/\\:\x00-\x1f]*"  # Neither hidden nor a way up.
_FRONT_MATTER = re.compile(r'(?m)^(description|language|author|published|modified|rendered): (true|".*")$')


def _address(url: str) -> str:
    if not urls.is_web(url) or (whole := urls.resolve(url, url)) is None:
        raise ValueError("is not an http or https URL")
    return urls.page_address(whole)


def _options(given: dict[str, Any]) -> dict[str, Any]:
    return shareable(CrawlOptions(**shareable(given)).model_dump(mode="json", exclude_defaults=True))


Address = Annotated[str, AfterValidator(_address)]
Options = Annotated[dict[str, Any], AfterValidator(_options)]
Digest = Annotated[str, Field(pattern=r"^\w{1,64}$")]
Number = Annotated[int, Field(ge=0, lt=1_000_000_000)]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class _Heading(BaseModel):
    level: Annotated[int, Field(ge=1, le=6)]
    text: Text
    anchor: Text | None


class _Term(BaseModel):
    text: Text
    anchor: Text


class Details(BaseModel):
    """The fields of `Content` that the files hold beside its text."""

    description: Text | None = None
    language: Text | None = None
    canonical: Text | None = None
    author: Text | None = None
    published: Text | None = None
    modified: Text | None = None
    rendered: bool = False
    unread_pages: tuple[Number, ...] = ()
    page_starts: tuple[Number, ...] = ()
    outline: list[_Heading] = []
    terms: list[_Term] = []


class ListedPage(Details):
    url: str
    markdown: Text


class _ContentFile(BaseModel):
    pages: list[ListedPage]


class _Original(BaseModel):
    path: Annotated[str, Field(pattern=rf"^documents/{_NAME}\.\w+$")]
    digest: Digest | None


class _Image(BaseModel):
    url: Annotated[Text, Field(pattern="^https?://")]
    path: Annotated[str, Field(pattern=rf"^images/{_NAME}\.\w+$")]
    digest: Digest | None


class Page(BaseModel):
    url: Address
    title: Text
    path: Annotated[str, Field(pattern=rf"^pages(/{_NAME})+\.md$")]
    digest: Digest | None = None
    depth: Number
    version: Number
    content_hash: Digest
    fetched_at: AwareDatetime
    reason: Text | None = None
    checked_at: AwareDatetime | None = None
    gone_at: AwareDatetime | None = None
    failing_since: AwareDatetime | None = None
    original: _Original | None = None
    details: Details = Details()
    signs_out: bool = False


class _Output(BaseModel):
    chunks: bool = False
    llms_txt: bool = False
    include_images: bool = False
    format: Literal["md", "json", "both"] = "both"


def _template(fields: list[Any]) -> list[Any]:
    if [type(each) for each in fields] != [int, *[str] * len(Template._fields)]:
        raise ValueError("is not a template")
    return fields


class _Profile(BaseModel):
    walls: list[Text] = []
    noise: list[Text] = []
    templates: dict[Text, Annotated[list[Any], AfterValidator(_template)]] = {}


class _Learned(BaseModel):
    options: Options = {}
    extractor: int = 0
    sites: list[Text] = []
    site_names: list[Text] = []
    profile: _Profile = _Profile()
    aliases: list[tuple[Text, Text]] = []


class Manifest(BaseModel):
    format: Literal[1]
    start_urls: Annotated[list[Address], Field(min_length=1)]
    options: Options = {}
    credentials: Annotated[
        list[str], AfterValidator(lambda names: [each for each in credentials() if each in names])
    ] = []
    output: _Output = _Output()
    threshold: float | None = None
    listings: dict[str, Digest | None] = {}
    pages: list[Page]
    images: list[_Image] = []
    learned: _Learned = _Learned()

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        files: list[Page | _Image | _Original] = [
            *self.pages,
            *self.images,
            *(page.original for page in self.pages if page.original),
        ]
        names = Counter([*(folded(each.path) for each in files), *(urls.page_key(each.url) for each in self.pages)])
        if twice := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"it lists {twice[0]} twice")
        self.listings = {name: digest for name, digest in self.listings.items() if name in manifest.LISTINGS}
        return self


def read_manifest(disk: Disk) -> Manifest:
    data = _text(disk, MANIFEST)
    if (newer := re.match(r'\s*\{\s*"format": (\d+),', data)) and newer[1] != str(manifest.FORMAT):
        raise UsageError(f"{disk.root} was written by a newer Sitewell; upgrade to open it")
    try:
        return Manifest.model_validate_json(data)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        problem = "is not allowed" if "pattern" in first["type"] else first["msg"].removeprefix("Value error, ")
        cause = "it holds a merge conflict" if "\n<<<<<<< " in data else f"{field}: {problem}".removeprefix(": ")
        raise UsageError(
            f"{disk.root / MANIFEST} is damaged, or not Sitewell's ({cause}); check out a whole version of the folder"
        ) from None


def read_first_release(disk: Disk) -> Manifest | None:
    """It wrote no manifest, but its metadata.json lists the pages. None if that is another program's."""
    try:
        metadata = json.loads(_text(disk, METADATA))
        pages = [_first_release_page(disk, each) for each in metadata["pages"]]
        has_pages = any(each["path"] for each in metadata["pages"])
        return Manifest.model_validate(
            {
                "format": metadata["format"],
                "start_urls": metadata["start_urls"],
                "output": {"format": "json" if not has_pages else "both" if disk.is_taken(CONTENT) else "md"},
                "listings": dict.fromkeys(filter(disk.is_taken, manifest.LISTINGS)),
                "pages": pages,
            }
        )
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def listed_pages(disk: Disk) -> dict[str, ListedPage]:
    """Those of content.json, by URL. If it is damaged, the page files have to do."""
    try:
        return {page.url: page for page in _ContentFile.model_validate_json(_text(disk, CONTENT)).pages}
    except ValidationError:
        return {}


def page_body(disk: Disk, path: str) -> str | None:
    text = _text(disk, path).replace("\0", "")
    return (text.partition("\n---\n\n")[2] or text).removesuffix("\n") if text else None


def _first_release_page(disk: Disk, entry: dict[str, Any]) -> dict[str, Any]:
    url = _address(entry["url"])
    front_matter = _text(disk, entry["path"]).partition("\n---\n")[0] if entry["path"] else ""
    return entry | {
        "path": entry["path"] or f"{told_apart(page_path(url, urls.split(url).site), url)}.md",
        "gone_at": entry["fetched_at"] if entry["gone"] else None,
        "details": {name: json.loads(value) for name, value in _FRONT_MATTER.findall(front_matter)},
    }


def _text(disk: Disk, path: str) -> str:
    return disk.read(path).decode("utf-8-sig", "replace").replace("\r\n", "\n")
