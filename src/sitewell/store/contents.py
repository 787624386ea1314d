"""Extracted content, stored once under an id made from all that it holds."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from hashlib import sha256
from typing import Any, NamedTuple

from sqlalchemy import func, select

from sitewell.page import NO_SIGNALS, Content, Heading, Signals, Term, digest
from sitewell.store import tables
from sitewell.store.database import Database
from sitewell.store.records import Stored
from sitewell.store.rows import ITEMS, Rows

_OWN_COLUMNS = ("title", "markdown", "text", "links")
_DETAILS = tuple(field.name for field in fields(Content) if field.name not in _OWN_COLUMNS)


class Packed(NamedTuple):
    """Content as a row."""

    id: str
    content_hash: str
    fingerprint: str  # The same for copies of a page at other addresses, whose links differ.
    title: str
    links: str
    signals: str | None
    details: str
    markdown: str
    text: str
    reply: str | None
    original: bytes | None

    @property
    def stored(self) -> Stored:
        return Stored(self.id, self.content_hash, self.fingerprint, self.title)

    @property
    def size(self) -> int:
        return sum(len(value) for value in self if isinstance(value, str))

    @classmethod
    def of(
        cls,
        content: Content,
        signals: Signals = NO_SIGNALS,
        original: bytes | None = None,
        reply: Mapping[str, Any] | None = None,
    ) -> "Packed":
        """`original` is a document's file, and `reply` what a caller wants kept of the site's answer."""
        content_hash, links = content.content_hash, "\n".join(content.links)
        fingerprint = digest(content.title, content.text or content.markdown)[:32]
        details = json.dumps({name: getattr(content, name) for name in _DETAILS})
        answer = json.dumps(reply) if reply else None
        given = {name: value for name, value in signals._asdict().items() if value}
        said = json.dumps(given) if given else None
        row_id = digest(
            content_hash, fingerprint, links, details, said or "", answer or "", sha256(original or b"").hexdigest()
        )
        return cls(
            row_id[:32],
            content_hash,
            fingerprint,
            content.title,
            links,
            said,
            details,
            content.markdown,
            content.text,
            answer,
            original,
        )


class Contents(Rows[Stored]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.contents, Stored, knowledge_base_id=knowledge_base_id)

    def add(self, rows: Iterable[Packed]) -> None:
        self._database.put(
            self._table, [row._asdict() | self._owner | {"size": row.size} for row in rows], replace=False
        )

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """About how much memory each takes when it is loaded."""
        columns = self._table.c
        size = func.coalesce(columns.size, 2 * func.length(columns.markdown))
        return dict(self._database.run_for(select(columns.id, size).where(*self._mine, columns.id.in_(ITEMS)), ids))

    def load(self, ids: Iterable[str]) -> dict[str, Content]:
        return {row.id: _unpacked(row) for row in self._columns(ids, "details", *_OWN_COLUMNS)}

    def packed(self, ids: Iterable[str]) -> dict[str, Packed]:
        """Whole rows, to be added to another store."""
        return {row.id: Packed._make(row) for row in self._columns(ids, *Packed._fields[1:])}

    def links(self, ids: Iterable[str]) -> dict[str, tuple[list[str], Signals]]:
        """With what each page tells a crawler."""
        return {
            row.id: (
                row.links.split("\n") if row.links else [],
                Signals(**json.loads(row.signals)) if row.signals else NO_SIGNALS,
            )
            for row in self._columns(ids, "links", "signals")
        }

    def anchors(self, ids: Iterable[str]) -> dict[str, list[str | None]]:
        return {
            row.id: [each[2] for each in json.loads(row.details)["outline"]] for row in self._columns(ids, "details")
        }

    def title_and_site_name(self, content_id: str) -> tuple[str, str | None]:
        (row,) = self._columns([content_id], "title", "details")
        return row.title, json.loads(row.details).get("site_name")

    def replies(self, ids: Iterable[str]) -> dict[str, dict[str, Any]]:
        return {row.id: json.loads(row.reply) for row in self._columns(ids, "reply") if row.reply}

    def originals(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The files that contents were read from, one at a time, as they can be large."""
        columns = self._table.c
        query = select(columns.id).where(*self._mine, columns.id.in_(ITEMS), columns.original.is_not(None))
        for row in self._database.run_for(query, ids):
            yield row.id, self._columns([row.id], "original")[0].original

    def _columns(self, ids: Iterable[str], *names: str) -> list[Any]:
        return self._fields_by("id", ids, ("id", *names))


def _unpacked(row: Any) -> Content:
    details: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in json.loads(row.details).items()
    }
    details["outline"] = tuple(map(Heading._make, details["outline"]))
    details["terms"] = tuple(map(Term._make, details.get("terms", ())))
    links = tuple(row.links.split("\n")) if row.links else ()
    return Content(title=row.title, markdown=row.markdown, text=row.text, links=links, **details)
