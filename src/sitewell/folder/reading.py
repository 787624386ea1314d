"""A crawled folder's knowledge base, for readers, who need no lock and so can work beside a crawl."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sitewell.errors import UsageError
from sitewell.folder.folder import _DATABASE, is_crawled
from sitewell.store.database import Database
from sitewell.store.knowledge_base import KnowledgeBase


@contextmanager
def knowledge_base_in(root: Path) -> Iterator[KnowledgeBase]:
    if not is_crawled(root):
        raise UsageError(f"--input {root} is not a folder that sitewell crawl wrote: it has no .sitewell")
    with Database(root / _DATABASE) as database:
        yield KnowledgeBase.sole(database)
