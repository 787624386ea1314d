"""Writes files whole or not at all, and only inside one folder."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import BinaryIO

from sitewell.errors import SitewellError

STATE, EDITED = ".sitewell", "edited"
IGNORE, STATE_IGNORE = ".gitignore", f"{STATE}/.gitignore"
LONG_DRAFT = f"{STATE}/long-draft"

_BLOCK_BYTES = 1 << 20
_NOT_A_FILE = "not a file"  # In place of a digest, for a symbolic link, a folder or a pipe.


def digest_of(blocks: Iterable[bytes]) -> str:
    """Line ends do not count, as a checkout can change them."""
    digest = sha256()
    for block in blocks:
        digest.update(block.replace(b"\r\n", b"\n") if b"\r" in block else block)
    return digest.hexdigest()[:32]


class Disk:
    """Paths are relative to the root, with forward slashes. `Folder` decides what may be replaced."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._real_root = root.resolve()
        self._ready_folder = lru_cache(maxsize=1024)(self._make_folder)

    def is_taken(self, path: str) -> bool:
        return os.path.lexists(f"{self.root}/{path}")

    def stamp(self, path: str) -> tuple[int, int] | None:
        """Changes when the file does. None if it is missing, or empty as a power cut leaves it."""
        status = self._status(path)
        return (status.st_size, status.st_mtime_ns) if status else None

    def digest(self, path: str) -> str | None:
        """None where `stamp` is."""
        status = self._status(path)
        if status is None:
            return None
        if not stat.S_ISREG(status.st_mode):
            return _NOT_A_FILE
        target = f"{self.root}/{path}"
        with explained(target, "read"), open(target, "rb") as file:  # noqa: PTH123 - see `write`.
            return digest_of(_blocks(file))

    def read(self, path: str) -> bytes:
        """Nothing, unless a plain file is there, within the folder."""
        status = self._status(path) if self._is_inside((self.root / path).parent) else None
        with explained(self.root / path, "read"):
            return (self.root / path).read_bytes() if status and stat.S_ISREG(status.st_mode) else b""

    def write(self, path: str, data: bytes) -> None:
        target, draft = f"{self.root}/{path}", f"{self.root}/{STATE}/draft"
        with explained(target, "write"):
            self._check_name(path)
            self._ready_folder(path.rpartition("/")[0])
            with open(draft, "wb") as file:  # noqa: PTH123 - paths as objects would double the cost of a page.
                file.write(data)
            os.replace(draft, target)  # noqa: PTH105

    @contextmanager
    def long_draft(self, path: str, pieces: Iterable[bytes]) -> Iterator[None]:
        """Holds them in LONG_DRAFT, from where `move` can put them at `path`."""
        draft = self.root / LONG_DRAFT
        try:
            with explained(self.root / path, "write"), draft.open("wb") as file:
                file.writelines(pieces)
            yield
        finally:
            draft.unlink(missing_ok=True)

    def move(self, path: str, new_path: str) -> None:
        old, new = self.root / path, self.root / new_path
        with explained(new, "write"):
            self._check_name(path)
            self._check_name(new_path)
            self._check_inside(old.parent)
            self._ready_folder(new_path.rpartition("/")[0])
            if old.is_symlink():  # A relative link would lead elsewhere from its new place.
                new.symlink_to(old.parent.resolve() / old.readlink())
                old.unlink()
            else:
                old.replace(new)

    def move_aside(self, path: str) -> str:
        """Gives its new path, which was free."""
        stem, dot, suffix = f"{EDITED}/{path}".rpartition(".")
        names = (f"{stem}{f'-{number}' if number > 1 else ''}{dot}{suffix}" for number in count(1))
        new_path = next(name for name in names if not self.is_taken(name))
        self.move(path, new_path)
        return new_path

    def remove(self, path: str) -> None:
        """With the folders that this leaves empty."""
        target = self.root / path
        with explained(target, "remove"):
            self._check_name(path)
            self._check_inside(target.parent)
            target.unlink(missing_ok=True)
        self._ready_folder.cache_clear()
        with suppress(OSError):  # It stops at the first folder that still holds something.
            for folder in Path(path).parents[:-1]:
                (self.root / folder).rmdir()

    def _status(self, path: str) -> os.stat_result | None:
        try:
            status = os.lstat(f"{self.root}/{path}")
        except OSError:
            return None
        return status if status.st_size or not stat.S_ISREG(status.st_mode) else None

    def _make_folder(self, path: str) -> None:
        self._check_inside(self.root / path)
        (self.root / path).mkdir(parents=True, exist_ok=True)

    def _check_name(self, path: str) -> None:
        """A store may come from anyone, and a hidden file such as .git/config can run commands."""
        if "/." in f"/{path}".replace("\\", "/") and path not in (IGNORE, LONG_DRAFT):
            raise SitewellError(f"cannot write {self.root / path}: Sitewell has no file of that name")

    def _is_inside(self, folder: Path) -> bool:
        """Of the hidden folders, only Sitewell's own counts."""
        real = folder.resolve()
        if not real.is_relative_to(self._real_root):
            return False
        return folder == self.root / STATE or not any(
            each[0] == "." for each in real.relative_to(self._real_root).parts
        )

    def _check_inside(self, folder: Path) -> None:
        if not self._is_inside(folder):
            raise SitewellError(f"cannot write in {folder}: a symbolic link leads out of the output folder")


@contextmanager
def explained(path: Path | str, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SitewellError(f"cannot {action} {path}: {(error.strerror or str(error)).lower()}") from None


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    while block := file.read(_BLOCK_BYTES):
        yield block + file.readline() if block.endswith(b"\r") else block
