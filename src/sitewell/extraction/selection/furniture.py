"""Corrects a choice of blocks by the site's template: what only this page says stays, and furniture goes."""

import re
from bisect import bisect_left
from itertools import accumulate, islice
from zlib import crc32

from turbohtml import Element, Node

from sitewell.extraction.markdown.alerts import alert_in
from sitewell.extraction.selection.completion import is_boilerplate
from sitewell.extraction.selection.layout import HEADINGS, Block, Box, Layout
from sitewell.extraction.selection.template import Sample, Template, keys_in
from sitewell.extraction.selection.vocabulary import name_words

_BLOCKS_AT_EACH_END = 400  # Of a sampled page. A template surrounds the text.
_BLOCKS_AT_AN_EDGE = 2
_LONGEST_AT_AN_EDGE = 1_000
_FEWEST_OWN_WORDS = 4
_FEWEST_UNSPACED_BYTES = 24
_FEWEST_BYTES_AMONG_LINKS = 40
_BYTES_BETWEEN_LINKS = 8  # Numbers and separators take up to this.
_MOST_IN_A_TEASER = 6
_LONGEST_STAMP = 160
# Its numbers differ from page to page, or from one request to the next.
_COUNTER = re.compile(rb"(?i)\d \w+ ago\b|\d (?:views|visitors|users online)\b|^(?:views|visitors)\b")
_STAMP = re.compile(
    r"(?i)©|copyright|\blast (?:updated|modified|edited|changed|reviewed)|^(?:updated|posted|published)\b"
    r"|\b(?:generated|rendered|served) (?:on|in|at|by)\b|zuletzt (?:geändert|aktualisiert)"
    r"|dernière (?:modification|mise)|última (?:actualiza|modifica)|最終更新|最后更新".encode()
)
_NUMBERS = re.compile(rb"\d+")
_WARNING = re.compile(
    r"(?i)\W*(?:warning|caution|danger|important|attention|notice|note|never|always|do not|don't"
    r"|achtung|warnung|vorsicht|hinweis|wichtig|avertissement|advertencia|atención|aviso|attenzione|let op"
    r"|внимание|важно)\b|\W*(?:警告|注意|重要)|⚠"
)
_ARTICLE_NAMES = frozenset({b"tagmain", b"tagarticle", b"main", b"content"})
_MENUS = (
    "nav, [role=navigation], [role=contentinfo], [role=search], footer:not(article *, main *), [class*=breadcrumb i]"
)


def is_bare(layout: Layout, kept: list[bool]) -> bool:
    """A title and one block, both kept. No template can improve such a page, so it need not wait for one."""
    outside_menus = [is_kept for block, is_kept in zip(layout.blocks, kept, strict=True) if block.tag != "nav"]
    return len(outside_menus) <= 2 and all(outside_menus)


def sample_of(layout: Layout) -> Sample:
    blocks = layout.blocks
    if len(blocks) > 2 * _BLOCKS_AT_EACH_END:
        blocks = blocks[:_BLOCKS_AT_EACH_END] + blocks[-_BLOCKS_AT_EACH_END:]
    return tuple(dict.fromkeys((_text_key(block), _place_key(block)) for block in blocks))


def frames(root: Element, template: Template) -> bool:
    """Whether furniture opens or closes the element. Cutting it into blocks to find out would cost far more."""
    paragraphs = root.select("p")
    edges = paragraphs[:_BLOCKS_AT_AN_EDGE] + paragraphs[-_BLOCKS_AT_AN_EDGE:] + root.select("address, footer")[-1:]
    last = root.select("div")[-1:]
    texts = [text for each in edges + last if len(text := each.text) <= _LONGEST_AT_AN_EDGE]
    return not keys_in(template.furniture).isdisjoint([_key_of(b" ".join(text.encode().split())) for text in texts])


