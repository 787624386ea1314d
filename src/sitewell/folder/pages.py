"""One page as a Markdown file: front matter, and links that lead to the other files."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

from sitewell import urls
from sitewell.folder.folder import Folder
from sitewell.markdown_links import as_target, rewrite_targets
from sitewell.page import Content, timestamp
from sitewell.store.database import parts
from sitewell.store.records import Document, File

_quoted = json.JSONEncoder(ensure_ascii=False).encode
_BATCH = 500
_MOST_REMEMBERED = 50_000
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def page_text(document: Document, content: Content, markdown: str) -> str:
    # Only what changes with the text, so that a file changes only when its page does.
    fields = {
        "title": document.name or content.title,
        "url": document.url,
        "description": content.description,
        "language": content.language,
        "author": content.author,
        "published": content.published,
        "modified": content.modified,
        "rendered": content.rendered,
        "fetched_at": timestamp(document.fetched_at),
        "content_hash": document.content_hash,
        "gone": document.gone_at is not None,
    }
    lines = "".join(f"{name}: {_quoted(value)}\n" for name, value in fields.items() if value)
    lines = _NOT_IN_YAML.sub(lambda odd: f"\\u{ord(odd[0]):04x}", lines)
    return f"---\n{lines}---\n\n{markdown}\n"


def page_version(document: Document) -> str:
    """Changes with the page on the site, and not with the other files that its links lead to."""
    return f"{document.version} gone" if document.gone_at is not None else str(document.version)


def with_files(folder: Folder, documents: Iterable[Document]) -> Iterator[tuple[Document, File]]:
    """Those that have been given a name."""
    for batch in parts(documents, _BATCH):
        files = folder.files.of(document.id for document in batch)
        yield from ((document, files[document.id]) for document in batch if document.id in files)


def original_owner(document_id: str) -> str:
    return f"original {document_id}"


def image_owner(url: str) -> str:
    return f"image {url}"


class Linker:
    """Knows which addresses have a file in the folder."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._paths: dict[str, str | None] = {}  # By address, spelled as in Markdown.
        self._asked: set[str] = set()

    def look_up(self, pages: Iterable[tuple[Document, Content]]) -> None:
        """Readies it for these pages, with a few queries for all of them."""
        if len(self._asked) > _MOST_REMEMBERED:
            self._asked.clear()
            self._paths.clear()
        links: set[str] = set()
        images: set[str] = set()
        for document, content in pages:
            links.update(content.links, (document.url,))
            images.update(content.images)
        keys = {url: urls.page_key(url) for url in links - self._asked}
        self._asked.update(keys)
        base = self._folder.base
        aliases = dict(base.aliases.by("key", set(keys.values())))
        ids = {each.key: each.id for each in base.documents.by("key", {*keys.values(), *aliases.values()})}
        owners = {url: ids.get(key) or ids.get(aliases.get(key, ""), "") for url, key in keys.items()}
        owners |= {url: image_owner(url) for url in images}
        files = self._folder.files.of(set(owners.values()))
        self._paths |= {as_target(url): files[owner].path for url, owner in owners.items() if owner in files}

    def relative(self, content: Content, own_path: str) -> str:
        folder, paths = posixpath.dirname(own_path), self._paths

        def local(target: str) -> str:
            address, mark, fragment = target.partition("#")
            if urls.is_route(fragment):
                address, mark, fragment = target, "", ""
            path = paths.get(address)
            if path is None:
                return target
            return ("" if path == own_path and fragment else link_to(path, folder)) + mark + fragment

        return rewrite_targets(content.markdown, local, content.text)


@lru_cache(maxsize=16_384)
def link_to(path: str, folder: str = "") -> str:
    up = ""
    while folder and not path.startswith(f"{folder}/"):
        folder, up = folder.rpartition("/")[0], f"{up}../"
    return up + quote(path.removeprefix(f"{folder}/"), safe="/@+=,")
