"""The steps from a whole page to its content."""

from turbohtml import Document, Element

from sitewell.extraction import tabs
from sitewell.extraction.scoring import model
from sitewell.extraction.scoring.choice import likely_content
from sitewell.extraction.scoring.clues import Clues, clues_of
from sitewell.extraction.scoring.cutting import layout_of
from sitewell.extraction.scoring.features import title_place
from sitewell.extraction.scoring.layout import Layout
from sitewell.extraction.scoring.mending import mend
from sitewell.extraction.scoring.pruning import prune
from sitewell.extraction.scoring.unseen import remove_unread

_SMALLEST_MAIN = 600  # Bytes. With less in it, `main` may mark only a page's banner.


def scored_content(document: Document) -> Element:
    """An element that holds the content, and from which all else has been taken."""
    layout, clues = cut_into_blocks(document)
    if layout.blocks:
        kept = likely_content(layout.blocks, model.shipped_model().chances(layout, clues))
        mend(layout, kept, title_place(layout.blocks, clues))
        prune(layout, kept)
    return layout.boxes[0].element


def cut_into_blocks(document: Document) -> tuple[Layout, Clues]:
    clues = clues_of(document)
    body = document.select_one("body") or Element("body")
    remove_unread(body)
    tabs.label_panels(body)
    title = body.select_one("h1")
    main = None if title is None else title.closest("main, [role=main]")
    if main is not None:
        layout = layout_of(main)
        if sum([block.size for block in layout.blocks]) >= _SMALLEST_MAIN:
            return layout, clues
    return layout_of(body), clues
