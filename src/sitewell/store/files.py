"""The files of an output folder that are Sitewell's own."""

import unicodedata
from collections.abc import Iterator
from typing import Any

from sitewell.store import tables
from sitewell.store.database import Database
from sitewell.store.records import File
from sitewell.store.rows import Rows


class Files(Rows[File]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.files, File, knowledge_base_id=knowledge_base_id)

    def under(self, folder: str) -> Iterator[File]:
        path = self._table.c.path
        return self._stream("path", path > f"{folder}/", path < f"{folder}0")  # "0" follows "/".

    def _row(self, record: File) -> dict[str, Any]:
        return super()._row(record) | {"folded_path": folded(record.path)}


def folded(path: str) -> str:
    """The same for two paths that some disk takes for one."""
    return unicodedata.normalize("NFKD", path.upper().casefold())
