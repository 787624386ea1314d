"""Makes the chosen content whole. The model counts words, but a reader misses one step, row or heading."""

import re
from enum import Enum, auto
from functools import lru_cache

from turbohtml import Element

from sitewell.extraction.selection.features import running
from sitewell.extraction.selection.layout import HEADINGS, Block, Box, Layout
from sitewell.extraction.selection.vocabulary import name_words

_WRITTEN_TAGS = HEADINGS | {"p", "ul", "ol", "dl", "table", "pre", "blockquote", "details", "figure"}
_NEVER_PAGERS = HEADINGS | {"ul", "ol", "dl"}
_BOILERPLATE_NAMES = frozenset(
    b"tagnav navigation nav navbar menu tagfooter footer contentinfo sidebar complementary tagform search newsletter"
    b" subscribe modal dialog popup cookie cookies consent comments related share sharing social breadcrumb breadcrumbs"
    b" pagination pager prev next toc promo cta ad ads advertisement feedback author byline meta tags".split()
)
_UNIT_NAMES = frozenset(
    b"tagul tagol tagdl tagtable tagblockquote tagdetails tagpre tabpanel tabs tabbed admonition callout alert note"
    b" warning highlight code fragment table accordion".split()
)
_FOLDED_NAMES = frozenset(b"faq faqs accordion toggle tagdetails".split())
_FOOTER_NAMES = frozenset(b"cookie cookies consent gdpr feedback tagfooter contentinfo".split())
_BOILERPLATE_TEXT = re.compile(
    r"(?:was|is) this (?:\w+ )?(?:helpful|useful)|did this (?:\w+ )?(?:help|answer)|edit (?:this page|on git)"
    r"|on this page$|back to top|skip to (?:main|content|nav)|©|copyright (?:©|\(c\)|\d)".encode(),
    re.I,
)
_PAGER_TEXT = re.compile(r"(?:‹|<)? ?(?:prev(?:ious)?|next)\b(?!\.| steps)|«|←".encode(), re.I)
_LONGEST_BOILERPLATE = 150
_MOST_WIDGET_BLOCKS = 4
_NEARLY_ALL = 0.85
_LISTINGS_IN_A_MANUAL = 5
_MOSTLY = 0.75
_SMALL_PAGE = 400  # Bytes of chosen text. The model has met few pages with so little to say.


class _Name(Enum):
    PLAIN = auto()
    BOILERPLATE = auto()
    UNIT = auto()  # A list, a table, a warning or a set of tabs.


class _Keep(Enum):
    """What a box keeps besides the blocks that the model chose."""

    NOTHING = auto()
    WRITING = auto()
    EVERYTHING = auto()


def complete(layout: Layout, kept: list[bool], title: int) -> None:
    blocks = layout.blocks
    has_title = blocks[title].tag in HEADINGS and (kept[title] or not _is_logo(layout, kept, title))
    if has_title:
        kept[title] = True
    keeps = _keeps(layout, kept, title if has_title else None)
    for place, block in enumerate(blocks):
        keep = keeps[block.parent.number]
        if keep is not _Keep.NOTHING and not kept[place]:
            kept[place] = (keep is _Keep.EVERYTHING or _is_writing(block)) and not is_boilerplate(block)
    _keep_folded_text(layout, kept)
    _trim_end(blocks, kept)
    if all("tagfooter" in block.names for block, is_kept in zip(blocks, kept, strict=True) if is_kept):
        kept[:] = [False] * len(kept)  # The best of a page that a script has yet to fill.
    if has_title:
        _trim_start(blocks, kept, title)
    if has_title and _is_index(layout, kept, title):
        kept[title + 1] = True
    for place in reversed(range(len(blocks) - 1)):
        block = blocks[place]
        if kept[place + 1] and block.tag in HEADINGS and block.parent.end > place + 1:
            kept[place] = kept[place] or not is_boilerplate(block)


def _keeps(layout: Layout, kept: list[bool], title: int | None) -> list[_Keep]:
    blocks, boxes = layout.blocks, layout.boxes
    sizes = running([block.size for block in blocks])
    chosen = running([block.size * is_kept for block, is_kept in zip(blocks, kept, strict=True)])
    written, written_and_kept = [0] * len(boxes), [0] * len(boxes)
    for block, is_kept in zip(blocks, kept, strict=True):
        if block.tag in _WRITTEN_TAGS:
            written[block.parent.number] += 1
            written_and_kept[block.parent.number] += is_kept
    home = None if title is None else _home(blocks[title])

    keeps = [_Keep.NOTHING] * len(boxes)
    # A manual that is nearly all content has no boilerplate but what is named so. Terse chapters only look like some.
    if chosen[-1] > _NEARLY_ALL * sizes[-1] and sum(block.tag == "pre" for block in blocks) >= _LISTINGS_IN_A_MANUAL:
        keeps[0] = _Keep.WRITING
    for box in boxes:
        inherited, number = keeps[box.parent.number], box.number
        is_chosen = 2 * (chosen[box.end] - chosen[box.start]) >= sizes[box.end] - sizes[box.start]
        if inherited is _Keep.NOTHING and not is_chosen and box is not home:
            continue
        name = _kind_of(box.names)
        if name is _Name.UNIT and _frames_the_page(box, chosen, title):
            name = _Name.PLAIN
        if name is _Name.UNIT or (box is home and number and chosen[-1] < _SMALL_PAGE):
            keeps[number] = _Keep.EVERYTHING
        elif inherited is not _Keep.NOTHING and name is _Name.PLAIN:
            keeps[number] = inherited
        elif (is_chosen and written_and_kept[number] > 1) or (box is home and 2 * written[number] > box.children):
            keeps[number] = _Keep.WRITING
    if chosen[-1] < _SMALL_PAGE and len(boxes) == 1:
        keeps[0] = _Keep.WRITING
    return keeps


