"""Describes each block for the first pass: its own text, the boxes around it, its neighbours and the page.

Every value lies between 0 and `TOP`. Sizes are logarithms, and `(n * n).bit_length()` is the quickest one at hand.
The model is trained on exactly these values, so any change here needs a new one.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from sitewell.extraction.selection.forest import TOP
from sitewell.extraction.selection.hints import Hints
from sitewell.extraction.selection.layout import HEADINGS, Block, Layout
from sitewell.extraction.selection.vocabulary import KINDS, Vocabulary, opening_words

_TAG_ORDER = "h1 h2 h3 h4 h5 h6 p pre blockquote table dl ol ul details figure li td div".split()  # noqa: SIM905
_TAG_NUMBERS = {tag: number for number, tag in enumerate([*_TAG_ORDER, "", "nav", "footer"], 1)}
_ENDINGS = {ord(mark): number for number, mark in enumerate(":?!.", 1)}
_WIDE_STOPS = ("。".encode(), "।".encode(), "！".encode(), "？".encode())
_PROSE = 80  # Bytes outside links.
_MOST_TOPICAL = 3
_MIDDLE = 64
_NEIGHBOUR_COLUMNS = 8


class Description(NamedTuple):
    columns: list[bytes]
    twins: list[int]  # Blocks that the same template made share a number.
    sections: list[int]  # For each box, the largest one around it that is less than half of the page.


class _Totals(NamedTuple):
    """Running sums over the blocks, so that any box's total is one subtraction."""

    size: list[int]
    linked: list[int]
    prose: list[int]
    headings: list[int]
    openings: list[int]
    topical: list[int]
    copied: list[int]


class _Lineage(NamedTuple):
    """What a box hands down."""

    weight: int
    worst: int
    kinds: int  # A byte for each kind of name: the size of the nearest box that has it.
    title_share: int  # The size of the nearest box that holds the title.
    section: int


