"""What the two databases' full-text indexes have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from sitewell.store.database import Database
from sitewell.store.search.records import Fields, Wanted

MOST_RANKED = 12_000  # Bounds the time of a search for nothing but words that are everywhere.


class Words(ABC):
    """Terms arrive ready made, and hold no quote, backslash or space."""

    def __init__(self, database: Database, table: str) -> None:
        self._database = database
        self.table = table

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def add(self, chunks: Mapping[int, Fields]) -> None: ...

    @abstractmethod
    def remove(self, chunks: Mapping[int, Fields]) -> None: ...

    @abstractmethod
    def count(self, wanted: Sequence[Wanted]) -> list[int]:
        """How many chunks each would find."""

    @abstractmethod
    def best(self, wanted: Sequence[Wanted], weights: Mapping[str, float], limit: int) -> list[int]:
        """The ids of chunks that any of `wanted` finds, ranked by the terms of `weights`."""


def columns_of(fields: Fields) -> dict[str, str]:
    return {
        "heading": fields.heading,
        "defined": fields.defined,
        "context": fields.title + fields.outer,
        "body": fields.body,
    }
