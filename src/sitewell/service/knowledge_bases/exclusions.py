"""Keeps a deleted page out of later runs, under any of its addresses."""

import re
from collections.abc import Iterable, Sequence

from sitewell.store.documents import Exclusion
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Document, Reason

_INDEX_FILES = ("index.html", "index.htm", "index.php")
_INDEX_FILE = re.compile(r"(?<=/)index\.(html?|php)$")


def add(base: KnowledgeBase, documents: Sequence[Document], more_keys: Iterable[str] = ()) -> None:
    """Call it while the documents' contents are still stored."""
    fingerprints = {each.id: each.fingerprint for each in base.contents.by("id", [d.content_id for d in documents])}
    own = {document.key: fingerprints.get(document.content_id) for document in documents}
    others = {alias.key: own[alias.target_key] for alias in base.aliases.by("target_key", own)}
    others |= {spelling: fingerprint for key, fingerprint in own.items() for spelling in _spellings(key)}
    for document in base.documents.by("key", others):  # It has become a page of its own.
        if document.gone_at is None:
            del others[document.key]
    excluded = dict.fromkeys(more_keys) | others | own
    base.exclusions.put(Exclusion(key, Reason.DELETED, fingerprint) for key, fingerprint in excluded.items())


def lift(base: KnowledgeBase, keys: Iterable[str]) -> None:
    keys = list(keys)
    found = base.exclusions.by("key", [*keys, *(alias.target_key for alias in base.aliases.by("key", keys))])
    base.exclusions.remove_by("key", [each.key for each in found])
    base.exclusions.remove_by("fingerprint", {each.fingerprint for each in found if each.fingerprint})


def _spellings(key: str) -> list[str]:
    folder = _INDEX_FILE.sub("", key)
    return [folder, *(folder + name for name in _INDEX_FILES)] if folder.endswith("/") else []
