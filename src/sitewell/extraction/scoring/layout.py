"""A page as a row of blocks of text, and the boxes that group them.

`names` are an element's tag, classes, id and role. A wrapper around a single child lends the child its names.
"""

from typing import NamedTuple

from turbohtml import Element, Node

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})


class Box:
    """Covers the blocks from `start` up to `end`. The outermost box is its own parent."""

    __slots__ = ("children", "depth", "element", "end", "names", "number", "parent", "start")

    def __init__(self, element: Element, names: str, start: int, end: int, children: int) -> None:
        self.element = element
        self.names = names
        self.start = start
        self.end = end
        self.children = children
        self.parent = self
        self.number = self.depth = 0


class Block:
    """Text that stays or goes as one: a paragraph, a heading, a listing, a whole list or table."""

    __slots__ = ("linked", "names", "nodes", "parent", "size", "tag", "text")
    parent: Box

    def __init__(self, nodes: list[Node], tag: str, names: str, text: str) -> None:
        self.nodes = nodes
        self.tag = tag  # Empty for text that stands loose between blocks.
        self.names = names
        self.text = _squeezed(text)
        self.size = len(self.text)  # In bytes, which weigh Chinese and English about alike.
        self.linked = 0

    def count_links(self, element: Element) -> None:
        for link in element.iter_elements("a", True):
            self.linked += len(_squeezed(link.text)) + 1
            if self.linked >= self.size:
                self.linked = self.size
                return

    def absorb(self, following: "Block") -> None:
        """Only the opening of the text is read, so that is left as it is."""
        self.nodes += following.nodes
        self.size += following.size
        self.linked += following.linked


class Filler(NamedTuple):
    """An element with an image and no text, which stands before block `place`."""

    element: Element
    place: int


class Layout(NamedTuple):
    blocks: list[Block]
    boxes: list[Box]  # Parents come before their children.
    fillers: list[Filler]


def _squeezed(text: str) -> bytes:
    return b" ".join(text.encode().split()) if "\n" in text or "  " in text else text.encode()
