"""One page of a PDF, the right way up: its lines of text and its ruled tables."""

from contextlib import closing
from dataclasses import dataclass, field

import pypdfium2

from sitewell.extraction.documents.pdf import ocr
from sitewell.extraction.documents.pdf.annotations import Entry, annotations_of
from sitewell.extraction.documents.pdf.bidi import RIGHT_TO_LEFT, ligature
from sitewell.extraction.documents.pdf.drawings import THIN, Drawings, drawings_of
from sitewell.extraction.documents.pdf.glyphless import whole_text
from sitewell.extraction.documents.pdf.lines import Box, Line, Space, Word, pieces_of
from sitewell.extraction.documents.pdf.ruled import ruled_tables
from sitewell.extraction.documents.pdf.tables import Table
from sitewell.extraction.documents.pdf.words import turned, words_by_direction

# A scan may bear a stamp or a page number in real text.
_MOST_LETTERS_ON_A_SCAN = 100
_SCAN_COVERS, _PICTURE_COVERS = 0.7, 0.1  # Of the page: with such a stamp, and with no text at all.
_OUTLINED_TEXT_SEGMENTS = 2_000
_MOST_BULLETS = 200
_FIELD_SIZE = 10
_NOWHERE = Box(0, 0, 0, 0)


@dataclass
class Page:
    lines: list[Line] = field(default_factory=list)  # Each ends at any gap wider than a space.
    tables: list[Table] = field(default_factory=list)
    asides: list[Line] = field(default_factory=list)  # Text that runs another way.
    dividers: list[Box] = field(default_factory=list)  # Level rules, and the edges of shading.
    box: Box = _NOWHERE
    links: list[str] = field(default_factory=list)
    is_recognised: bool = False  # Whether OCR gave its text.
    unread: str | None = None  # Why its text is missing.


@dataclass(frozen=True)
class _View:
    """How the page is turned and mirrored, so that its text reads from the left."""

    turns: int
    is_mirrored: bool

    def box(self, box: Box) -> Box:
        if not (self.turns or self.is_mirrored):
            return box
        (x0, y0), (x1, y1) = turned(box.left, box.bottom, self.turns), turned(box.right, box.top, self.turns)
        x0, x1 = (-x0, -x1) if self.is_mirrored else (x0, x1)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def read_page(source: pypdfium2.PdfPage, reader: ocr.Reader) -> Page:
    drawings, box = drawings_of(source), Box(*source.get_bbox())
    with closing(whole_text(source, drawings.glyphless)) as text:
        directions = words_by_direction(text)
    entries, links = annotations_of(source)
    page = Page(links=links)
    lengths = {turns: sum([len(word.text) for word in words]) for turns, words in directions.items()}
    if _is_scan(sum(lengths.values()), drawings, box):
        page.unread = reader.obstacle
        if not page.unread and (words := reader.words(source)):
            width, height = source.get_size()
            page.box, page.is_recognised = Box(0, -height, width, 0), True
            page.lines = [Line([word], order, is_mirrored=False) for order, word in enumerate(words)]
            return page

    turns = max(lengths, key=lengths.__getitem__, default=0)
    words = directions.pop(turns, [])
    letters = "".join([word.text for word in words])
    view = _View(turns, len(RIGHT_TO_LEFT.findall(letters)) * 2 > sum(map(str.isalpha, letters)))
    if RIGHT_TO_LEFT.search(letters):
        words = _glyphs_in_order(words, view)
    page.box = view.box(box)
    words = _with_drawn_bullets(words, [view.box(dot) for dot in drawings.dots[:_MOST_BULLETS]])
    pieces = [*pieces_of(words), *([_placed(entry, view, words)] for entry in entries)]
    lines = [Line(piece, order, is_mirrored=view.is_mirrored) for order, piece in enumerate(pieces)]
    sideways = [
        Line([_standing(piece, own_turns, view)], len(lines), is_mirrored=False)
        for own_turns, others in directions.items()
        for piece in pieces_of(others)
    ]
    rules = [view.box(rule) for rule in drawings.rules]
    page.dividers = [rule for rule in rules if rule.top - rule.bottom <= THIN]
    shades = [view.box(shade) for shade in drawings.shades]
    for shade in shades:
        page.dividers += shade._replace(top=shade.bottom), shade._replace(bottom=shade.top)
    page.tables, loose = ruled_tables([*lines, *sideways], rules, shades)
    set_aside = set(sideways)
    page.lines = [line for line in loose if line not in set_aside]
    page.asides = [line for line in loose if line in set_aside]
    return page


def _is_scan(letters: int, drawings: Drawings, box: Box) -> bool:
    covered = drawings.picture_area / max((box.right - box.left) * (box.top - box.bottom), 1)
    if letters:
        return letters < _MOST_LETTERS_ON_A_SCAN and covered > _SCAN_COVERS
    return covered > _PICTURE_COVERS or drawings.segments > _OUTLINED_TEXT_SEGMENTS


def _glyphs_in_order(glyphs: list[Word], view: _View) -> list[Word]:
    """Each line's glyphs as they stand, from the side where the page's lines begin."""
    if view.is_mirrored:
        glyphs = [glyph._replace(left=-glyph.right, right=-glyph.left) for glyph in glyphs]
    lines: list[list[Word]] = []
    for glyph in glyphs:
        if not lines or abs(glyph.baseline - lines[-1][0].baseline) > 0.55 * glyph.size:
            lines.append([])
        last = lines[-1][-1] if lines[-1] else None
        if last and abs(last.left - glyph.left) + abs(last.right - glyph.right) < 0.01:  # A ligature.
            lines[-1][-1] = last._replace(text=last.text + glyph.text)
        else:
            lines[-1].append(glyph)
    ordered = (glyph for line in lines for glyph in sorted(line, key=lambda glyph: glyph.left))
    return [glyph._replace(text=ligature(glyph.text)) if len(glyph.text) > 1 else glyph for glyph in ordered]


def _with_drawn_bullets(words: list[Word], dots: list[Box]) -> list[Word]:
    """Browsers print a list's bullets as small shapes rather than as text."""
    if not dots:
        return words
    marked, baseline = [], None
    for word in words:
        for dot in dots if word.baseline != baseline else ():
            if 0 < word.left - dot.right < 1.5 * word.size and 0 <= dot.bottom - word.baseline < word.size / 2:
                marked.append(word._replace(text="•", left=dot.left, right=dot.right, style=""))
                break
        baseline = word.baseline
        marked.append(word)
    return marked


def _placed(entry: Entry, view: _View, words: list[Word]) -> Word:
    """A field's value, on the line of its label."""
    left, bottom, right, top = view.box(entry.box)
    level = [word for word in words if bottom - 2 <= word.baseline <= top - word.size / 3]
    label = min(level, key=lambda word: min(abs(word.right - left), abs(word.left - right)), default=None)
    size = label.size if label else _FIELD_SIZE
    baseline = label.baseline if label else max(top - size, bottom)
    return Word(
        entry.text, left + 1, min(right, left + size * len(entry.text) / 2 + 1), baseline, size, "", Space.TYPED
    )


def _standing(piece: list[Word], turns: int, view: _View) -> Word:
    """Text that runs up or down, as one word at its middle, which puts a turned column name in its cell."""
    line = Line(piece, 0, is_mirrored=False)
    x, y = turned((line.left + line.right) / 2, line.baseline + line.size / 3, -turns)
    middle = view.box(Box(x, y, x, y))
    return Word(line.text, middle.left - 1, middle.left + 1, middle.bottom, line.size, "", Space.TYPED)
