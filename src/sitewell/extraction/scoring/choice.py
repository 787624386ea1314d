"""Turns each block's chance of being content into a yes or a no."""

from sitewell.extraction.scoring.layout import Block

_LIKELY = 0.5


def likely_content(blocks: list[Block], chances: list[float]) -> list[bool]:
    """Cuts where the expected F1 is highest, so a page with nothing certain still gives its best."""
    expected = sum([block.size * chance for block, chance in zip(blocks, chances, strict=True)])
    found = best = 0.0
    size, cut = 0, _LIKELY
    for place in sorted(range(len(blocks)), key=chances.__getitem__, reverse=True):
        size += blocks[place].size
        found += blocks[place].size * chances[place]
        score = found / (size + expected)
        if score < best:
            break
        best, cut = score, min(chances[place], _LIKELY)
    return [chance >= cut for chance in chances]
