"""A crawled folder or a server's knowledge base, read the same way."""

import json
import os
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from sitewell import urls
from sitewell.errors import OptionError, SitewellError, UsageError
from sitewell.folder.folder import check_crawled, knowledge_base_in
from sitewell.page import Content, digest
from sitewell.search.chunking.chunks import chunk_entries
from sitewell.search.fusion import Mode
from sitewell.search.hits import MOST_HITS
from sitewell.search.results import Patience, answer
from sitewell.search.words.query import MOST_CHARACTERS
from sitewell.store.records import Document

Json = dict[str, Any]

_PATIENCE = Patience(indexing=None, loading=300, embedding=5)
_REQUEST_SECONDS = 60
_ITEMS_AT_ONCE = 500
# Flat, which every vector store takes. What is loaded has no times, or every refresh would look like a change.
_OF_LOADED = ("url", "title", "heading", "document_id")
_OF_A_HIT = (*_OF_LOADED, "score", "weak", "stale", "checked_at")


class Passage(NamedTuple):
    id: str
    text: str
    metadata: Json


class _Reader(Protocol):
    def hits(self, query: str, limit: int, mode: Mode, url_prefix: str) -> list[Json]: ...

    def chunks(self) -> Iterator[Json]: ...

    def pages(self) -> Iterator[Json]: ...


class Knowledge:
    """Gone pages are left out."""

    def __init__(
        self, folder: str | Path | None, knowledge_base: str | None, url: str | None, api_key: str | None
    ) -> None:
        self._reader: _Reader
        if folder and not (knowledge_base or url):
            self._reader = _Folder(Path(folder).expanduser().absolute())
        elif knowledge_base and not folder:
            self._reader = _Server(knowledge_base, _given(url, "url"), _given(api_key, "api_key"))
        else:
            raise UsageError("give either folder, or knowledge_base with a server's url and api_key")

    def search(self, query: str, limit: int, mode: str, url_prefix: str) -> list[Passage]:
        if not 1 <= limit <= MOST_HITS:
            raise UsageError(f"the number of hits must be between 1 and {MOST_HITS}")
        if mode.strip().lower() not in tuple(Mode):
            raise OptionError("mode", f"must be one of {', '.join(Mode)}")
        hits = self._reader.hits(query, limit, Mode(mode.strip().lower()), url_prefix)
        return [_passage(digest(each["document_id"], each["url"], each["text"])[:32], each, _OF_A_HIT) for each in hits]

    def load(self, *, whole_pages: bool) -> Iterator[Passage]:
        items = self._reader.pages() if whole_pages else self._reader.chunks()
        return (_passage(each["id"], each, _OF_LOADED) for each in items)


def _passage(passage_id: str, item: Json, names: tuple[str, ...]) -> Passage:
    return Passage(passage_id, item["text"], {name: item[name] for name in names if name in item})


def _given(value: str | None, name: str) -> str:
    variable = f"SITEWELL_{name.upper()}"
    if text := (value or os.environ.get(variable, "")).strip():
        return text
    raise OptionError(name, f"is needed for a server's knowledge base; give it, or set {variable}")


class _Folder:
    def __init__(self, root: Path) -> None:
        check_crawled(root)
        self._root = root

    def hits(self, query: str, limit: int, mode: Mode, url_prefix: str) -> list[Json]:
        with knowledge_base_in(self._root) as base:
            return [
                hit._asdict() for hit in answer(base, query, limit, _PATIENCE, mode=mode, url_prefix=url_prefix).hits
            ]

    def chunks(self) -> Iterator[Json]:
        for document, content in self._contents():
            yield from (entry | {"document_id": document.id} for entry in chunk_entries(document, content))

    def pages(self) -> Iterator[Json]:
        for document, content in self._contents():
            names = {"id": document.id, "document_id": document.id, "url": document.url, "title": document.citation}
            yield names | {"text": content.markdown}

    def _contents(self) -> Iterator[tuple[Document, Content]]:
        with knowledge_base_in(self._root) as base:
            for listed in base.documents.all():
                # Read again, as a refresh may have replaced its text since. A page that is missed counts as deleted.
                for document in base.documents.by("id", [listed.id]):
                    contents = base.contents.load([document.content_id] if document.gone_at is None else [])
                    yield from ((document, content) for content in contents.values())


class _MissingError(SitewellError):
    pass


class _Server:
    def __init__(self, slug: str, url: str, key: str) -> None:
        if not (key.isascii() and key.isprintable()):
            raise OptionError("api_key", "has characters that no key has")
        parts = urls.split(urls.parse_start_url(url))
        self._origin, self._key = parts.origin, key
        self._url = f"{parts.origin}{parts.path.rstrip('/')}/knowledge_base/{quote(slug.strip(), safe='')}"

    def hits(self, query: str, limit: int, mode: Mode, url_prefix: str) -> list[Json]:
        # A long prompt would not fit in a URL, and the rest of it is not read.
        found = self._get("search", q=query[:MOST_CHARACTERS], limit=limit, mode=mode, url_prefix=url_prefix)
        return list(found["items"])

    def chunks(self) -> Iterator[Json]:
        return self._items("chunks")

    def pages(self) -> Iterator[Json]:
        for listed in self._items("documents"):
            if listed["status"] == "gone":
                continue
            try:
                page = self._get(f"documents/{listed['id']}")
            except _MissingError:  # It was deleted meanwhile.
                continue
            yield page | {"document_id": page["id"], "text": page["markdown"]}

    def _items(self, path: str) -> Iterator[Json]:
        part: Json = {"next": ""}
        while part["next"] is not None:
            part = self._get(path, after=part["next"], limit=_ITEMS_AT_ONCE)
            yield from part["items"]

    def _get(self, path: str, **query: object) -> Json:
        request = Request(f"{self._url}/{path}?{urlencode(query, errors='replace')}")
        request.add_unredirected_header("Authorization", f"Bearer {self._key}")
        try:
            with urlopen(request, timeout=_REQUEST_SECONDS) as reply:
                return dict(json.load(reply))
        except HTTPError as error:
            problem = _MissingError if error.code == 404 else SitewellError
            raise problem(f"{self._origin} answered HTTP {error.code}: {_words_of(error)}") from None
        except (OSError, HTTPException) as error:
            raise SitewellError(f"{self._origin} cannot be reached: {getattr(error, 'reason', error)}") from None
        except (ValueError, TypeError):
            raise SitewellError(f"{self._origin} does not answer as a Sitewell server does") from None


def _words_of(error: HTTPError) -> str:
    try:
        return str(json.load(error)["error"])
    except (ValueError, LookupError, TypeError, OSError):
        return error.reason
