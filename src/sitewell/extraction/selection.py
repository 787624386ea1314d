"""Chooses the parts of a page that are its content."""

from turbohtml import Document, Element

from sitewell.extraction import furniture, tabs
from sitewell.extraction.generators import generated_content, outermost
from sitewell.extraction.settings import Settings


def main_content(document: Document, settings: Settings) -> list[Element]:
    """The user's selectors win. Nothing is returned if none of the include selectors matches."""
    if settings.include_selectors:
        roots = outermost(document.select(", ".join(settings.include_selectors)))
        for root in roots:
            tabs.label_panels(root)
        return roots
    roots = generated_content(document) or _marked_content(document)
    for root in roots:
        tabs.label_panels(root)
        furniture.remove_hidden(root)
        furniture.remove_navigation(root)
    return roots


def _marked_content(document: Document) -> list[Element]:
    for selector in ("main, [role=main]", "article"):
        if roots := [root for root in outermost(document.select(selector)) if root.text.strip()]:
            return roots
    document.remove("header:not(:has(h1)), footer, aside")
    return document.select("body")
