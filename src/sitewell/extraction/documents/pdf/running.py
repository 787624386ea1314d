"""Removes running headers, footers and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sitewell.extraction.documents.pdf.lines import Line, rows_of
from sitewell.extraction.documents.pdf.pages import Page
from sitewell.extraction.documents.pdf.tables import Table

_MARGIN = 0.16  # Of the page's height.
_MOST_ROWS = 4
_LARGER = 1.2
_NUMBER = re.compile(r"\d{1,6}")
_ROMAN = re.compile(r"(?=[ivxl])(xl|l?x{0,3})(ix|iv|v?i{0,3})")
_PAGE_NUMBER = re.compile(r"(page )?1 ?(of|/) ?1|page 1|[-–] ?1 ?[-–]|1", re.I)


class _Candidate(NamedTuple):
    """A row or a small table that is set apart in the top or bottom margin."""

    page: int
    place: int  # Its distance from that edge, which is negative at the bottom.
    text: str
    parts: tuple[Line | Table, ...]

    def likenesses(self) -> Iterator[tuple[object, ...]]:
        """What it would share with its like on other pages: its words, and any number that counts the pages."""
        yield self.place, self.text
        for number in _NUMBER.finditer(self.text):
            before, after, offset = self.text[: number.start()], self.text[number.end() :], int(number[0]) - self.page
            yield self.place, before, after, offset
            # The page's number stands apart, beside a chapter's name that changes.
            if any(isinstance(part, Line) and part.text == number[0] for part in self.parts):
                yield self.place, offset


def remove_running_text(pages: list[Page]) -> None:
    sizes = Counter(round(line.size) for page in pages for line in page.lines if len(line.text) > 20)
    largest = _LARGER * max(sizes, key=sizes.__getitem__, default=12)
    candidates = [each for number, page in enumerate(pages) for each in _candidates(page, number, largest)]
    sharing = defaultdict(set)
    for candidate in candidates:
        for key in candidate.likenesses():
            sharing[key].add(candidate.page)
    least = 2 if len(pages) < 6 else 3
    running = {each for each in candidates if any(len(sharing[key]) >= least for key in each.likenesses())}

    # Where most of what stands in one place is running text, the rest is too: a short chapter's name, a preface's "iv".
    everything, repeated = Counter(each.place for each in candidates), Counter(each.place for each in running)
    for each in candidates:
        is_usual_place = repeated[each.place] > max(0.6 * everything[each.place], len(pages) / 3)
        is_number = each.place < 0 and (_ROMAN if len(pages) > 1 else _PAGE_NUMBER).fullmatch(each.text)
        if each in running or is_number or (is_usual_place and each.place > 0):
            page = pages[each.page]
            page.lines = [line for line in page.lines if line not in each.parts]
            page.tables = [table for table in page.tables if table not in each.parts]


class _Band(NamedTuple):
    bottom: float
    top: float
    size: float
    text: str
    parts: tuple[Line | Table, ...]


def _candidates(page: Page, number: int, largest: float) -> Iterator[_Candidate]:
    bands = [_band_of_row(row) for row in rows_of(page.lines)] + [_band_of_table(table) for table in page.tables]
    bands.sort(key=lambda band: -band.top)
    margin = _MARGIN * (page.box.top - page.box.bottom)
    for band in _set_apart(bands):
        if page.box.top - band.bottom < margin and band.size <= largest:
            yield _Candidate(number, round((page.box.top - band.bottom) / 3) + 1, band.text, band.parts)
    for band in _set_apart(bands[::-1]):
        if band.top - page.box.bottom < margin and band.size <= largest:
            yield _Candidate(number, -round((band.bottom - page.box.bottom) / 3) - 1, band.text, band.parts)


def _set_apart(inwards: list[_Band]) -> list[_Band]:
    """Those before the first wide gap. A table's header row, repeated on each page, has none after it."""
    gaps = [max(a.bottom - b.top, b.bottom - a.top) for a, b in pairwise(inwards[: _MOST_ROWS + 2])]
    for index, gap in enumerate(gaps[:_MOST_ROWS]):
        band, inner = inwards[index : index + 2]
        is_like_the_next = len(band.parts) > 1 and len(inner.parts) >= len(band.parts)
        if is_like_the_next and gap < 1.5 * min(gaps[index + 1 : index + 2], default=0) + 2:
            break
        if gap > 0.7 * band.size:
            return inwards[: index + 1]
    return inwards if len(inwards) == 1 and not any(map(str.isalpha, inwards[0].text)) else []


def _band_of_row(row: list[Line]) -> _Band:
    size = max(line.size for line in row)
    return _Band(row[0].baseline, row[0].baseline + size, size, " ".join([line.text for line in row]), tuple(row))


def _band_of_table(table: Table) -> _Band:
    return _Band(table.box.bottom, table.box.top, 8, " ".join(map(" ".join, table.texts)), (table,))
