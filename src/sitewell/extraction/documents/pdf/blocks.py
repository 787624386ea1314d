"""Turns a PDF's lines into headings, paragraphs, lists, code and tables, by their size and spacing."""

import re
from collections import Counter
from html import escape
from itertools import groupby, pairwise
from typing import NamedTuple

from sitewell.extraction.allowance import report_progress
from sitewell.extraction.documents.markup import names_columns
from sitewell.extraction.documents.page_marks import page_mark
from sitewell.extraction.documents.pdf.continued import join_continued_tables
from sitewell.extraction.documents.pdf.lines import (
    BULLETS,
    CLAUSE_LABEL,
    DOT_LEADER,
    LIST_MARKER,
    UNSPACED_SCRIPT,
    Line,
    inline_html,
)
from sitewell.extraction.documents.pdf.regions import Part
from sitewell.extraction.documents.pdf.tables import Cell, Table

_LARGER = 1.14  # A heading's size, against the body's.
_LONGEST_HEADING = 200
# In font sizes.
_NARROWEST_COLUMN = 8
_LOOSEST_LEADING = 2.5
_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN_WORD = re.compile(r"(\w+)-$")
_NUMBERING = re.compile(r"^[\d.\s]+")
_SECTION_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.? +[^\W\d]")
_CLAUSE = re.compile(rf"(?:{CLAUSE_LABEL.pattern}) ")
_SENTENCE_ENDS = ".!?:。！？："


class Bookmark(NamedTuple):
    page_index: int | None
    title: str
    level: int


def as_html(pages: list[list[Part]], bookmarks: list[Bookmark], warnings: list[str | None]) -> str:
    """`warnings` has one for each page, in words that follow "Page 3 was"."""
    last_lines = {line: number for number, page in enumerate(pages, 1) if (line := _last_line(page))}
    join_continued_tables(pages)
    layout = _Layout(pages, bookmarks, last_lines)
    for warning, alike in groupby(range(1, len(pages) + 1), key=lambda number: warnings[number - 1]):
        numbers = list(alike)
        for number in numbers:
            for part in pages[number - 1]:
                layout.add_table(part) if isinstance(part, Table) else layout.add_line(part, number - 1)
            report_progress()
        if warning:
            layout.add_warning(numbers[0], numbers[-1], warning)
    return layout.html()


def _last_line(page: list[Part]) -> Line | None:
    last = page[-1] if page else None
    return next((cell[-1] for cell in reversed(last.rows[-1]) if cell), None) if isinstance(last, Table) else last


