"""Turns a PDF's lines into headings, paragraphs, lists, code and tables, by their size and spacing."""

import re
from collections import Counter
from html import escape
from itertools import pairwise

from sitewell.extraction.documents.pdf_lines import LIST_MARKER, Line, inline_html
from sitewell.extraction.documents.pdf_tables import Part, Table

_LARGER = 1.14  # A heading's size, against the body's.
_LONGEST_HEADING = 200
_NARROWEST_COLUMN = 8  # Font sizes.
_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN_WORD = re.compile(r"([^\W\d]+)[-\xad]$")
_NUMBERING = re.compile(r"^[\d.\s]+")
_SECTION_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.? +[^\W\d]")
_PAGE_NUMBER = re.compile(r"\d+|\b[ivxl]+\b")
_DOT_LEADER = re.compile(r"(?:\. *){5,}")
_UNSPACED_SCRIPT = re.compile("[\u3000-\u9fff\uff00-\uffef]")


def as_html(pages: list[list[Part]], bookmarks: list[tuple[int | None, str, int]]) -> str:
    """Each bookmark is a page's index, a title and a level."""
    layout = _Layout(pages, bookmarks)
    running = _running_lines(pages, layout.body_size)
    for number, page in enumerate(pages):
        for part in page:
            if isinstance(part, Table):
                layout.add_table(part)
            elif part not in running:
                layout.add_line(part, number)
    return layout.html()


class _Layout:
    def __init__(self, pages: list[list[Part]], bookmarks: list[tuple[int | None, str, int]]) -> None:
        lines = [part for page in pages for part in page if isinstance(part, Line)]
        sizes: Counter[int] = Counter()
        for line in lines:
            sizes[round(line.size)] += 1 if line.styles == {"code"} else len(line.text)
        self.body_size = max(sizes, key=sizes.__getitem__, default=10)
        self._leading = _usual_leading(lines, self.body_size)
        self._heading_sizes = sorted((size for size in sizes if size > _LARGER * self.body_size), reverse=True)
        self._bookmarks = {(page, _bare(title)): level for page, title, level in bookmarks}
        self._words = set(_WORD.findall(" ".join([line.text for line in lines]).lower()))
        self._html: list[str] = []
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
        for index, row in enumerate(table.rows):
            self._html += ["<tr>", *(f"<t{'d' if index else 'h'}>{self._joined(cell)}" for cell in row)]
        self._html.append("</table>")

    def add_line(self, line: Line, page: int) -> None:
        tag = self._tag_of(line, page)
        if not (self._block and self._continues(line, tag)):
            self._end_block()
            self._tag, self._page = tag, page
        self._block.append(line)

    def _tag_of(self, line: Line, page: int) -> str:
        if len(line.text) <= _LONGEST_HEADING and _bare(line.text) and not _DOT_LEADER.search(line.text):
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
        if tag == "li" or tag.startswith("h") or abs(line.size - last.size) > 1.5 or _DOT_LEADER.search(last.text):
            return False
        if drop <= 0:  # The next column or page.
            return tag == "p" and line.text[0].islower() and last.text[-1] not in ".!?:"
        if drop > 1.18 * self._leading or (len(self._block) > 1 and abs(line.left - last.left) > line.size):
            return False
        # A line that left room for the next word was ended on purpose.
        word = (line.right - line.left) * len(line.text.split()[0]) / len(line.text)
        is_full = last.right + word + 3 * line.size > max(line.right, self._block[0].right)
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
            text = escape(" ".join([line.text for line in lines]))
            self._html.append(f'<{self._tag} id="page={self._page + 1}">{text}</{self._tag}>')
        elif self._tag == "pre":
            self._html.append(f"<pre>{escape(_code(lines))}</pre>")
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
        for line in lines:
            if runs:
                style, text = runs.pop()
                runs.append((style, self._line_end(text.rstrip(), line.text)))
            for style, text in line.runs:
                if marker_length:
                    text, marker_length = text.lstrip()[marker_length:], max(marker_length - len(text.strip()), 0)
                runs.append((style, text))
        return _DOT_LEADER.sub(" … ", inline_html(runs))

    def _line_end(self, text: str, next_line: str) -> str:
        """A hyphen at the end of a line is the typesetter's, unless the rest of the document says otherwise."""
        broken, following = _BROKEN_WORD.search(text[-40:]), _WORD.match(next_line)
        if broken is None or following is None:
            return text if _UNSPACED_SCRIPT.match(text[-1:]) else f"{text} "
        head, tail = broken[1].lower(), following[0].lower()
        is_compound = f"{head}-{tail}" in self._words or not following[0].islower() or "-" in tail
        return text if is_compound and head + tail not in self._words else text[:-1]


def _bare(title: str) -> str:
    return "".join(_WORD.findall(_NUMBERING.sub("", title))).lower()


def _usual_leading(lines: list[Line], body_size: int) -> float:
    """The distance between two lines of one paragraph, in font sizes."""
    drops = Counter(
        round((above.baseline - below.baseline) / below.size, 1)
        for above, below in pairwise(lines)
        if round(below.size) == body_size and len(above.text) > 40 and below.text[0].islower()
    )
    return max((drop for drop in drops if 0.9 < drop < 2.5), key=drops.__getitem__, default=1.25)


def _code(lines: list[Line]) -> str:
    margin = min(line.left for line in lines)
    code = [lines[0].as_code(margin)]
    for above, line in pairwise(lines):
        code += [""] * (above.baseline - line.baseline > 1.9 * line.size) + [line.as_code(margin)]
    return "\n".join(code)


def _running_lines(pages: list[list[Part]], body_size: int) -> set[Line]:
    """Headers, footers and page numbers: set apart at the top or bottom, and the same but for their numbers."""
    edges = []
    for page in pages:
        lines = sorted((part for part in page if isinstance(part, Line)), key=lambda line: line.baseline)
        for inwards in (lines[:4], lines[:-5:-1]):
            for count, (outer, inner) in enumerate(pairwise(inwards), 1):
                if abs(outer.baseline - inner.baseline) > 2 * outer.size:
                    edges += inwards[:count]
                    break
            else:
                edges += inwards[:1] if len(lines) == 1 else []
    keys = {line: (round(line.baseline), _PAGE_NUMBER.sub("", line.text)) for line in edges}
    counts = Counter(keys.values())
    least = min(max(len(pages), 2), 3)
    return {line for line, key in keys.items() if counts[key] >= least and line.size < _LARGER * body_size}
