"""What the two databases' full-text indexes have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Select, text

from sitewell.store.database import Database
from sitewell.store.search.records import Fields, Tally

# Some terms are indexed again under a mark. However common a word is, few chunks are named by it.
IN_HEADING, IN_NAMES = "§", "¶"

MOST_RANKED = 8_000  # Bounds the time of a search for nothing but words that are everywhere.

Together = tuple[str, ...]  # Terms that one chunk must all have.
Within = Select[Any]  # Of the chunks to look among.


class Words(ABC):
    """Terms arrive ready made, and hold no quote, backslash or space."""

    def __init__(self, database: Database, table: str) -> None:
        self.database = database
        self.table = table

    def tally(self, wanted: Sequence[Together], most: int) -> list[Tally]:
        """Counts the chunks that each finds, in the order of their ids, and no further than `most`."""
        rows = (
            f"SELECT {at}, count(*), max(id) FROM ({self._matching(f'q{at}')} LIMIT {most:d}) AS found"
            for at in range(len(wanted))
        )
        queries = {f"q{at}": self._any_of([each]) for at, each in enumerate(wanted)}
        found = self.database.run(text(" UNION ALL ".join(rows) + " ORDER BY 1"), queries)
        return [Tally(row[1], row[2] or 0) for row in found]

    def some(self, wanted: Sequence[Together], limit: int) -> list[int]:
        """The ids of any chunks that any of `wanted` finds."""
        statement = text(f"{self._matching('query')} LIMIT {limit:d}")
        return [row[0] for row in self.database.run(statement, {"query": self._any_of(wanted)})]

    def purge_some(self) -> bool:
        """A step towards leaving nothing of removed chunks on the disk. False when there is nothing to do."""
        return False

    @abstractmethod
    def best(
        self, wanted: Sequence[Together], values: Mapping[str, float], limit: int, within: Within | None
    ) -> list[int]:
        """The ids of chunks that any of `wanted` finds, ranked by the terms of `values`."""

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def add(self, chunks: Mapping[int, Fields]) -> None: ...

    @abstractmethod
    def remove(self, chunks: Mapping[int, Fields]) -> None: ...

    @abstractmethod
    def _matching(self, parameter: str) -> str:
        """SQL for the `id` of each chunk that the query in this parameter finds."""

    @abstractmethod
    def _any_of(self, wanted: Sequence[Together]) -> str:
        """In the database's query language."""


def indexed_terms(fields: Fields) -> str:
    marked = [IN_HEADING + term for term in dict.fromkeys(fields.heading.split())]
    marked += [IN_NAMES + term for term in dict.fromkeys((fields.heading + fields.defined).split())]
    return " ".join([*marked, fields.title, fields.outer, fields.heading, fields.body])
