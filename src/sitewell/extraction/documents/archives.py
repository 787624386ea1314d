"""Looks into an Office file's archive, before it is opened, for what would not fit in memory."""

import io
import re
import zipfile
import zlib

from sitewell import limits
from sitewell.errors import PageError
from sitewell.media import OfficeFormat

_MOST_PARTS = 20_000
_MOST_UNPACKED_BYTES = 250 * limits.MB
_MOST_XML_BYTES = {"docx": 40 * limits.MB, "pptx": 40 * limits.MB, "xlsx": 120 * limits.MB}
_MOST_CELLS = 2_000_000
_ROWS_READ = 10_000  # Of each sheet, by office-oxide.
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^<>/]*>')


def refuse_if_too_large(body: bytes, kind: OfficeFormat) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            _check_size(archive.infolist(), kind)
            if kind == "xlsx" and sum(_cells(archive, name) for name in archive.namelist()) > _MOST_CELLS:
                raise PageError(f"the XLSX file is too large: its sheets span more than {_MOST_CELLS:,} cells")
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise PageError("the Office file is broken: its archive is damaged or cut short") from None


def _check_size(parts: list[zipfile.ZipInfo], kind: OfficeFormat) -> None:
    """The declared sizes can be trusted, as reading stops at a part that outgrows its own."""
    if len(parts) > _MOST_PARTS or sum(part.file_size for part in parts) > _MOST_UNPACKED_BYTES:
        most = f"{_MOST_UNPACKED_BYTES // limits.MB} MB or {_MOST_PARTS:,} parts"
    elif sum(part.file_size for part in parts if part.filename.endswith(".xml")) > _MOST_XML_BYTES[kind]:
        most = f"{_MOST_XML_BYTES[kind] // limits.MB} MB of XML"
    else:
        return
    raise PageError(f"the {kind.upper()} file is too large: it unpacks to more than {most}")


def _cells(archive: zipfile.ZipFile, name: str) -> int:
    """A value in a far column makes every row that wide, so a tiny file can span a billion cells."""
    if not name.startswith("xl/worksheets/"):
        return 0
    with archive.open(name) as part:
        sheet = part.read(_MOST_UNPACKED_BYTES)
    width = max(map(_column_number, set(_FAR_COLUMN.findall(sheet))), default=0)
    return width * min(sheet.count(b"row>"), _ROWS_READ)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