class _Layout:
    def __init__(self, pages: list[list[Part]], bookmarks: list[Bookmark], last_lines: dict[Line, int]) -> None:
        lines = [part for page in pages for part in page if isinstance(part, Line)]
        tables = [part for page in pages for part in page if isinstance(part, Table)]
        cells = [line for table in tables for row in table.rows for cell in row for line in cell]
        # A page's last line is followed by the mark of the next page that has any text.
        self._marks = {line: page_mark(last_lines[following]) for line, following in pairwise(last_lines)}
        sizes: Counter[int] = Counter()
        for line in lines:
            sizes[round(line.size)] += 1 if line.styles == {"code"} else len(line.text)
        self._body_size = max(sizes, key=sizes.__getitem__, default=10)
        self._leading = _usual_leading(lines, self._body_size)
        self._heading_sizes = sorted((size for size in sizes if size > _LARGER * self._body_size), reverse=True)
        self._bookmarks = {(page, _bare(title)): level for page, title, level in bookmarks}
        self._words = set(
            _WORD.findall(" ".join({word for line in lines + cells for word in line.text.split()}).lower())
        )
        self._hyphenates = self._breaks_words(lines)
        self._html = [f"<p>{page_mark(next(iter(last_lines.values()), 1))}</p>"]
        self._lists: list[tuple[float, str]] = []  # The margin and tag of each open list.
        self._block: list[Line] = []
        self._tag, self._page = "p", 0

    def html(self) -> str:
        self._end_block()
        return "".join(self._html)

    def add_table(self, table: Table) -> None:
        self._end_block()
        self._close_lists(float("-inf"))
        self._html.append("<table>")
        header_rows = _header_rows(table)
        for index, row in enumerate(table.rows):
            self._html += ["<tr>", *(f"<t{'h' if index < header_rows else 'd'}>{self._cell(cell)}" for cell in row)]
        self._html.append("</table>")

    def add_warning(self, first: int, last: int, warning: str) -> None:
        self._end_block()
        self._close_lists(float("-inf"))
        pages = f"Page {first} was" if first == last else f"Pages {first} to {last} were"
        self._html.append(f'<aside class="warning"><p>{pages} {warning}.</p></aside>')

    def add_line(self, line: Line, page: int) -> None:
        tag = self._tag_of(line, page)
        if not (self._block and self._continues(line, tag)):
            self._end_block()
            self._tag, self._page = tag, page
        self._block.append(line)

    def _cell(self, cell: Cell) -> str:
        items: list[list[Line]] = []
        for line in cell:
            if not items or LIST_MARKER.match(line.text):
                items.append([])
            items[-1].append(line)
        return "<br>".join(map(self._joined, items))

    def _breaks_words(self, lines: list[Line]) -> bool:
        """Whether the typesetter hyphenates. Word processors seldom do, and there every hyphen is the author's."""
        for upper, lower in pairwise(lines):
            broken = upper.text.endswith("-") and _BROKEN_WORD.search(upper.text[-40:])
            if broken and (following := _WORD.match(lower.text)) and (broken[1] + following[0]).lower() in self._words:
                return True
        return False

    def _tag_of(self, line: Line, page: int) -> str:
        if line.text[0] in BULLETS and LIST_MARKER.match(line.text):
            return "li"
        if len(line.text) <= _LONGEST_HEADING and _bare(line.text) and not DOT_LEADER.search(line.text):
            level = self._bookmarks.get((page, _bare(line.text)))
            if round(line.size) in self._heading_sizes:
                return f"h{min(self._heading_sizes.index(round(line.size)) + 1, 6)}"
            if level and "" not in line.styles:
                return f"h{min(max(len(self._heading_sizes) + 1, level), 6)}"
            if line.styles == {"b"} and _SECTION_NUMBER.match(line.text):
                return f"h{min(len(self._heading_sizes) + 1, 6)}"
        if line.styles == {"code"}:
            return "pre"
        return "li" if LIST_MARKER.match(line.text) else "p"

    def _continues(self, line: Line, tag: str) -> bool:
        last = self._block[-1]
        drop = (last.baseline - line.baseline) / line.size
        if self._tag == "pre":
            return tag == "pre" and drop < 3.5
        if self._tag.startswith("h"):
            return tag == self._tag and 0 < drop < 1.7 and not line.text[0].isdigit()
        if tag == "li" or tag.startswith("h") or abs(line.size - last.size) > 1.5 or DOT_LEADER.search(last.text):
            return False
        if drop <= 0:  # The next column or page.
            return tag == "p" and _runs_on(last, line) and last.width > _NARROWEST_COLUMN * last.size
        if _CLAUSE.match(line.text) and (_CLAUSE.match(self._block[0].text) or last.text[-1] in _SENTENCE_ENDS + ";"):
            return False
        loosest = _LOOSEST_LEADING if _runs_on(last, line) and line.text[0].islower() else 1.18 * self._leading
        if drop > max(loosest, 1.18 * self._leading) or (
            len(self._block) > 1 and abs(line.left - last.left) > line.size
        ):
            return False
        # A line that left room for the next word was ended on purpose.
        is_full = last.right + line.first_word_width + 3 * line.size > max(line.right, self._block[0].right)
        is_full &= last.right - last.left > _NARROWEST_COLUMN * last.size
        return is_full and (tag == "p" or len(last.text) > 40) and (last.styles == {"b"}) == (line.styles == {"b"})

    def _end_block(self) -> None:
        lines, self._block = self._block, []
        if not lines:
            return
        if self._tag == "li":
            self._add_item(lines)
            return
        is_heading = self._tag.startswith("h")
        self._close_lists(float("-inf") if is_heading else lines[0].left - lines[0].size / 2)
        if is_heading:  # PDF viewers open this fragment.
            text = re.sub("</?[bi]>", "", self._joined(lines))
            self._html.append(f'<{self._tag} id="page={self._page + 1}">{text}</{self._tag}>')
        elif self._tag == "pre":
            self._html.append(f"<pre>{escape(_code(lines, self._marks))}</pre>")
            self._html += [
                f"<p>{self._marks[line]}</p>" for line in lines if line in self._marks
            ]  # Code may be dropped.
        else:
            self._html.append(f"<p>{self._joined(lines)}</p>")

    def _add_item(self, lines: list[Line]) -> None:
        marker = LIST_MARKER.match(lines[0].text)
        assert marker is not None
        tag, margin, slack = "ol" if marker["number"] else "ul", lines[0].left, lines[0].size * 0.7
        self._close_lists(margin + slack)
        if (
            self._lists
            and self._lists[-1][0] > margin - slack
            and (self._lists[-1][1] != tag or marker["number"] == "1")
        ):
            self._close_lists(margin - slack)
        if not self._lists or self._lists[-1][0] <= margin - slack:
            self._lists.append((margin, tag))
            self._html.append(f'<{tag} start="{marker["number"] or 1}">')
        self._html.append(f"<li>{self._joined(lines, len(marker[0].strip()))}")

    def _close_lists(self, margin: float) -> None:
        while self._lists and self._lists[-1][0] > margin:
            self._html.append(f"</{self._lists.pop()[1]}>")

    def _joined(self, lines: list[Line], marker_length: int = 0) -> str:
        runs: list[tuple[str, str]] = []
        mark = ""
        for line in lines:
            if runs:
                style, text = runs.pop()
                runs.append((style, self._line_end(text.rstrip(), line.text) + mark))
            for style, text in line.runs:
                if marker_length:
                    text, marker_length = text.lstrip()[marker_length:], max(marker_length - len(text.strip()), 0)
                runs.append((style, text))
            mark = self._marks.get(line, "")
        if mark:
            runs.append(("", mark))
        return DOT_LEADER.sub(" … ", inline_html(runs))

    def _line_end(self, text: str, next_line: str) -> str:
        """A hyphen at the end of a line is the typesetter's, unless the rest of the document says otherwise."""
        broken, following = _BROKEN_WORD.search(text[-40:]), _WORD.match(next_line)
        if text.endswith("/-"):  # A long URL, broken after a slash.
            return text[:-1]
        if broken is None or following is None:
            return text if UNSPACED_SCRIPT.match(text[-1:]) or UNSPACED_SCRIPT.match(next_line) else f"{text} "
        head, tail = broken[1].lower(), following[0].lower()
        if not head[-1].isalpha() or not tail[0].isalpha():
            return text
        is_compound = (
            not self._hyphenates or f"{head}-{tail}" in self._words or not following[0].islower() or "-" in tail
        )
        return text if is_compound and head + tail not in self._words else text[:-1]


