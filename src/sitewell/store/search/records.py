"""The rows of the search index, as plain values."""

import json
from collections import Counter
from typing import NamedTuple


class Fields(NamedTuple):
    """A chunk's terms, each with a space on both sides. In all but the body, each name is a line."""

    title: str
    outer: str  # The headings around its own.
    heading: str
    defined: str
    body: str


class Entry(NamedTuple):
    fields: Fields
    language: str  # Whose rules stemmed its terms.
    link_share: float
    passage: bytes  # What a hit shows.
    passage_key: int  # A hash of what is embedded for it.


class Version(NamedTuple):
    """What the index is to hold of a document. A deleted one has no entries."""

    document_id: str
    content_id: str
    entries: list[Entry]
    kept: int = 0  # How many of the chunks that it holds stay, ahead of these.


class Indexed(NamedTuple):
    content_id: str | None  # The least among a document's chunks.
    chunks: int


class Progress(NamedTuple):
    format: int
    change_seq: int = 0  # How far the change log is followed.
    swept_to: str | None = ""  # While every document is being checked: the key of the last that was.
    last_id: int = 0
    chunks: int = 0
    characters: int = 0  # Of all the bodies.
    languages: str = "{}"

    @property
    def chunks_by_language(self) -> Counter[str]:
        return Counter(json.loads(self.languages))


class Candidate(NamedTuple):
    id: int
    document_id: str
    link_share: float
    passage: bytes
    passage_key: int
    language: str
    fields: Fields


class Scope(NamedTuple):
    """The documents to search."""

    url_prefix: str = ""
    include_gone: bool = False


class Model(NamedTuple):
    """An embedding model that the index has vectors of."""

    id: int
    identity: str
    dimensions: int
    last_id: int  # Of its vectors, which are numbered as they are stored.
    used_at: float
    removals: int = 0  # Rises whenever vectors are erased.


class Tally(NamedTuple):
    found: int
    last_id: int
