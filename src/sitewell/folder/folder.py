"""An output folder: its lock, its store, and which files it holds."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock, Timeout

from sitewell.errors import SitewellError, UsageError
from sitewell.folder.disk import STATE, STATE_IGNORE, Disk, explained
from sitewell.folder.files import OwnFiles, refuse_if_taken
from sitewell.store.database import Database
from sitewell.store.knowledge_base import KnowledgeBase

if TYPE_CHECKING:
    from sitewell.folder.clone.reading import Manifest

INDEX, CONTENT, METADATA, MANIFEST = "index.md", "content.json", "metadata.json", "sitewell.json"
CHUNKS, LLMS, LLMS_FULL = "chunks.jsonl", "llms.txt", "llms-full.txt"

_DATABASE = f"{STATE}/sitewell.db"
_RESTORING_SECONDS = 600  # How long a reader waits for another process that makes the store.
_OPTIONS = "folder options"  # A cursor, which a folder of the first release lacks.


class FolderOptions(NamedTuple):
    """The files that a folder holds only when asked. It goes on holding them until it is told not to."""

    chunks: bool = False
    llms_txt: bool = False
    include_images: bool = False
    format: str = "both"  # Only `refresh` goes by it.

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
def opened(root: Path, *, is_dry: bool = False) -> Iterator[Folder]:
    """Makes the folder if need be, and holds it against other processes. A dry run gets a copy of its store."""
    disk = Disk(root)
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file; choose a folder with --output")
    _refuse_links(root)
    if not _has_store(root) and _files_to_restore(disk) is None:
        refuse_if_taken(disk, INDEX, CONTENT, METADATA)
    with _copy_of_store(root) if is_dry else _locked(root) as place, Database(place) as database:
        folder = Folder(disk, KnowledgeBase.sole(database))
        _bring_in_step(folder)
        yield folder


def check_crawled(root: Path) -> None:
    """That it has a store, or the files from which one can be made."""
    if not (_has_store(root) or (root / MANIFEST).is_file() or _files_to_restore(Disk(root))):
        raise UsageError(f"{root} is not a folder that sitewell crawl wrote: it has no {MANIFEST}")


@contextmanager
def knowledge_base_in(root: Path) -> Iterator[KnowledgeBase]:
    """For reading, which a crawl does not hold up."""
    check_crawled(root)
    _refuse_links(root)
    if not _has_store(root):
        _files_to_restore(Disk(root))  # If they are damaged, nothing is written.
        with _locked(root, _RESTORING_SECONDS) as place, Database(place) as database:
            _bring_in_step(Folder(Disk(root), KnowledgeBase.sole(database)))
    with Database(root / _DATABASE) as database:
        folder = Folder(Disk(root), KnowledgeBase.sole(database))
        if _is_behind(folder):
            with _locked(root, _RESTORING_SECONDS):
                _bring_in_step(folder)
        yield folder.base


def _has_store(root: Path) -> bool:
    return (root / _DATABASE).is_file()


def _refuse_links(root: Path) -> None:
    """A repository can bring them along, and SQLite would write through them."""
    state = root / STATE
    with explained(state, "read"):
        if state.is_symlink() or (state.is_dir() and any(each.is_symlink() for each in state.iterdir())):
            raise SitewellError(
                f"{state} is or holds a symbolic link, which Sitewell will not write through; remove it"
            )


@contextmanager
def _locked(root: Path, seconds: float = 0) -> Iterator[Path]:
    """Gives the place of the store."""
    lock = FileLock(root / STATE / "lock", timeout=seconds)
    with explained(root, "write in"):
        (root / STATE).mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise SitewellError(f"another Sitewell process is using {root}; let it finish first") from None
        if not (root / STATE_IGNORE).exists():
            (root / STATE_IGNORE).write_text("*\n", "ascii")
    try:
        yield root / _DATABASE
    finally:
        lock.release()


@contextmanager
def _copy_of_store(root: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sitewell-") as scratch:
        if _has_store(root):
            with _locked(root) as place, explained(place, "copy"):
                for file in (place, place.with_name(f"{place.name}-wal")):
                    with suppress(FileNotFoundError):
                        shutil.copyfile(file, Path(scratch, file.name))
        yield Path(scratch, Path(_DATABASE).name)


def _files_to_restore(disk: Disk) -> "Manifest | None":
    if not (disk.stamp(MANIFEST) or disk.stamp(METADATA)):
        return None
    from sitewell.folder.clone import reading  # It imports this module, and only a clone needs it.

    return reading.read_manifest(disk) if disk.stamp(MANIFEST) else reading.read_first_release(disk)


def _is_behind(folder: Folder) -> bool:
    """Whether the files are not those that the store wrote, as after a clone, a pull or a checkout."""
    if folder.disk.stamp(MANIFEST):
        return not folder.files.is_as_written(MANIFEST)
    return folder.disk.stamp(METADATA) is not None and folder.base.last_crawl() is None


def _bring_in_step(folder: Folder) -> None:
    digest = folder.disk.digest(MANIFEST)
    if _is_behind(folder) and (found := _files_to_restore(folder.disk)):
        from sitewell.folder.clone.restore import restore

        restore(folder, found, digest)
    elif folder.base.events.cursor(_OPTIONS) is None:
        _set_up(folder)


def _set_up(folder: Folder) -> None:
    last_crawl = folder.base.last_crawl()
    if last_crawl is None:
        folder.remember(FolderOptions())
    else:
        from sitewell.folder.upgrade import upgrade  # It imports this module.

        upgrade(folder, last_crawl)
