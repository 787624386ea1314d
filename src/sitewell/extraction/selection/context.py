"""Describes each block for the second pass, by what the first made of everything around it."""

from sitewell.extraction.selection.features import Description, columns_of, running, shifted
from sitewell.extraction.selection.forest import TOP
from sitewell.extraction.selection.layout import HEADINGS, Layout

_NEAR = 4


def in_context(layout: Layout, description: Description, chances: list[float]) -> list[bytes]:
    blocks, boxes = layout.blocks, layout.boxes
    own = bytes([int(chance * TOP) for chance in chances])
    sizes = running([block.size for block in blocks])
    # Text weighed by its chance of being content, from 0 to `TOP` for each byte.
    masses = running([block.size * chance for block, chance in zip(blocks, own, strict=True)])
    page_mass = masses[-1] + 1

    spans = [(masses[box.end] - masses[box.start], sizes[box.end] - sizes[box.start]) for box in boxes]
    box_rows = [bytes((mass // size, TOP * mass // page_mass)) for mass, size in spans]
    gains = [2 * mass - TOP * size for mass, size in spans]
    best = boxes[gains.index(max(gains))]
    surroundings = [
        b"".join([box_rows[number] for number in (box.number, box.parent.number, box.parent.parent.number, section)])
        for box, section in zip(boxes, description.sections, strict=True)
    ]
    twin_means = _twin_means(layout, description.twins, own)

    rows = []
    count, heading = len(blocks), 0
    for place, block in enumerate(blocks):
        if block.tag in HEADINGS:
            heading = own[place]
        first, after = place - _NEAR if place > _NEAR else 0, place + 1
        last = after + _NEAR if after + _NEAR < count else count
        row = (
            (masses[place] - masses[first]) // (sizes[place] - sizes[first] + 1),
            (masses[last] - masses[after]) // (sizes[last] - sizes[after] + 1),
            TOP * masses[place] // page_mass,
            TOP * (masses[-1] - masses[after]) // page_mass,
            best.start <= place < best.end,
            heading,
            twin_means[description.twins[place]],
        )
        rows.append(bytes(row) + surroundings[block.parent.number])
    page = ((page_mass // TOP) ** 2).bit_length(), masses[-1] // sizes[-1], max(own), *box_rows[best.number]
    neighbours = [shifted(own, step) for step in (-2, -1, 1, 2)]
    return [*description.columns, own, *neighbours, *columns_of(rows), *[bytes([value]) * count for value in page]]


def _twin_means(layout: Layout, twins: list[int], chances: bytes) -> list[int]:
    masses, sizes = [0] * (max(twins) + 1), [0] * (max(twins) + 1)
    for block, twin, chance in zip(layout.blocks, twins, chances, strict=True):
        masses[twin] += block.size * chance
        sizes[twin] += block.size
    return [mass // size for mass, size in zip(masses, sizes, strict=True)]
