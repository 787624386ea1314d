"""An output folder: its lock, its store, and the options that it remembers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from sitewell.errors import SitewellError, UsageError
from sitewell.folder.disk import STATE, Disk, explained
from sitewell.folder.files import OwnFiles, refuse_if_taken
from sitewell.store.database import Database
from sitewell.store.knowledge_base import KnowledgeBase

INDEX, CONTENT, METADATA = "index.md", "content.json", "metadata.json"
CHUNKS, LLMS, LLMS_FULL = "chunks.jsonl", "llms.txt", "llms-full.txt"

_DATABASE = f"{STATE}/sitewell.db"
_OPTIONS = "folder options"  # A cursor, which a folder of the first release lacks.


class FolderOptions(NamedTuple):
    """The files that a folder holds only when asked. It goes on holding them until it is told not to."""

    chunks: bool = False
    llms_txt: bool = False
    include_images: bool = False

    @property
    def extra_files(self) -> list[str]:
        return [CHUNKS] * self.chunks + [LLMS, LLMS_FULL] * self.llms_txt


class Folder:
    def __init__(self, disk: Disk, base: KnowledgeBase) -> None:
        self.disk = disk
        self.base = base
        self.files = OwnFiles(disk, base)

    def options(self) -> FolderOptions:
        return FolderOptions(**self.base.events.cursor(_OPTIONS))

    def remember(self, options: FolderOptions) -> None:
        self.base.events.move_cursor(_OPTIONS, options._asdict())


@contextmanager
def opened(root: Path) -> Iterator[Folder]:
    """Makes the folder if need be, and holds it against other processes."""
    disk = Disk(root)
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file; choose a folder with --output")
    if not is_crawled(root):
        refuse_if_taken(disk, INDEX, CONTENT, METADATA)
    lock = FileLock(root / STATE / "lock", timeout=0)
    with explained(root, "write in"):
        (root / STATE).mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise SitewellError(f"another Sitewell process is using {root}; let it finish first") from None
    try:
        with Database(root / _DATABASE) as database:
            folder = Folder(disk, KnowledgeBase.sole(database))
            if folder.base.events.cursor(_OPTIONS) is None:
                _set_up(folder)
            yield folder
    finally:
        lock.release()


def is_crawled(root: Path) -> bool:
    return (root / _DATABASE).is_file()


@contextmanager
def knowledge_base_in(root: Path) -> Iterator[KnowledgeBase]:
    if not is_crawled(root):
        raise UsageError(f"--input {root} is not a folder that sitewell crawl wrote: it has no .sitewell")
    with Database(root / _DATABASE) as database:
        yield KnowledgeBase.sole(database)


def _set_up(folder: Folder) -> None:
    last_crawl = folder.base.last_crawl()
    if last_crawl is None:
        folder.remember(FolderOptions())
    else:
        from sitewell.folder.upgrade import upgrade  # It imports this module.

        upgrade(folder, last_crawl)
