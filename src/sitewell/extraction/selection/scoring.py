"""Finds the content of a page that no known generator made, by scoring its blocks with the model."""

from itertools import groupby

from turbohtml import Document, Element, Node

from sitewell.extraction.html.appearance import make_plain
from sitewell.extraction.html.visibility import remove_unseen
from sitewell.extraction.selection import boilerplate, furniture, model, tabs
from sitewell.extraction.selection.completion import complete
from sitewell.extraction.selection.features import title_place
from sitewell.extraction.selection.hints import Hints, hints_of
from sitewell.extraction.selection.layout import HEADINGS, Block, Layout, layout_of, prune
from sitewell.extraction.selection.template import Sample
from sitewell.extraction.settings import Settings

_MOST_BLOCKS = 50_000

_UNREAD = ("script", "style", "template", "noscript")
_FALLBACK_SHARE = 0.5
_SHORTEST_FALLBACK = 300  # Less is a request to turn scripts on.

_LIKELY = 0.5

_LABELS = HEADINGS | {"dt", "summary"}
_REFERENCE_TAGS = ("pre", "dt", "dl")
_MOST_REFERENCE_BLOCKS = 3
_SHORTEST_COPY = 100  # Bytes in a row. Less is a stock phrase or a price.


def keep_content(document: Document, body: Element, settings: Settings) -> Sample:
    """Leaves in `body` only what is content."""
    layout, hints = cut_into_blocks(document, body)
    sample: Sample = ()
    own: set[Node] = set()
    if 0 < len(layout.blocks) <= _MOST_BLOCKS:
        kept = _likely_content(layout.blocks, model.shipped_model().chances(layout, hints))
        complete(layout, kept, title_place(layout.blocks, hints))
        if settings.template or settings.takes_sample:
            layout, kept = _cut_finely(body, layout, kept)
            if not furniture.is_bare(layout, kept):
                sample = furniture.sample_of(layout) if settings.takes_sample else ()
                if settings.template:
                    own = furniture.keep_own_text(layout, kept, settings.template, hints.title)
                    furniture.drop_furniture(layout, kept, settings.template)
        _drop_repeats(layout.blocks, kept)
        prune(layout, kept)
    layout.release()
    boilerplate.remove_pagers(body)
    boilerplate.remove_navigation(body, own)
    return sample


def cut_into_blocks(document: Document, body: Element) -> tuple[Layout, Hints]:
    hints = hints_of(document)
    _remove_unread(body)
    tabs.label_panels(body)
    boilerplate.remove_consent_requests(body)
    remove_unseen(body)
    make_plain(body)
    body.remove("select, textarea")
    return layout_of(body), hints


def _cut_finely(body: Element, coarse: Layout, kept: list[bool]) -> tuple[Layout, list[bool]]:
    """The same choice, for blocks that are alike on every page of a site, however long it is."""
    choices = {node: is_kept for block, is_kept in zip(coarse.blocks, kept, strict=True) for node in block.nodes}
    coarse.release()

    def choice(node: Node | None) -> bool:
        while node is not None and node not in choices:
            node = node.parent
        return node is None or choices[node]

    fine = layout_of(body, is_fine=True)
    return fine, [choice(block.nodes[0]) for block in fine.blocks]


def _remove_unread(body: Element) -> None:
    """Takes out what holds no prose, and brings in what is shown only without scripts."""
    fallbacks = []
    for element in list(body.iter_elements(_UNREAD)):
        tag = element.tag
        if tag == "noscript":
            fallbacks.append(element)
        elif tag != "script" or not (element.attr("type") or "").startswith("math/tex"):
            element.extract()
    longest = max(fallbacks, key=_length, default=None)
    is_content = longest is not None and _length(longest) > _SHORTEST_FALLBACK
    if longest is not None and is_content and _length(longest) > _FALLBACK_SHARE * _length(body):
        longest.tag = "div"
        fallbacks.remove(longest)
    for element in fallbacks:
        element.extract()


def _length(element: Element) -> int:
    return len("".join(element.text.split()))


def _likely_content(blocks: list[Block], chances: list[float]) -> list[bool]:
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


def _drop_repeats(blocks: list[Block], kept: list[bool]) -> None:
    """Drops second copies: a layout for phones beside the one for desktops, a carousel's clones, a quoted post."""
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
