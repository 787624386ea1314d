"""What the two databases' vector indexes have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Select

from sitewell.store.database import Database
from sitewell.store.search.records import Model

STORED = np.dtype("<f2")  # Half the room of the model's own numbers, and the same order of hits.


class Nearest(ABC):
    """Over one model's vectors, by their ids."""

    def __init__(self, database: Database, base_id: int, model: Model) -> None:
        self.database, self.base_id, self.model = database, base_id, model

    @abstractmethod
    def search(self, query: bytes, limit: int, among: Select[Any] | None) -> list[int]:
        """Those with the greatest dot product, of the ids up to `model.last_id`."""

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def add(self, vectors: Mapping[int, bytes]) -> None: ...

    @abstractmethod
    def remove(self, ids: Sequence[int]) -> None: ...

    @abstractmethod
    def drop(self) -> None: ...
