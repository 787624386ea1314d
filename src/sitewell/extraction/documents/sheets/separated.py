"""CSV and TSV files, with whichever separator a spreadsheet or a person gave them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from sitewell import limits
from sitewell.errors import PageError
from sitewell.extraction.documents.sheets.workbook import Workbook
from sitewell.extraction.html.parsing import decode
from sitewell.extraction.settings import RawPage

_SEPARATORS = "\t;,|"  # Where two fit as well, the earlier is the less likely to stand inside a value.
_DECLARED = re.compile(r'"?sep=(.)"?[ \t]*(?:\r\n?|\n)', re.I)  # Excel's own first line.
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 200_000, 200
_END = "\ufdd0"

csv.field_size_limit(limits.DOCUMENT_BYTES)


def read_separated(source: RawPage, workbook: Workbook) -> None:
    text = decode(source).rstrip("\0\x1a")
    if text.count("\0") * 20 > len(text):
        raise PageError("the CSV file is broken: it is not text, or is UTF-16 without its byte order mark")
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda each: _fit(text[:_SAMPLE_CHARACTERS], each))
    sheet = workbook.add_sheet("")
    for number, cells in enumerate(_rows(text, separator)):
        if cells == [_END]:
            return
        if cells and cells[-1].endswith(_END):
            raise PageError(f"the CSV file is broken: a quotation mark in row {number + 1:,} is never closed")
        for column, cell in enumerate(cells):
            sheet.put(number, column, cell)


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    """The last row is `_END`, unless an open quotation swallows it."""
    lines = chain(io.StringIO(text, newline=None), [_END])
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")


def _fit(sample: str, separator: str) -> int:
    """How many rows it parts into the same number of cells."""
    widths = Counter(len(row) for row in islice(_rows(sample, separator), _SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)