def _bare(title: str) -> str:
    return "".join(_WORD.findall(_NUMBERING.sub("", title))).lower()


def _usual_leading(lines: list[Line], body_size: int) -> float:
    """The distance between two lines of one paragraph, in font sizes."""
    drops = Counter(
        round((above.baseline - below.baseline) / below.size, 1)
        for above, below in pairwise(lines)
        if round(below.size) == body_size and above.width > _NARROWEST_COLUMN * above.size and _runs_on(above, below)
    )
    return max((drop for drop in drops if 0.9 < drop < 2.5), key=drops.__getitem__, default=1.25)


def _runs_on(above: Line, below: Line) -> bool:
    return below.text[0].isalpha() and not below.text[0].isupper() and above.text[-1] not in _SENTENCE_ENDS


def _header_rows(table: Table) -> int:
    texts = table.texts
    if len(texts) < 2 or (len(texts[0]) == 2 and all(row[0].endswith(":") for row in texts[:2])):
        return int(len(texts) == 1)
    has_groups = any(one and one is other for one, other in pairwise(table.rows[0]))
    return 2 if has_groups and len(texts) > 2 and names_columns(texts[1]) else 1


def _code(lines: list[Line], marks: dict[Line, str]) -> str:
    margin = min(line.left for line in lines)
    code = [lines[0].as_code(margin) + marks.get(lines[0], "")]
    for above, line in pairwise(lines):
        code += [""] * (above.baseline - line.baseline > 1.9 * line.size) + [line.as_code(margin) + marks.get(line, "")]
    return "\n".join(code)
