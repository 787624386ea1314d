"""The files that are Sitewell's own. Every write and removal goes through here, so that no edit is lost.

A file's record holds the digest of what was written, and anything else at its path is the user's. The record is
stored before the file, with the old digest beside the new, so that a crash leaves nothing that looks like an edit.
"""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sitewell.errors import UsageError
from sitewell.folder import names
from sitewell.folder.disk import LONG_DRAFT, Disk, digest_of
from sitewell.store.files import folded
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import File


class Action(Enum):
    NOTHING = auto()
    WRITE = auto()
    KEEP_EDIT = auto()
    MOVE_EDIT_ASIDE = auto()  # And then write.


class Draft(NamedTuple):
    file: File
    data: bytes
    version: str | None = None  # Of what it is made from. An edit stays in place for as long as this does.


def action_for(file: File, found: str | None, wanted: str, version: str | None = None) -> Action:
    """`found` is the digest of what is at the file's path, and `wanted` of what should be."""
    written = _digests(file)
    if found == wanted:
        return Action.NOTHING
    if found is None or found in written:
        return Action.WRITE
    if written and (wanted == written[-1] or (version is not None and version == file.etag)):
        return Action.KEEP_EDIT
    return Action.MOVE_EDIT_ASIDE


class OwnFiles:
    def __init__(self, disk: Disk, base: KnowledgeBase) -> None:
        self._disk, self._base = disk, base
        self.kept_edits: set[str] = set()
        self.moved_edits: list[tuple[str, str]] = []  # From where to where.

    def of(self, owners: Iterable[str]) -> dict[str, File]:
        return {file.owner: file for file in self._base.files.by("owner", owners)}

    def claim(self, names_wanted: Mapping[str, tuple[str, str, str]]) -> dict[str, File]:
        """Gives each owner that has no file a free name, near its name of (path, suffix, identity)."""
        owned = self.of(names_wanted)
        return owned | self.rename({owner: name for owner, name in names_wanted.items() if owner not in owned})

    def rename(self, names_wanted: Mapping[str, tuple[str, str, str]]) -> dict[str, File]:
        """`claim`, for owners that have no file or have yet to write it."""
        wanted = dict(names_wanted)
        claimed: dict[str, File] = {}
        while wanted:
            paths = [folded(path + suffix) for path, suffix, _ in wanted.values()]
            taken = {folded(file.path) for file in self._base.files.by("folded_path", paths)}
            for (owner, (path, suffix, identity)), name in zip(list(wanted.items()), paths, strict=True):
                if name in taken or name in claimed or self._disk.is_taken(path + suffix):
                    wanted[owner] = (names.told_apart(path, identity), suffix, identity)
                else:
                    claimed[name] = File(owner, path + suffix)
                    del wanted[owner]
        self._base.files.put(claimed.values())
        return {file.owner: file for file in claimed.values()}

    def write(self, drafts: Sequence[Draft]) -> None:
        """A file that would come out the same is left untouched."""
        due, before, after = [], [], []
        for file, data, version in drafts:
            found, wanted = self._disk.digest(file.path), digest_of([data])
            action = self._make_way(file, found, wanted, version)
            if action is Action.KEEP_EDIT:
                continue
            record = file._replace(digest=wanted, etag=version or file.etag)
            if action is Action.WRITE and found:
                before.append(file._replace(digest=f"{found} {wanted}"))
                after.append(record)
            elif record != file:
                before.append(record)
            if action is not Action.NOTHING:
                due.append((file.path, data))
        self._base.files.put(before)
        for path, data in due:
            self._disk.write(path, data)
        self._base.files.put(after)

    def write_long(self, name: str, pieces: Iterable[bytes]) -> None:
        """`write` for a file with a fixed name, which may be too long to hold in memory."""
        with self._disk.long_draft(name, pieces):
            file = self.of([name]).get(name) or File(name, name)
            found, wanted = self._disk.digest(name), self._disk.digest(LONG_DRAFT) or digest_of([])
            action = self._make_way(file, found, wanted)
            if action in (Action.WRITE, Action.MOVE_EDIT_ASIDE):
                own = found if action is Action.WRITE else None
                self._base.files.put([file._replace(digest=f"{own} {wanted}" if own else wanted)])
                self._disk.move(LONG_DRAFT, name)
            if action is not Action.KEEP_EDIT:
                self._base.files.put([file._replace(digest=wanted)])

    def remove(self, files: Sequence[File]) -> None:
        """Their names stay claimed."""
        written = [file for file in files if file.digest]
        for file in written:
            found = self._disk.digest(file.path)
            if found and found not in _digests(file):
                self._move_aside(file.path)
            self._disk.remove(file.path)
        self._base.files.put([File(file.owner, file.path) for file in written])

    def release(self, files: Sequence[File]) -> None:
        self.remove(files)
        self._base.files.remove_by("owner", [file.owner for file in files])

    def is_as_written(self, name: str) -> bool:
        """For a file with a fixed name."""
        return self._disk.digest(name) in _digests(self.of([name]).get(name) or File(name, name))

    def refuse_foreign(self, fixed_names: Sequence[str]) -> None:
        owned = self.of(fixed_names)
        refuse_if_taken(self._disk, *(name for name in fixed_names if name not in owned))

    def _make_way(self, file: File, found: str | None, wanted: str, version: str | None = None) -> Action:
        action = action_for(file, found, wanted, version)
        if action is Action.KEEP_EDIT:
            self.kept_edits.add(file.path)
        elif action is Action.MOVE_EDIT_ASIDE:
            self._move_aside(file.path)
        return action

    def _move_aside(self, path: str) -> None:
        self.moved_edits.append((path, self._disk.move_aside(path)))
        self.kept_edits.discard(path)


def refuse_if_taken(disk: Disk, *paths: str) -> None:
    if foreign := next(filter(disk.is_taken, paths), None):
        raise UsageError(f"{disk.root} holds a {foreign} that Sitewell has no record of; choose another --output")


def _digests(file: File) -> list[str]:
    """The latest comes last."""
    return (file.digest or "").split()
