"""Drops second copies: a layout for phones beside the one for desktops, a carousel's clones, a quoted post."""

from itertools import groupby

from sitewell.extraction.scoring.layout import HEADINGS, Block

_LABELS = HEADINGS | {"dt", "summary"}
_REFERENCE_TAGS = ("pre", "dt", "dl")
_MOST_REFERENCE_BLOCKS = 3
_SHORTEST_COPY = 100  # Bytes in a row. Less is a stock phrase or a price.


def drop_repeats(blocks: list[Block], kept: list[bool]) -> None:
    places = [place for place, is_kept in enumerate(kept) if is_kept]
    # A manual says the same of many functions, options and tabs, and means it each time.
    if sum([blocks[place].tag in _REFERENCE_TAGS for place in places]) > _MOST_REFERENCE_BLOCKS:
        return
    repeats: set[int] = set()
    seen: set[tuple[bytes, bytes]] = set()
    label = b""
    for place in places:
        block = blocks[place]
        if block.tag in _LABELS:
            label = block.text
        if (label, block.text) in seen and block.tag != "pre":
            repeats.add(place)
        seen.add((label, block.text))
    for is_repeat, group in groupby(places, repeats.__contains__):
        run = list(group)
        if is_repeat and sum([blocks[place].size for place in run]) >= _SHORTEST_COPY:
            for place in run:
                kept[place] = False
