"""Chooses the parts of a page that are its content."""

from typing import NamedTuple

from turbohtml import Document, Element

from sitewell.extraction.generators.table import generated_content, outermost
from sitewell.extraction.html.appearance import make_plain
from sitewell.extraction.html.styles import inline_simple_rules
from sitewell.extraction.html.visibility import remove_unseen
from sitewell.extraction.selection import boilerplate, tabs
from sitewell.extraction.selection.template import Sample
from sitewell.extraction.settings import Settings


class Selection(NamedTuple):
    roots: list[Element]
    sample: Sample = ()  # Taken only when the settings ask for it.


def main_content(document: Document, settings: Settings) -> Selection:
    """The user's selectors win. Nothing is returned if none of the include selectors matches."""
    inline_simple_rules(document)
    if settings.include_selectors:
        roots = outermost(document.select(", ".join(settings.include_selectors)))
        for root in roots:
            tabs.label_panels(root)
            make_plain(root)
        return Selection(roots)
    if roots := generated_content(document):
        return _generated(roots, settings)
    # Imported here because a crawl of a known generator's pages never needs it.
    from sitewell.extraction.selection.scoring import keep_content

    body = document.select_one("body") or Element("body")
    return Selection([body], keep_content(document, body, settings))


def _generated(roots: list[Element], settings: Settings) -> Selection:
    for root in roots:
        tabs.label_panels(root)
        remove_unseen(root)
        make_plain(root)
        boilerplate.remove_navigation(root)
    template = settings.template
    if not settings.takes_sample and not (template and template.furniture):
        return Selection(roots)
    from sitewell.extraction.selection import furniture, layout

    # The content area is known, so its furniture can only be what the author repeats within it.
    fullest = max(roots, key=lambda root: len(root.text)) if len(roots) > 1 else roots[0]
    template = template if template and furniture.frames(fullest, template) else None
    if not settings.takes_sample and not template:
        return Selection(roots)
    cut = layout.layout_of(fullest, is_fine=True)
    sample = furniture.sample_of(cut) if settings.takes_sample else ()
    if template:
        kept = [True] * len(cut.blocks)
        furniture.drop_furniture(cut, kept, template)
        if not all(kept):
            layout.prune(cut, kept)
    cut.release()
    return Selection(roots, sample)
