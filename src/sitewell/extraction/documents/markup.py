"""The HTML that word processors' paragraphs, tables, numbers and notes become, whatever the format."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")),
    *((10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LARGEST_IN_LETTERS = 4_000
_CODE = re.compile(r"<code>.*?</code>", re.S)
_TAG = re.compile(r"<[^>]*>")
_BETWEEN_CODE_LINES = re.compile(r"</pre>((?:<p></p>)*)<pre>")
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\W{0,2}\d[\d\s.,:]*\W?")  # A year can name a column.


class Cell(NamedTuple):
    html: str
    columns: int = 1
    rows: int = 1


def paragraph(html: str, *, may_be_code: bool = True) -> str:
    """One that is wholly in a fixed-width font is a line of a listing."""
    if may_be_code and "<code>" in html and not _TAG.sub("", _CODE.sub("", html)).strip():
        return "<pre>" + _TAG.sub("", html.replace("<br>", "\n")) + "</pre>"
    return f"<p>{html}</p>"


def with_listings_joined(html: str) -> str:
    return _BETWEEN_CODE_LINES.sub(lambda between: "\n" * (1 + between[1].count("<p>")), html)


def table(rows: list[list[Cell]], header_rows: int = 0) -> str:
    """Few authors mark the header row, but nearly all have one."""
    title = ""
    if len(rows) > 2 and len(rows[0]) == 1 < len(rows[1]) and rows[0][0].rows == 1:
        title, rows, header_rows = rows[0][0].html, rows[1:], header_rows - 1
    if not 0 < header_rows < len(rows):
        has_groups = len(rows) > 2 and any(cell.columns > 1 for cell in rows[0])
        header_rows = 2 if has_groups and names_columns(cell.html for cell in rows[1]) else min(len(rows) - 1, 1)
    html = [title, "<table>"]
    for index, row in enumerate(rows):
        tag = "th" if index < header_rows else "td"
        html.append("<tr>")
        for cell in row or [Cell("")]:
            spans = f' colspan="{cell.columns}" rowspan="{cell.rows}"' if cell.columns > 1 or cell.rows > 1 else ""
            html.append(f"<{tag}{spans}>{cell.html}")
    return "".join(html) + "</table>"


def names_columns(cells: Iterable[str]) -> bool:
    """Whether a row could be part of a header."""
    return not any(is_amount(_TAG.sub("", cell).strip()) for cell in cells)


def is_amount(text: str) -> bool:
    return _AMOUNT.fullmatch(text) is not None


def numeral(number: int, style: str) -> str:
    """`style` is how the first item is written: 1, a, A, i or I."""
    if style not in ("a", "A", "i", "I") or not 0 < number < _LARGEST_IN_LETTERS:
        return str(number)
    if style in "aA":
        return chr(ord(style) + (number - 1) % 26) * ((number + 25) // 26)
    letters = ""
    for value, symbol in _ROMAN:
        count, number = divmod(number, value)
        letters += symbol * count
    return letters.upper() if style == "I" else letters


def labelled(label: str, blocks: str) -> str:
    """The blocks, with a clause's or a note's number before their first word."""
    opening = re.match(r"<(?:p|h\d)(?: [^>]*)?>", blocks)
    if opening is None:
        return f"<p>{label}</p>{blocks}"
    return f"{opening[0]}{label} {blocks[opening.end() :]}"
