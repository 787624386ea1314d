"""A page as a row of blocks of text, and the boxes that group them."""

from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element, Node, Text

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_GROUPING = frozenset(
    {"div", "section", "article", "main", "header", "footer", "nav", "aside", "form", "table", "center"} | HEADINGS
)
_FLOWING = frozenset(
    {"p", "ul", "ol", "dl", "pre", "blockquote", "figure", "details", "address", "fieldset", "hgroup", "hr"}
)
_PARTS = frozenset({"li", "dt", "dd", "tbody", "thead", "tfoot", "tr", "td", "th", "summary", "figcaption", "caption"})
_BLOCK_TAGS = _GROUPING | _FLOWING | _PARTS
_NEVER_OPENED = HEADINGS | {"pre", "button", "svg", "math", "figure", "nav", "footer"}
_WHOLE_IF_PLAIN = frozenset({"ul", "ol", "dl", "blockquote", "details"})
_NAMED_AFTER_TEXT = HEADINGS | {"section", "dt", "a"}
_ROWS = frozenset({"tbody", "thead", "tfoot", "tr"})
_PAGE_PARTS = ("h1", "main", "article")
_CELL_CHARACTERS = 400  # More than this on average, and a table lays out a page.
_DEEPEST = 100  # Below this, an element is one block, whatever it holds.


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

    __slots__ = ("images", "linked", "links", "names", "nodes", "parent", "size", "tag", "text", "words")
    parent: Box

    def __init__(self, nodes: list[Node], tag: str, names: str, words: list[str]) -> None:
        self.nodes = nodes
        self.tag = tag  # Empty for text that stands loose between blocks.
        self.names = names
        self.words = len(words)
        self.text = " ".join(words).encode()
        self.size = len(self.text)  # In bytes, which weigh Chinese and English about alike.
        self.linked = self.links = self.images = 0


class Filler(NamedTuple):
    """An element with no text, such as an image, that stands before block `place`."""

    element: Element
    place: int


class Layout(NamedTuple):
    blocks: list[Block]
    boxes: list[Box]  # Parents come before their children; the first is the whole page.
    fillers: list[Filler]


def layout_of(body: Element) -> Layout:
    cutter = _Cutter(body)
    cutter.cut(body)
    boxes = cutter.boxes[::-1]
    for number, box in enumerate(boxes):
        box.number = number
        box.depth = box.parent.depth + 1
    return Layout(cutter.blocks, boxes, cutter.fillers)


class _Cutter:
    def __init__(self, body: Element) -> None:
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []
        self.fillers: list[Filler] = []
        self._images = 0
        self._grouped = _ancestors(body, _GROUPING, set())
        self._holders = _ancestors(body, _FLOWING, self._grouped)
        self._page_holders = _ancestors(body, frozenset(_PAGE_PARTS), set())

    def cut(self, body: Element) -> None:
        stack: list[tuple[Element, Iterator[Node], list[Block | Box], int]] = [(body, iter(body.children), [], 0)]
        holders = self._holders
        while stack:
            element, children, found, start = stack[-1]
            run: list[Node] = []
            for child in children:
                if type(child) is Element:
                    tag = child.tag
                    is_holder = child in holders
                    if not is_holder and tag not in _BLOCK_TAGS:
                        run.append(child)
                        continue
                    if run:
                        self._add_run(run, found)
                        run = []
                    may_open = is_holder or tag in _ROWS or tag == "table"
                    if may_open and len(stack) < _DEEPEST and (tag == "div" or self._opens(child, tag)):
                        stack.append((child, iter(child.children), [], len(self.blocks)))
                        break
                    self._add([child], child, tag, child.text, found)
                elif type(child) is Text and (run or not child.data.isspace()):
                    run.append(child)
            else:
                if run:
                    self._add_run(run, found)
                stack.pop()
                if found or not stack:
                    closed = self._close(element, found, start, is_page=not stack)
                    if stack:
                        stack[-1][2].append(closed)

    def _opens(self, element: Element, tag: str) -> bool:
        if element in self._page_holders:  # An unclosed tag can swallow the page.
            return tag != "pre"
        if tag == "table":
            return _lays_out(element)
        return tag not in _NEVER_OPENED and (tag not in _WHOLE_IF_PLAIN or element in self._grouped)

    def _add_run(self, run: list[Node], found: list[Block | Box]) -> None:
        first = next((node for node in run if type(node) is Element), None)
        text = "".join([node.text for node in run])
        if text and not text.isspace():
            self._add(run, first, "", text, found)
        else:
            for node in run:
                if type(node) is Element:
                    self._add_filler(node)

    def _add(self, nodes: list[Node], named: Element | None, tag: str, text: str, found: list[Block | Box]) -> None:
        words = text.split()
        if not words:
            if named is not None:
                self._add_filler(named)
            return
        block = Block(nodes, tag, "" if named is None else _names(named), words)
        for node in nodes:
            if type(node) is Element:
                for link in node.iter_elements("a", True):
                    block.links += 1
                    if block.linked < block.size:
                        block.linked += len(" ".join(link.text.split()).encode())
        block.linked = min(block.linked, block.size)
        block.images, self._images = self._images, 0
        self.blocks.append(block)
        found.append(block)

    def _add_filler(self, element: Element) -> None:
        if next(element.iter_elements("img", True), None) is not None:
            self._images += 1
            self.fillers.append(Filler(element, len(self.blocks)))

    def _close(self, element: Element, found: list[Block | Box], start: int, *, is_page: bool) -> Block | Box:
        tag = element.tag
        if tag == "a":
            for block in self.blocks[start:]:
                block.linked, block.links = block.size, 1
        names = "" if is_page else _names(element)
        if len(found) == 1 and not is_page:
            found[0].names += " " + names
            return found[0]
        box = Box(element, tag, names, start, len(self.blocks), len(found))
        for child in found:
            child.parent = box
        self.boxes.append(box)
        return box


def _ancestors(body: Element, tags: frozenset[str], known: set[Node]) -> set[Node]:
    found = known | {body}
    for element in body.iter_elements(tags):
        parent = element.parent
        while parent not in found and parent is not None:
            found.add(parent)
            parent = parent.parent
    return found


def _lays_out(table: Element) -> bool:
    if table.select_one("th") is not None:
        return table.select_one("table table, form") is not None
    if table.select_one("table, h2, h3, form") is not None:
        return True
    return len(table.select("tr")) < 2 or len(table.text) > _CELL_CHARACTERS * len(table.select("td"))


def _names(element: Element) -> str:
    attr = element.attr
    tag, classes = element.tag, attr("class") or ""
    # A section's id is made from its heading, and "Cookies" or "Search" may be what it is about.
    own_id = "" if tag in _NAMED_AFTER_TEXT or classes.startswith("sect") else attr("id") or ""
    names = f"tag{tag} {classes} {own_id} {attr('role') or ''} {attr('itemprop') or ''}"
    if attr("hidden") is not None or attr("aria-hidden") == "true" or ":none" in (attr("style") or "").replace(" ", ""):
        return names + " ishidden"
    return names
