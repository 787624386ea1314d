"""A page as a row of blocks of text, and the boxes that group them."""

from itertools import accumulate
from typing import NamedTuple

from turbohtml import Element, Node, Text

from sitewell.extraction.selection.vocabulary import name_words

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_GROUPING = HEADINGS.union("div section article main header footer nav aside form table center".split())  # noqa: SIM905
_FLOWING = frozenset({"p", "ul", "ol", "dl", "pre", "blockquote", "figure", "details", "address", "fieldset", "hgroup"})
_PARTS = frozenset({"li", "dt", "dd", "tbody", "thead", "tfoot", "tr", "td", "th", "summary", "figcaption", "caption"})
_BLOCK_TAGS = _GROUPING | _FLOWING | _PARTS | {"hr", "dialog"}
_NEVER_OPENED = HEADINGS | {"p", "pre", "button", "svg", "math", "figure", "nav", "footer"}
_WHOLE_IF_PLAIN = frozenset({"ul", "ol", "dl", "blockquote", "details"})
_NAMED_AFTER_TEXT = HEADINGS | {"section", "dt", "a"}
_ROWS = frozenset({"tbody", "thead", "tfoot", "tr"})
_ANY_GROUP = ",".join(sorted(_GROUPING))
_ANY_BLOCK = ",".join(sorted(_GROUPING | _FLOWING))
_ANY_WRITING = ",".join(sorted(HEADINGS | _FLOWING | {"table", "nav"}))
_HIDDEN = '[hidden], [aria-hidden=true], [style*=":none"], [style*=": none"]'
_RARELY_NAMED = f"[role], [itemprop], {_HIDDEN}"
_SELDOM_CONTENT = frozenset(
    b"menu submenu megamenu nav navbar navigation footer modal dialog popup drawer dropdown filter filters facet facets"
    b" tagform tagaside cookie cookies consent".split()
)
_SHOWN_WITHOUT_TEXT = ("img", "svg", "i", "span", "iframe", "embed", "video", "audio", "lite-youtube")
_CELL_CHARACTERS = 400  # More than this on average, and a table lays out a page.
_LONGEST_NAMES = 300
_DEEPEST = 100  # Below this, an element is one block, whatever it holds.
# Time goes by the number of blocks, so a box with no more than this is not cut further, unless the page is small.
_FEW_WORDS = 30
_SMALL_PAGE_WORDS = 400


class Box:
    """Covers blocks `start` to `end`. Wrappers around a single child are merged into it, and lend it their names."""

    __slots__ = ("children", "depth", "element", "end", "names", "number", "parent", "start", "tag")

    def __init__(self, element: Element, tag: str, names: str, start: int, end: int, children: int) -> None:
        self.element = element
        self.tag = tag
        self.names = names
        self.start = start
        self.end = end
        self.children = children
        self.parent = self
        self.number = self.depth = 0


class Block:
    """Text that stays or goes as one: a paragraph, a heading, a listing, a whole list or table."""

    __slots__ = ("linked", "links", "names", "nodes", "parent", "size", "tag", "text", "words")
    parent: Box

    def __init__(self, nodes: list[Node], tag: str, names: str, words: list[bytes]) -> None:
        self.nodes = nodes
        self.tag = tag  # Empty for text that stands loose between blocks.
        self.names = names
        self.words = len(words)
        self.text = b" ".join(words)
        self.size = len(self.text)  # In bytes, which weigh Chinese and English about alike.
        self.linked = self.links = 0


class Filler(NamedTuple):
    """An element with no text, such as an image, that stands before block `place`."""

    element: Element
    place: int


class Layout(NamedTuple):
    blocks: list[Block]
    boxes: list[Box]  # Parents come before their children; the first is the whole page.
    fillers: list[Filler]

    def release(self) -> None:
        del self.boxes[0].parent  # It is its own, and that cycle would keep the whole tree in memory.


def layout_of(body: Element, *, is_fine: bool = False) -> Layout:
    """A fine layout also cuts up small boxes and menus, which the model takes whole."""
    cutter = _Cutter(body, is_fine)
    cutter.open(body, body.tag, "", 0)
    boxes = cutter.boxes[::-1]
    for number, box in enumerate(boxes):
        box.number = number
        box.depth = box.parent.depth + 1
    return Layout(cutter.blocks, boxes, cutter.fillers)


def prune(layout: Layout, kept: list[bool]) -> None:
    """Takes the blocks that were not chosen out of the page."""
    if not any(kept):
        layout.boxes[0].element.clear()
        return
    counts = list(accumulate(kept, initial=0))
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
    # An image or an icon stays if the text on either side of it does, unless its box has gone.
    for element, place in layout.fillers:
        if not any(kept[max(place - 1, 0) : place + 1]):
            element.extract()


