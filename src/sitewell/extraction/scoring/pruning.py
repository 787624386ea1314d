"""Takes the blocks that were not chosen out of the page."""

from turbohtml import Element

from sitewell.extraction.scoring.features import running
from sitewell.extraction.scoring.layout import Layout


def prune(layout: Layout, kept: list[bool]) -> None:
    counts = running(kept)
    alive = [counts[box.end] > counts[box.start] for box in layout.boxes]
    # Elements are emptied rather than removed, or the loose text on either side would run together.
    for box in layout.boxes:
        if not alive[box.number] and alive[box.parent.number]:
            box.element.clear()
    for block, is_kept in zip(layout.blocks, kept, strict=True):
        if is_kept or not alive[block.parent.number]:
            continue
        for node in block.nodes:
            if block.tag and isinstance(node, Element):
                node.clear()
            else:
                node.extract()
    # An image stays if the text on either side of it does. One in a box that was dropped has gone with the box.
    for element, place in layout.fillers:
        if not any(kept[max(place - 1, 0) : place + 1]):
            element.extract()
