"""Chooses the parts of a page that are its content."""

from turbohtml import Document, Element

from sitewell.extraction.generators.table import generated_content, outermost
from sitewell.extraction.selection import boilerplate, tabs
from sitewell.extraction.settings import Settings


def main_content(document: Document, settings: Settings) -> list[Element]:
    """The user's selectors win. Nothing is returned if none of the include selectors matches."""
    if settings.include_selectors:
        return _labelled(outermost(document.select(", ".join(settings.include_selectors))))
    roots = _labelled(generated_content(document)) or _scored_content(document)
    for root in roots:
        boilerplate.remove_hidden(root)
        boilerplate.remove_navigation(root)
    return roots


def _labelled(roots: list[Element]) -> list[Element]:
    for root in roots:
        tabs.label_panels(root)
    return roots


def _scored_content(document: Document) -> list[Element]:
    # Imported here because a crawl of a known generator's pages never needs it.
    from sitewell.extraction.selection.scoring import keep_content

    body = document.select_one("body") or Element("body")
    keep_content(document, body)
    boilerplate.remove_pagers(body)
    return [body]
