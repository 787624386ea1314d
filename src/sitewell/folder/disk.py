"""Writes files whole or not at all, and only inside one folder."""

import filecmp
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from sitewell.errors import SitewellError

STATE = ".sitewell"


class Disk:
    """Paths are relative to the root, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._real_root = root.resolve()
        self._ready_folder = lru_cache(maxsize=1024)(self._make_folder)

    def is_taken(self, path: str) -> bool:
        return os.path.lexists(f"{self.root}/{path}")

    def holds(self, path: str) -> bool:
        """An empty file is what a power cut leaves, so it does not count."""
        return bool(self._size(path))

    def read(self, path: str) -> bytes:
        with explained(self.root / path, "read"):
            return (self.root / path).read_bytes()

    def write(self, path: str, data: bytes) -> None:
        """`writing` for what is already in memory, which needs no draft to see that nothing has changed."""
        if self._size(path) == len(data) and self.read(path) == data:
            return
        target, draft = f"{self.root}/{path}", f"{self.root}/{STATE}/draft"
        with explained(target, "write"):
            self._ready_folder(path.rpartition("/")[0])
            with open(draft, "wb") as file:  # noqa: PTH123 - paths as objects would double the cost of a page.
                file.write(data)
            os.replace(draft, target)  # noqa: PTH105

    @contextmanager
    def writing(self, path: str) -> Iterator[BinaryIO]:
        """A file that would come out the same is left untouched."""
        target, draft = self.root / path, self.root / f"{STATE}/long-draft"
        with explained(target, "write"):
            self._ready_folder(path.rpartition("/")[0])
            try:
                with draft.open("wb") as file:
                    yield file
                filecmp.clear_cache()
                if self.holds(path) and filecmp.cmp(draft, target, shallow=False):
                    draft.unlink()
                else:
                    draft.replace(target)
            except BaseException:
                draft.unlink(missing_ok=True)
                raise

    def remove(self, path: str) -> None:
        if not self.is_taken(path):
            return
        target = self.root / path
        with explained(target, "remove"):
            self._check_inside(target.parent)
            target.unlink()
        self._ready_folder.cache_clear()
        with suppress(OSError):  # It stops at the first folder that still holds something.
            for folder in Path(path).parents[:-1]:
                (self.root / folder).rmdir()

    def _size(self, path: str) -> int | None:
        try:
            return os.lstat(f"{self.root}/{path}").st_size
        except OSError:
            return None

    def _make_folder(self, path: str) -> None:
        self._check_inside(self.root / path)
        (self.root / path).mkdir(parents=True, exist_ok=True)

    def _check_inside(self, folder: Path) -> None:
        if not folder.resolve().is_relative_to(self._real_root):
            raise SitewellError(f"cannot write in {folder}: a symbolic link leads out of the output folder")


@contextmanager
def explained(path: Path | str, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SitewellError(f"cannot {action} {path}: {(error.strerror or str(error)).lower()}") from None
