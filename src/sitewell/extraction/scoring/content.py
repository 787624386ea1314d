"""The steps from a whole page to its content."""

from turbohtml import Document, Element

from sitewell.extraction import tabs
from sitewell.extraction.scoring import model
from sitewell.extraction.scoring.choice import likely_content
from sitewell.extraction.scoring.clues import Clues, clues_of
from sitewell.extraction.scoring.features import title_place
from sitewell.extraction.scoring.layout import Layout, layout_of
from sitewell.extraction.scoring.mending import mend
from sitewell.extraction.scoring.pruning import prune
from sitewell.extraction.scoring.repeats import drop_repeats
from sitewell.extraction.scoring.unseen import remove_unread

_MOST_BLOCKS = 50_000


def keep_content(document: Document, body: Element) -> None:
    """Leaves in `body` only what is content."""
    layout, clues = cut_into_blocks(document, body)
    if 0 < len(layout.blocks) <= _MOST_BLOCKS:
        kept = likely_content(layout.blocks, model.shipped_model().chances(layout, clues))
        mend(layout, kept, title_place(layout.blocks, clues))
        drop_repeats(layout.blocks, kept)
        prune(layout, kept)
    del layout.boxes[0].parent  # It is its own, and that cycle would keep the whole tree in memory.


def cut_into_blocks(document: Document, body: Element) -> tuple[Layout, Clues]:
    clues = clues_of(document)
    remove_unread(body)
    tabs.label_panels(body)
    return layout_of(body), clues