class _Cutter:
    def __init__(self, body: Element, is_fine: bool) -> None:
        self._is_fine = is_fine
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []
        self.fillers: list[Filler] = []
        self._page_holders = _page_holders(body)
        text = body.text
        self._page_length = len(text)
        self._few_words = _FEW_WORDS if len(text.split(None, _SMALL_PAGE_WORDS)) > _SMALL_PAGE_WORDS else 0

    def open(self, element: Element, tag: str, names: str, depth: int) -> Block | Box | None:
        start = len(self.blocks)
        found: list[Block | Box] = []
        run: list[Node] = []
        for child in element:
            if type(child) is Element:
                child_tag = child.tag
                if child_tag not in _BLOCK_TAGS and child.select_one(_ANY_BLOCK) is None:
                    run.append(child)
                    continue
                if run:
                    self._add_run(run, found)
                    run = []
                if part := self._cut(child, child_tag, depth + 1):
                    found.append(part)
            elif type(child) is Text and (run or not child.data.isspace()):
                run.append(child)
        if run:
            self._add_run(run, found)

        if tag == "a":
            for block in self.blocks[start:]:
                block.linked, block.links = block.size, 1
        if depth and len(found) < 2:
            for part in found:
                part.names += " " + names
            return found[0] if found else None
        box = Box(element, tag, names, start, len(self.blocks), len(found))
        for part in found:
            part.parent = box
        self.boxes.append(box)
        return box

    def _cut(self, element: Element, tag: str, depth: int) -> Block | Box | None:
        if element in self._page_holders and tag != "pre" and depth < _DEEPEST:  # An unclosed tag can swallow the page.
            return self.open(element, tag, _names(element, tag), depth)
        shown = element.text
        if not shown or shown.isspace():
            self._add_filler(element)
            return None
        text = shown.encode()
        names = _names(element, tag)
        is_whole = tag in _NEVER_OPENED and not (self._is_fine and tag == "footer")
        if is_whole or depth >= _DEEPEST or _is_one_piece(element, tag):
            return self._add([element], tag, names, text.split())
        if self._is_fine:
            return self.open(element, tag, names, depth)
        words = text.split(None, self._few_words)
        if len(words) <= self._few_words and len(b"".join(words)) <= 10 * self._few_words:
            return self._add_small_box(element, tag, names, words)
        if 4 * len(shown) < self._page_length and not _SELDOM_CONTENT.isdisjoint(name_words(names)):
            return self._add([element], tag, names, text.split())
        return self.open(element, tag, names, depth)

    def _add_small_box(self, element: Element, tag: str, names: str, words: list[bytes]) -> Block:
        """It counts as the heading, paragraph or listing that fills most of it."""
        inner = element.select_one(_ANY_WRITING)
        if inner is not None and tag not in _WHOLE_IF_PLAIN and 2 * len(inner.text.split()) >= len(words):
            tag = inner.tag
            names = f"{_names(inner, tag)} {names}"
        return self._add([element], tag, names, words)

    def _add_run(self, run: list[Node], found: list[Block | Box]) -> None:
        elements = [node for node in run if type(node) is Element]
        text = "".join([node.text for node in run])
        if text and not text.isspace():
            names = _names(elements[0], elements[0].tag) if elements else ""
            found.append(self._add(run, "", names, text.encode().split()))
        else:
            for element in elements:
                self._add_filler(element)

    def _add(self, nodes: list[Node], tag: str, names: str, words: list[bytes]) -> Block:
        block = Block(nodes, tag, names, words)
        linked = [link.text for node in nodes if type(node) is Element for link in node.iter_elements("a", True)]
        if linked:
            block.links = len(linked)
            block.linked = min(len(b" ".join(" ".join(linked).encode().split())), block.size)
        self.blocks.append(block)
        return block

    def _add_filler(self, element: Element) -> None:
        if next(element.iter_elements(_SHOWN_WITHOUT_TEXT, True), None) is not None:
            self.fillers.append(Filler(element, len(self.blocks)))


def _page_holders(body: Element) -> set[Node]:
    found: set[Node] = {body}
    for element in body.iter_elements(("h1", "main", "article")):
        parent = element.parent
        while parent not in found and parent is not None:
            found.add(parent)
            parent = parent.parent
    return found


def _is_one_piece(element: Element, tag: str) -> bool:
    if tag == "table":
        return not _lays_out(element)
    return tag not in _ROWS and element.select_one(_ANY_GROUP if tag in _WHOLE_IF_PLAIN else _ANY_BLOCK) is None


def _lays_out(table: Element) -> bool:
    if table.select_one("th") is not None:
        return table.select_one("table table, form") is not None
    if table.select_one("table, h2, h3, form") is not None:
        return True
    return len(table.select("tr")) < 2 or len(table.text) > _CELL_CHARACTERS * len(table.select("td"))


def _names(element: Element, tag: str) -> str:
    attr = element.attr
    classes = attr("class") or ""
    # A section's id is made from its heading, and "Cookies" or "Search" may be what it is about.
    own_id = "" if tag in _NAMED_AFTER_TEXT or classes.startswith("sect") else attr("id") or ""
    names = f"tag{tag} {classes} {own_id}"
    if element.matches(_RARELY_NAMED):
        names += f" {attr('role') or ''} {attr('itemprop') or ''} {'ishidden' if element.matches(_HIDDEN) else ''}"
    if tag == "dialog":
        names += " dialog"
    return names[:_LONGEST_NAMES]