def keep_own_text(layout: Layout, kept: list[bool], template: Template, title: bytes) -> set[Node]:
    """Returns the nodes of the page's own sentences, which no later guess may remove."""
    blocks = layout.blocks
    furniture, shared = keys_in(template.furniture), keys_in(template.shared)
    keys = list(map(_text_key, blocks))
    if not template.fits(keys):
        return set()
    is_new = [
        key not in furniture and key not in shared and _may_be_own(block, blocks, template, title)
        for key, block in zip(keys, blocks, strict=True)
    ]
    sentences = [place for place, block in enumerate(blocks) if is_new[place] and _is_a_sentence(block)]
    homes = {blocks[place].parent for place in sentences}
    for place in sentences:
        kept[place] = True
    for place, block in enumerate(blocks):
        if not kept[place] and block.parent in homes and block.parent.number:
            kept[place] = is_new[place] or (place > 0 and kept[place - 1] and _is_a_warning(block))
    _fill_gaps(blocks, kept, sentences)
    return {node for place in sentences for node in blocks[place].nodes}


def drop_furniture(layout: Layout, kept: list[bool], template: Template) -> None:
    blocks, furniture = layout.blocks, keys_in(template.furniture)
    places = [place for place, is_kept in enumerate(kept) if is_kept]
    repeated = {place for place in places if _text_key(blocks[place]) in furniture}
    own = [place for place in places if place not in repeated]
    if not own:
        return
    own_places = set(own)
    has_only_headings = all(blocks[place].tag in HEADINGS for place in own)
    written = [place for place in own if blocks[place].tag in HEADINGS or not _is_a_menu(blocks[place])] or own
    prose = {(blocks[place].parent, blocks[place].names) for place in written}
    article = _article(layout, written)
    first = next((place for place in article if blocks[place].tag not in HEADINGS), article[-1])
    last = article[-1]
    for place in repeated:
        block = blocks[place]
        if block.tag in HEADINGS or block.tag == "pre" or _is_a_warning(block):
            continue
        is_under_own_heading = place - 1 in own_places and blocks[place - 1].tag in HEADINGS
        is_a_section = is_under_own_heading and not _follows_a_rule(block) and not (block.links and place < first)
        if (
            _is_a_stamp(block)
            or is_boilerplate(block)
            or (_is_a_menu(block) and not (is_a_section and has_only_headings))
        ):
            kept[place] = False
        elif not first < place < last:
            kept[place] = is_a_section or _continues_the_text(block, prose)
    _drop_bare_headings(blocks, kept, repeated, written[0])


def _article(layout: Layout, written: list[int]) -> list[int]:
    """Of the page's own blocks, those that make its running text, and not a remark in a sidebar."""
    sizes = list(accumulate((layout.blocks[place].size for place in written), initial=0))
    for box in reversed(layout.boxes):
        start, end = bisect_left(written, box.start), bisect_left(written, box.end)
        if 3 * (sizes[end] - sizes[start]) > 2 * sizes[-1] and not _ARTICLE_NAMES.isdisjoint(name_words(box.names)):
            return written[:end]
    return written


def _drop_bare_headings(blocks: list[Block], kept: list[bool], repeated: set[int], first_own: int) -> None:
    following = ""  # The tag of the next block that is kept.
    for place in reversed(range(len(blocks))):
        tag = blocks[place].tag
        if kept[place] and tag in HEADINGS and place in repeated:
            is_the_sites_name = place < first_own and (following in HEADINGS or _is_a_menu(blocks[place]))
            heads_nothing = not following or (following in HEADINGS and following <= tag)
            has_lost_its_text = place + 1 in repeated and not kept[place + 1]
            kept[place] = not (is_the_sites_name or not following or (heads_nothing and has_lost_its_text))
        if kept[place]:
            following = tag or "p"