def _keep_folded_text(layout: Layout, kept: list[bool]) -> None:
    """An accordion that follows the text is more of it, though the model takes short lines for a menu."""
    for place, block in enumerate(layout.blocks):
        if place and kept[place - 1] and not kept[place] and (2 * block.linked < block.size or b"?" in block.text):
            kept[place] = _is_folded(f"{block.names} {block.parent.names}")


@lru_cache(maxsize=4096)
def _is_folded(names: str) -> bool:
    return not _FOLDED_NAMES.isdisjoint(name_words(names)) and _BOILERPLATE_NAMES.isdisjoint(name_words(names))


def _frames_the_page(box: Box, chosen: list[int], title: int | None) -> bool:
    """Tables and lists also lay out whole pages, menus and all."""
    if title is not None and box.start <= title < box.end:
        return True
    return box.tag in ("table", "tbody", "tr") and chosen[box.end] - chosen[box.start] == chosen[-1]


def _trim_start(blocks: list[Block], kept: list[bool], title: int) -> None:
    """Links with no text between them and the title are a menu or a trail."""
    places = [place for place in range(title) if kept[place]]
    if all(blocks[place].linked > _MOSTLY * blocks[place].size for place in places):
        kept[:title] = [False] * title


def _trim_end(blocks: list[Block], kept: list[bool]) -> None:
    """On a page with little to say, the model takes a banner or a footer for more of it."""
    places = [place for place, is_kept in enumerate(kept) if is_kept]
    for place in reversed(places[1:]):
        block = blocks[place]
        box = block.parent
        is_widget = box.start > places[0] and box.end - box.start <= _MOST_WIDGET_BLOCKS
        if _is_a_table_of_data(block):
            return
        names = f"{block.names} {box.names}" if is_widget else block.names
        says_so = _has_boilerplate_text(block) or (is_widget and _has_boilerplate_text(blocks[box.start]))
        if not says_so and _FOOTER_NAMES.isdisjoint(name_words(names)):
            return
        kept[place] = False


def _home(title: Block) -> Box:
    """The box of the text that the title heads."""
    box = title.parent
    return box.parent if box.tag in ("header", "hgroup") and box.parent.number else box


def _is_logo(layout: Layout, kept: list[bool], title: int) -> bool:
    """Some sites give their own name the `h1`, as a link, far above the content."""
    block = layout.blocks[title]
    return block.linked == block.size and not any(kept[title : min(title + 4, _home(block).end)])


def _is_index(layout: Layout, kept: list[bool], title: int) -> bool:
    """A page that says nothing but its title and the menu right under it."""
    blocks = layout.blocks
    return kept.count(True) == 1 and title + 1 < blocks[title].parent.end and blocks[title + 1].tag == "nav"


def _is_writing(block: Block) -> bool:
    return block.tag in _WRITTEN_TAGS or 2 * block.linked < block.size


def is_boilerplate(block: Block) -> bool:
    if block.tag == "pre" or _is_a_table_of_data(block):
        return False
    return _kind_of(block.names) is _Name.BOILERPLATE or _has_boilerplate_text(block)


def _is_a_table_of_data(block: Block) -> bool:
    """Whatever its name, that is no menu or notice."""
    element = block.nodes[0]
    return not block.links and isinstance(element, Element) and element.select_one("th") is not None


def _has_boilerplate_text(block: Block) -> bool:
    if block.size > _LONGEST_BOILERPLATE or block.tag == "pre":
        return False
    is_pager = block.tag not in _NEVER_PAGERS and 2 * block.linked > block.size
    return bool(_BOILERPLATE_TEXT.match(block.text) or (is_pager and _PAGER_TEXT.match(block.text)))


@lru_cache(maxsize=4096)
def _kind_of(names: str) -> _Name:
    words = name_words(names)
    if b"tabpanel" in words or b"admonition" in words:
        return _Name.UNIT
    if not _BOILERPLATE_NAMES.isdisjoint(words):
        return _Name.BOILERPLATE
    return _Name.PLAIN if _UNIT_NAMES.isdisjoint(words) else _Name.UNIT
