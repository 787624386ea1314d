"""Labelled pages, cut into blocks exactly as extraction cuts them."""

import zlib
from typing import NamedTuple

import numpy as np
import wcxb
from labels import label_blocks
from turbohtml import Element

from sitewell.extraction.html.parsing import parse
from sitewell.extraction.selection.hints import Hints
from sitewell.extraction.selection.layout import Block, Layout
from sitewell.extraction.selection.scoring import cut_into_blocks
from sitewell.extraction.settings import RawPage


class Example(NamedTuple):
    domain: str
    fold: int
    layout: Layout
    hints: Hints
    labels: np.ndarray
    weights: np.ndarray

    def part(self, parts: int) -> int:
        """Splits the training sites again, independently of the folds."""
        return zlib.adler32(self.domain.partition(".")[0].encode()) % parts


def example_of(page: wcxb.Page) -> Example | None:
    """None if the expected text is not in the HTML, as when a script loads it."""
    document = parse(RawPage(page.html))
    layout, hints = cut_into_blocks(document, document.select_one("body") or Element("body"))
    texts = [_text(block) for block in layout.blocks]
    labels = np.array(label_blocks(texts, page.main_content))
    counts = np.array([len(wcxb.words(text)) for text in texts])
    expected = len(wcxb.words(page.main_content))
    if not texts or labels @ counts <= expected / 2:
        return None
    # A block matters as much as it can move its page's score, and a short one a little more.
    weights = (counts + 2) / (expected + counts + 50)
    return Example(page.domain, page.fold, layout, hints, labels, weights / max(weights.sum() / 3, 1))


def _text(block: Block) -> str:
    if block.tag in ("p", "pre", "") and not any(
        type(node) is Element and node.select_one("br") for node in block.nodes
    ):
        return block.text.decode()
    return " ".join(text for node in block.nodes for text in (node.strings if type(node) is Element else [node.text]))
