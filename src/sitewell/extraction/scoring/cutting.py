"""Cuts a page into blocks, in one walk with no recursion."""

from collections.abc import Iterator

from turbohtml import Element, Node, Text

from sitewell.extraction.scoring.layout import HEADINGS, Block, Box, Filler, Layout

_GROUPING = HEADINGS | {"div", "section", "article", "main", "header", "footer", "nav", "aside", "form", "table"}
_FLOWING = frozenset({"p", "ul", "ol", "dl", "pre", "blockquote", "figure", "details", "address", "fieldset", "hr"})
_ROWS = frozenset({"table", "tbody", "thead", "tfoot", "tr"})
_BLOCK_TAGS = _GROUPING | _FLOWING | _ROWS | {"li", "dt", "dd", "td", "th", "summary", "figcaption", "caption", "center"}
_NEVER_OPENED = HEADINGS | {"button", "svg", "math", "figure", "nav", "footer"}
_WHOLE_IF_PLAIN = frozenset({"ul", "ol", "dl", "blockquote", "details"})
_NAMED_AFTER_TEXT = HEADINGS | {"section", "dt", "a"}
_PAGE_PARTS = frozenset({"h1", "main", "article"})
_CELL_CHARACTERS = 400  # More than this on average, and a table lays out a page.
_PARAGRAPH = 100  # Bytes. Plain paragraphs of this size that follow each other are judged as one.
_LONGEST_CLASSES = 120
_DEEPEST = 100  # Below this, an element is one block, whatever it holds.
_MOST_BLOCKS = 20_000  # After this many, nothing more is opened.

_Found = list[Block | Box]


def layout_of(root: Element) -> Layout:
    cutter = _Cutter(root)
    cutter.cut(root)
    boxes = cutter.boxes[::-1]
    for number, box in enumerate(boxes):
        box.number = number
        box.depth = box.parent.depth + 1
    return Layout(cutter.blocks, boxes, cutter.fillers)


class _Cutter:
    def __init__(self, root: Element) -> None:
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []
        self.fillers: list[Filler] = []
        self._page_holders = _holders(root, _PAGE_PARTS, {root})
        self._group_holders = _holders(root, _GROUPING, self._page_holders)
        self._holders = _holders(root, _FLOWING, self._group_holders)

    def cut(self, root: Element) -> None:
        holders, blocks = self._holders, self.blocks
        stack: list[tuple[Element, str, Iterator[Node], _Found, int]] = [
            (root, f"tag{root.tag}", iter(root.children), [], 0)
        ]
        while stack:
            element, names, children, found, start = stack[-1]
            run: list[Node] = []
            for child in children:
                if type(child) is Text:
                    if run or not child.data.isspace():
                        run.append(child)
                elif type(child) is Element:
                    tag = child.tag
                    is_holder = child in holders
                    if not is_holder and tag not in _BLOCK_TAGS:
                        run.append(child)
                        continue
                    if run:
                        self._add_run(run, found)
                        run = []
                    if (is_holder or tag in _ROWS) and len(stack) < _DEEPEST and len(blocks) < _MOST_BLOCKS:
                        child_names = _names(child, tag)
                        if self._opens(child, tag, child_names):
                            stack.append((child, child_names, iter(child.children), [], len(blocks)))
                            break
                    self._add(child, tag, found)
            else:
                if run:
                    self._add_run(run, found)
                stack.pop()
                if not stack:
                    self._enclose(element, names, found, start)
                elif found:
                    stack[-1][3].append(self._close(element, names, found, start))

    def _opens(self, element: Element, tag: str, names: str) -> bool:
        if tag == "pre":
            return False
        if element in self._page_holders:  # An unclosed tag can swallow the page.
            return True
        if tag == "table":
            return _lays_out(element)
        if tag in _NEVER_OPENED or (tag in _WHOLE_IF_PLAIN and element not in self._group_holders):
            return False
        # Menus hold much of a page's markup, and taking them apart would tell nothing.
        may_be_menu = "menu" in names or "nav" in names or "footer" in names or tag == "header"
        return not (may_be_menu and _is_menu(element))

    def _add(self, element: Element, tag: str, found: _Found) -> None:
        text = element.text.strip()
        if not text:
            self._add_filler(element)
            return
        block = Block([element], tag, _names(element, tag), text)
        block.count_links(element)
        last = found[-1] if found else None
        if type(last) is Block and block.names == last.names and tag == "p" and min(block.size, last.size) > _PARAGRAPH:
            last.absorb(block)
        else:
            self.blocks.append(block)
            found.append(block)

    def _add_run(self, run: list[Node], found: _Found) -> None:
        elements = [node for node in run if type(node) is Element]
        text = "".join([node.text for node in run]).strip()
        if not text:
            for element in elements:
                self._add_filler(element)
            return
        block = Block(run, "", _names(elements[0], elements[0].tag) if elements else "", text)
        for element in elements:
            block.count_links(element)
        self.blocks.append(block)
        found.append(block)

    def _add_filler(self, element: Element) -> None:
        for _ in element.iter_elements("img", True):
            self.fillers.append(Filler(element, len(self.blocks)))
            return

    def _close(self, element: Element, names: str, found: _Found, start: int) -> Block | Box:
        if names.startswith("taga "):
            for block in self.blocks[start:]:
                block.linked = block.size
        if len(found) > 1:
            return self._enclose(element, names, found, start)
        found[0].names += " " + names
        return found[0]

    def _enclose(self, element: Element, names: str, found: _Found, start: int) -> Box:
        box = Box(element, names, start, len(self.blocks), len(found))
        for child in found:
            child.parent = box
        self.boxes.append(box)
        return box


def _holders(root: Element, tags: frozenset[str], known: set[Node]) -> set[Node]:
    """The elements that have one of these tags somewhere inside, added to those known."""
    found = known.copy()
    for element in root.iter_elements(tags):
        parent = element.parent
        while parent not in found and parent is not None:
            found.add(parent)
            parent = parent.parent
    return found


def _is_menu(element: Element) -> bool:
    links = element.select("a")
    if len(links) < 4 or element.select_one("pre") is not None:
        return False
    return sum([len(paragraph.text) for paragraph in element.select("p, td")]) < 20 * len(links)


def _lays_out(table: Element) -> bool:
    if table.select_one("th") is not None:
        return table.select_one("table") is not None and len(table.select("td")) < 100
    if table.select_one("table, h2, h3, form") is not None:
        return True
    return len(table.select("tr")) < 2 or len(table.text) > _CELL_CHARACTERS * len(table.select("td"))


def _names(element: Element, tag: str) -> str:
    attr = element.attr
    classes = (attr("class") or "")[:_LONGEST_CLASSES]
    # A section's id is made from its heading, and "Cookies" or "Search" may be what it is about.
    own_id = "" if tag in _NAMED_AFTER_TEXT or classes.startswith("sect") else attr("id") or ""
    names = f"tag{tag} {classes} {own_id} {attr('role') or attr('itemprop') or ''}"
    if attr("hidden") is not None or attr("aria-hidden") == "true" or "none" in (attr("style") or ""):
        return names + " ishidden"
    return names
