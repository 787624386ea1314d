"""An output folder: its lock, its store, and which files in it are Sitewell's own."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sitewell.errors import SitewellError, UsageError
from sitewell.folder import names
from sitewell.folder.disk import STATE, Disk, explained
from sitewell.store.database import Database
from sitewell.store.files import folded
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import File

INDEX, CONTENT, METADATA = "index.md", "content.json", "metadata.json"

_DATABASE = f"{STATE}/sitewell.db"


class Folder:
    def __init__(self, disk: Disk, base: KnowledgeBase) -> None:
        self.disk = disk
        self.base = base

    def files_of(self, owners: Iterable[str]) -> dict[str, File]:
        return {file.owner: file for file in self.base.files.by("owner", owners)}

    def claim(self, names_wanted: Mapping[str, tuple[str, str, str]]) -> None:
        """Gives each owner that has no file a free name, near its name of (path, suffix, identity).

        The claim is stored before the file is written, so a crash never leaves a file that looks foreign.
        """
        owned = self.files_of(names_wanted)
        wanted = {owner: name for owner, name in names_wanted.items() if owner not in owned}
        claimed: dict[str, File] = {}
        while wanted:
            paths = [folded(path + suffix) for path, suffix, _ in wanted.values()]
            taken = {folded(file.path) for file in self.base.files.by("folded_path", paths)}
            for (owner, (path, suffix, identity)), name in zip(list(wanted.items()), paths, strict=True):
                if name in taken or name in claimed or self.disk.is_taken(path + suffix):
                    wanted[owner] = (names.told_apart(path, identity), suffix, identity)
                else:
                    claimed[name] = File(owner, path + suffix)
                    del wanted[owner]
        with self.base.transaction():
            self.base.files.put(claimed.values())

    def release(self, files: list[File]) -> None:
        for file in files:
            self.disk.remove(file.path)
        self.base.files.remove_by("owner", [file.owner for file in files])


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
            yield Folder(disk, KnowledgeBase.sole(database))
    finally:
        lock.release()


def refuse_if_taken(disk: Disk, *paths: str) -> None:
    if foreign := next(filter(disk.is_taken, paths), None):
        raise UsageError(f"{disk.root} holds a {foreign} that Sitewell has no record of; choose another --output")


def is_crawled(root: Path) -> bool:
    return (root / _DATABASE).is_file()


@contextmanager
def knowledge_base_in(root: Path) -> Iterator[KnowledgeBase]:
    if not is_crawled(root):
        raise UsageError(f"--input {root} is not a folder that sitewell crawl wrote: it has no .sitewell")
    with Database(root / _DATABASE) as database:
        yield KnowledgeBase.sole(database)
