"""What crawls outside a run's own knowledge base have read. Only a server has such a thing."""

from collections.abc import Iterator
from typing import Protocol

from sitewell.store.contents import Packed
from sitewell.store.records import Snapshot


class Memory(Protocol):
    @property
    def takes_copies(self) -> bool: ...

    def recent_copy(self, url: str) -> tuple[Snapshot, Packed] | None:
        """One that is good enough to save the request."""

    def known_pages(self) -> Iterator[tuple[str, int]]:
        """URLs and their depths, to be asked for even if no link leads there any more."""