def _fill_gaps(blocks: list[Block], kept: list[bool], sentences: list[int]) -> None:
    """What stands among the page's own sentences is part of them, though other pages have it too, as do headings."""
    spans: dict[Box, tuple[int, int]] = {}
    for place in sentences:
        box = blocks[place].parent
        spans[box] = (spans.get(box, (place,))[0], place)
    for place, block in enumerate(blocks):
        for box in () if kept[place] else (block.parent, block.parent.parent):
            first, last = spans.get(box, (0, 0))
            if first < place < last and not _is_a_menu(block) and not is_boilerplate(block):
                kept[place] = box is block.parent or _is_a_warning(block) or kept[place]
    for place in sentences:
        if place and blocks[place - 1].tag in HEADINGS and blocks[place - 1].parent.end > place:
            kept[place - 1] = True


def _may_be_own(block: Block, blocks: list[Block], template: Template, title: bytes) -> bool:
    unlinked = block.size - block.linked
    if unlinked < block.linked and unlinked < _FEWEST_BYTES_AMONG_LINKS + _BYTES_BETWEEN_LINKS * block.links:
        return False
    if _is_a_stamp(block, _COUNTER) or _place_key(block) in keys_in(template.rotating):
        return False
    box = block.parent
    if box.end - box.start <= _MOST_IN_A_TEASER and any(map(_names_another_page, blocks[box.start : box.end])):
        return False
    element = _element_of(block)
    repeats_the_title = block.tag not in HEADINGS and block.text.lower() in title
    return not repeats_the_title and (element is None or element.closest(_MENUS) is None)


def _names_another_page(block: Block) -> bool:
    if block.tag not in HEADINGS or block.tag == "h1" or block.linked < block.size:
        return False
    element = _element_of(block)
    return element is not None and element.select_one("a[href]:not([href*='#'])") is not None


def _is_a_sentence(block: Block) -> bool:
    is_unspaced = block.size >= _FEWEST_UNSPACED_BYTES and not block.text.isascii()
    return block.words >= _FEWEST_OWN_WORDS or is_unspaced or block.tag == "pre"


def _is_a_menu(block: Block) -> bool:
    return block.linked >= (0.35 if block.links > 3 else 0.8) * block.size


def _is_a_stamp(block: Block, *kinds: re.Pattern[bytes]) -> bool:
    is_short = block.size <= _LONGEST_STAMP and block.tag != "pre"
    return is_short and any(kind.search(block.text) for kind in kinds or (_STAMP, _COUNTER))


def _is_a_warning(block: Block) -> bool:
    box = block.parent
    names = f"{block.names} {box.names}" if box.number and box.end - box.start <= _MOST_IN_A_TEASER else block.names
    if b"cookie" in block.text.lower():
        return False
    return bool(alert_in(names) or _WARNING.match(block.text[:40].decode(errors="ignore")))


def _continues_the_text(block: Block, prose: set[tuple[Box, str]]) -> bool:
    """Whether it is written just as the page's own paragraphs are, and in their box. One with a link only points."""
    element = _element_of(block)
    if element is None or block.links or block.parent.tag == "body":
        return False
    is_alike = (block.parent, block.names) in prose or element.matches("p ~ :is(ul, ol, dl, table):not([class], [id])")
    return is_alike and not _follows_a_rule(block)


def _follows_a_rule(block: Block) -> bool:
    return any(type(node) is Element and node.tag == "hr" for node in islice(block.nodes[0].previous_siblings, 6))


def _element_of(block: Block) -> Element | None:
    node = block.nodes[0] if block.tag else block.nodes[0].parent
    return node if isinstance(node, Element) else None


def _text_key(block: Block) -> str:
    return _key_of(block.text)


def _key_of(text: bytes) -> str:
    is_a_stamp = (
        len(text) <= _LONGEST_STAMP and _NUMBERS.search(text) and (_STAMP.search(text) or _COUNTER.search(text))
    )
    return f"{crc32(_NUMBERS.sub(b'0', text) if is_a_stamp else text):08x}"


def _place_key(block: Block) -> str:
    return f"{crc32(f'{block.names} {block.parent.names}'.encode()):08x}"
