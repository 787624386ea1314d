"""Start URLs from a list, or from a column of a table, as editors and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

from sitewell import limits, urls
from sitewell.errors import UsageError
from sitewell.text_files import read_text

_SEPARATORS = "\t;,|"
_WHOLE_URL = re.compile(r"\W{0,3}https?://", re.I)
_BARE_ADDRESS = re.compile(r"(localhost|[\d.]{7,15}|(\w[\w-]*\.)+[^\W\d_]{2,})(:\d+)?([/?]\S*)?|[\w-]+:\d+/\S*", re.I)
_FILE_NAME = re.compile(r"[^/]*\.(txt|[ct]sv|xlsx?|ods|md|html?|pdf|js)", re.I)
_URL_HEADING = re.compile(r"(start|page)?[\W_]*(ur[li]s?|links?|address(es)?|loc)", re.I)
_COMMENT = re.compile(r"\s+#\s.*")
_SAMPLE_LINES = 200

_Row = tuple[int, list[str]]  # With the number of its line.


def read_url_list(path: Path | None) -> list[str]:
    """Without a path, from standard input."""
    text = read_text(path, limits.URL_LIST_BYTES)
    try:
        return urls_in(text)
    except (UsageError, csv.Error) as error:
        raise UsageError(f"{path or 'standard input'}: {error}") from None


def urls_in(text: str) -> list[str]:
    rows = [(number, cells) for number, cells in _rows(text) if any(cells) and not cells[0].startswith("# ")]
    first = next((at for at, (_, cells) in enumerate(rows) if any(map(_is_address, cells))), None)
    if first is None:
        raise UsageError("it holds no URL; each needs a line of its own, such as https://example.com/docs")
    column = _column(rows[:first], rows[first:])
    headings = [cells for _, cells in rows[:first]]
    found = []
    for number, cells in rows[first:]:
        cell = cells[column] if column < len(cells) else ""
        if cell and not cell.startswith("#") and cells not in headings:
            found.append(_url(number, _COMMENT.sub("", cell)))
        elif not cell and any(map(_WHOLE_URL.match, cells)) and not headings:
            raise UsageError(f"line {number} has its URL in another column than the lines above")
    return list(dict.fromkeys(found))


def _url(number: int, cell: str) -> str:
    if "\ufffd" in cell:
        raise UsageError(f"line {number} is in an unknown encoding; save the file as UTF-8")
    if not _is_address(cell):  # A stray word must not become a host, which would be sent the credentials.
        raise UsageError(f"line {number} is not a URL; one begins with https:// or http://")
    try:
        return urls.parse_start_url(cell)
    except UsageError as error:
        raise UsageError(f"line {number}: {error}") from None


def _is_address(cell: str) -> bool:
    if cell.startswith("#"):
        return False
    return bool(_WHOLE_URL.match(cell) or (_BARE_ADDRESS.fullmatch(cell) and not _FILE_NAME.fullmatch(cell)))


def _rows(text: str) -> list[_Row]:
    lines = [line.strip() for line in text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]]
    separator = _separator([line for line in lines if line and not line.startswith("# ")])
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=False)
    return [(reader.line_num, [cell.strip().lstrip("\ufeff") for cell in cells]) for cells in reader]


def _separator(lines: list[str]) -> str:
    """A URL can hold any of them but the tab, so something else must show that the file is a table."""
    first = next((at for at, line in enumerate(lines) if re.search(r"://|\w\.\w+/", line)), 0)
    headings, body = lines[:first], [line for line in lines[first:] if "/" in line or "." in line]
    shared = [mark for mark in _SEPARATORS if body and all(mark in line for line in body)]
    for mark in shared:
        if mark == "\t" or any(mark in line for line in headings[-1:]):
            return mark
    for mark in shared:
        if any(_shows_a_table(line, mark) for line in body):
            return mark
    if shared and len(body) > 1 and not headings and not all("?" in line.partition(shared[0])[0] for line in body):
        raise UsageError(
            f"every line has a {shared[0]!r}, in its URL or between columns; add a first line that names the columns"
        )
    return next((mark for mark in _SEPARATORS if any(mark in line for line in headings[-1:])), "\t")


def _shows_a_table(line: str, mark: str) -> bool:
    before, _, after = line.partition(mark)
    is_prose = not after or " " in after or after[0] in f'"{mark}' or _WHOLE_URL.match(after) is not None
    return is_prose or before.endswith('"') or not _is_address(before.strip())


def _column(headings: list[_Row], rows: list[_Row]) -> int:
    whole = Counter(at for _, cells in rows for at, cell in enumerate(cells) if _WHOLE_URL.match(cell))
    counts = whole or Counter(at for _, cells in rows for at, cell in enumerate(cells) if _is_address(cell))
    named = [at for _, cells in headings[-1:] for at, cell in enumerate(cells) if _URL_HEADING.fullmatch(cell)]
    chosen = [at for at in named if any(at < len(cells) and _is_address(cells[at]) for _, cells in rows)] or list(
        counts
    )
    if len(chosen) > 1:
        raise UsageError("several of its columns hold URLs; head the one to crawl with the word url")
    return chosen[0]