def describe(layout: Layout, hints: Hints, vocabulary: Vocabulary) -> Description:
    blocks, boxes = layout.blocks, layout.boxes
    texts = [block.text for block in blocks]
    words = list(map(opening_words, texts))
    openings = list(map(_centred, map(vocabulary.judge_words, words)))
    topical = list(map(len, map(hints.topic.intersection, words)))
    copies = list(map(Counter(texts).__getitem__, texts))
    totals = _totals(blocks, openings, topical, copies)
    title = title_place(blocks, hints)
    box_rows, lineages = _describe_boxes(layout, totals, openings, title, vocabulary)
    surroundings = [
        b"".join([box_rows[box.number], box_rows[box.parent.number], box_rows[box.parent.parent.number]])
        + box_rows[lineage.section]
        for box, lineage in zip(boxes, lineages, strict=True)
    ]
    offsets, prose = totals.size, totals.prose
    page_size, page_prose, title_offset = offsets[-1], prose[-1] + 1, offsets[title]
    seen: set[bytes] = set()
    templates: dict[tuple[int, int, str], int] = {}
    twins, rows = [], []
    heading = heading_opening = 0
    for place, block in enumerate(blocks):
        text, size, tag, parent = block.text, block.size, block.tag, block.parent
        weight, own_kinds = vocabulary.judge_names(block.names)
        inherited, worst, kinds, title_share, _ = lineages[parent.number]
        if own_kinds:
            kinds = kinds & ~(own_kinds * 255) | own_kinds * (1 + 126 * size // page_size)
        if tag in HEADINGS:
            heading, heading_opening = place, openings[place]
        offset = offsets[place]
        distance = offset - title_offset
        from_title = (distance * distance).bit_length()
        row = (
            (size * size).bit_length(),
            TOP * block.linked // size,
            _TAG_NUMBERS.get(tag, 18),
            openings[place],
            _centred(weight),
            _centred((weight + inherited) >> 1),
            _ENDINGS.get(text[-1]) or 4 * text.endswith(_WIDE_STOPS),
            topical[place],
            _centred(worst if worst < weight else weight),
            (block.links * block.links).bit_length(),
            TOP * block.words // size,
            text.count(b",").bit_length(),
            size > 30 and hints.description in text,
            copies[place].bit_length(),
            text in seen,
            TOP * offset // page_size,
            TOP * size // page_size,
            _MIDDLE + from_title if place > title else _MIDDLE - from_title,
            title_share,
            heading_opening,
            (place - heading).bit_length(),
            TOP * prose[place] // page_prose,
        )
        seen.add(text)
        twins.append(templates.setdefault((weight + inherited, parent.depth, tag), len(templates)))
        rows.append(bytes(row) + kinds.to_bytes(KINDS) + surroundings[parent.number])
    columns = columns_of(rows)
    columns += [shifted(column, step) for column in columns[:_NEIGHBOUR_COLUMNS] for step in (-1, 1)]
    columns += _twin_columns(blocks, twins, page_size)
    page = box_rows[0] + hints.kinds + bytes([bool(hints.description), *_page_kinds(lineages)])
    columns += [bytes([value]) * len(blocks) for value in page]
    return Description(columns, twins, [lineage.section for lineage in lineages])


def columns_of(rows: list[bytes]) -> list[bytes]:
    table, width = b"".join(rows), len(rows[0])
    return [table[column::width] for column in range(width)]


def shifted(column: bytes, step: int) -> bytes:
    """For each block, the value of the one `step` places on."""
    padding = bytes(abs(step))
    return (column + padding)[step:] if step > 0 else (padding + column)[:step]


def running(values: Iterable[int]) -> list[int]:
    return list(accumulate(values, initial=0))


@cache
def _centred(weight: int) -> int:
    return 0 if weight < -_MIDDLE else TOP if weight >= _MIDDLE else weight + _MIDDLE


def _totals(blocks: list[Block], openings: list[int], topical: list[int], copies: list[int]) -> _Totals:
    sizes = [block.size for block in blocks]
    return _Totals(
        running(sizes),
        running([block.linked for block in blocks]),
        running([block.size if block.size - block.linked > _PROSE else 0 for block in blocks]),
        running([block.tag in HEADINGS for block in blocks]),
        running(map(mul, sizes, openings)),
        running(
            [
                size * (count if count < _MOST_TOPICAL else _MOST_TOPICAL)
                for size, count in zip(sizes, topical, strict=True)
            ]
        ),
        running([size if count > 1 else 0 for size, count in zip(sizes, copies, strict=True)]),
    )


def title_place(blocks: list[Block], hints: Hints) -> int:
    """The heading that best stands for the page's title."""
    best = best_rank = 0
    for place, block in enumerate(blocks):
        if block.tag in HEADINGS:
            found = hints.title.find(block.text.lower()) if block.size > 8 else -1
            is_linked = block.linked == block.size
            rank = 5 * (block.tag == "h1") + 3 * (found >= 0) + (found == 0) - 3 * is_linked
            if rank > best_rank:
                best, best_rank = place, rank
    return best


def _describe_boxes(
    layout: Layout, totals: _Totals, openings: list[int], title: int, vocabulary: Vocabulary
) -> tuple[list[bytes], list[_Lineage]]:
    sizes, linked, prose, headings, opening_sums, topical, copied = totals
    page_size, page_prose = sizes[-1], prose[-1] + 1
    rows: list[bytes] = []
    lineages: list[_Lineage] = []
    for box in layout.boxes:
        start, end = box.start, box.end
        size, count = sizes[end] - sizes[start], end - start
        share = 1 + 126 * size // page_size
        weight, own_kinds = vocabulary.judge_names(box.names)
        inherited, worst, kinds, title_share, section = lineages[box.parent.number] if lineages else (0, 0, 0, TOP, 0)
        if own_kinds:
            kinds = kinds & ~(own_kinds * 255) | own_kinds * share
        if start <= title < end:
            title_share = share
        if not section and share < _MIDDLE:
            section = box.number
        lineages.append(_Lineage(inherited + weight, min(worst, weight), kinds, title_share, section))
        own_prose = prose[end] - prose[start]
        row = (
            share,
            (size * size).bit_length(),
            TOP * (linked[end] - linked[start]) // size,
            TOP * own_prose // size,
            TOP * own_prose // page_prose,
            ((size // count) ** 2).bit_length(),
            (box.children**2).bit_length(),
            TOP * (headings[end] - headings[start]) // count,
            (opening_sums[end] - opening_sums[start]) // size,
            TOP * (topical[end] - topical[start]) // (size * _MOST_TOPICAL),
            TOP * (copied[end] - copied[start]) // size,
            _centred(weight),
            openings[start],
            box.depth,
        )
        rows.append(bytes(row))
    return rows, lineages


def _twin_columns(blocks: list[Block], twins: list[int], page_size: int) -> list[bytes]:
    counts = Counter(twins)
    sizes = [0] * len(counts)
    for twin, block in zip(twins, blocks, strict=True):
        sizes[twin] += block.size
    rows = [
        bytes(((count * count).bit_length(), TOP * size // page_size, ((size // count) ** 2).bit_length()))
        for count, size in zip(counts.values(), sizes, strict=True)
    ]
    return columns_of([rows[twin] for twin in twins])


def _page_kinds(lineages: list[_Lineage]) -> list[bool]:
    """Whether each kind of name is anywhere on the page."""
    kinds = 0
    for lineage in lineages:
        kinds |= lineage.kinds
    return [value > 0 for value in kinds.to_bytes(KINDS)]
