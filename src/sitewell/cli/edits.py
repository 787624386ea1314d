"""Tells the user what became of their edits to a folder's files."""

from collections.abc import Iterator
from contextlib import contextmanager

from sitewell.cli.terminal import say
from sitewell.folder.disk import EDITED
from sitewell.folder.folder import Folder

_MOST_NAMED = 20


@contextmanager
def edits_reported(folder: Folder) -> Iterator[None]:
    """Also when the run fails or is interrupted, as files may have moved by then."""
    try:
        yield
    finally:
        kept, moved = sorted(folder.files.kept_edits), folder.files.moved_edits
        _say_list("Your edits stay in place, as the site has not changed these:", kept)
        _say_list(
            f"Your edits to files that had to be replaced or removed are now in {folder.disk.root / EDITED}:",
            [f"{path} -> {new_path}" for path, new_path in moved],
        )


def _say_list(heading: str, lines: list[str]) -> None:
    if lines:
        say(heading)
    for line in lines[:_MOST_NAMED]:
        say(f"  {line}")
    if len(lines) > _MOST_NAMED:
        say(f"  and {len(lines) - _MOST_NAMED:,} more")
