"""Reads an HTML page."""

from turbohtml import Document, Element

from sitewell import limits, urls
from sitewell.extraction.html.details import content_html, page_details
from sitewell.extraction.html.links import Resolver, anchor_addresses, page_links
from sitewell.extraction.html.metadata import read_metadata, with_page_title
from sitewell.extraction.html.normalizing import (
    apply_aria_roles,
    place_streamed_parts,
    point_red_links_at_articles,
    reveal_addresses,
)
from sitewell.extraction.html.parsing import link_encoding, parse
from sitewell.extraction.html.signals import read_signals
from sitewell.extraction.markdown import maths
from sitewell.extraction.markdown.writer import Writer
from sitewell.extraction.openapi import viewers
from sitewell.extraction.selection.main_content import Selection, main_content
from sitewell.extraction.settings import RawPage, Reading, Settings
from sitewell.page import Content


def read_webpage(source: RawPage, settings: Settings) -> Reading:
    document = parse(source)
    place_streamed_parts(document)
    reveal_addresses(document)
    resolver = Resolver.of(document, source.url, link_encoding(source, document))
    # Choosing the content prunes the tree, so whatever needs the whole page comes first.
    addresses = anchor_addresses(document)
    links = page_links(document, addresses, resolver)
    metadata = read_metadata(document, resolver)
    signals = read_signals(
        document, addresses, resolver, source.url, metadata["canonical"], is_signed_in=source.is_signed_in
    )
    kept = page_details(document, resolver) if settings.keeps_details else {}
    point_red_links_at_articles(document, source.url or "")
    redirect = _meta_refresh(document, resolver, source.url)
    raw_tex = maths.raw_tex_pattern(document)
    descriptions, inline = ((), None) if settings.include_selectors else viewers.descriptions_in(document, resolver)
    is_missed = _exclude(document, settings)
    roots, sample = Selection([]) if is_missed else main_content(document, settings)
    if settings.keeps_content_html:
        kept["content_html"] = content_html(roots, resolver)
    for root in roots:
        apply_aria_roles(root)
        if raw_tex:
            maths.mark_raw_tex(root, raw_tex)

    writer = _written(roots, resolver, settings)
    content = Content(
        markdown=writer.markdown(),
        text=writer.text(),
        links=links,
        images=tuple(writer.images),
        outline=tuple(writer.outline),
        terms=tuple(writer.terms),
        **with_page_title(metadata, writer.outline),
    )
    if inline:
        from sitewell.extraction.openapi.reference import read_description

        reference = read_description(RawPage(inline, url=source.url), settings)
        if len(reference.text) > len(content.text):  # Or the page was written out from it beforehand.
            content, sample = viewers.joined(content, [reference]), ()
    problem = f"no include selector matches: {', '.join(settings.include_selectors)}" if is_missed else None
    return Reading(content, redirect, problem, signals=signals, sample=sample, descriptions=descriptions, kept=kept)


def read_fragment(html: str, url: str | None, settings: Settings) -> Content:
    """HTML that is all content."""
    document, resolver = parse(RawPage(html)), Resolver(url)
    links = page_links(document, anchor_addresses(document), resolver)
    writer = _written(document.select("body"), resolver, settings)
    return Content(
        title=writer.outline[0].text if writer.outline else "",
        markdown=writer.markdown(),
        text=writer.text(),
        links=links,
        images=tuple(writer.images),
        outline=tuple(writer.outline),
        terms=tuple(writer.terms),
    )


def _written(roots: list[Element], resolver: Resolver, settings: Settings) -> Writer:
    writer = Writer(resolver, settings)
    for root in roots:
        writer.write(root)
        writer.end_paragraph()
    return writer


def _exclude(document: Document, settings: Settings) -> bool:
    """Removes what the user excluded, and says whether that leaves nothing that they included."""
    if settings.exclude_selectors:
        document.remove(", ".join(settings.exclude_selectors))
    return bool(settings.include_selectors) and document.select_one(", ".join(settings.include_selectors)) is None


def _meta_refresh(document: Document, resolver: Resolver, url: str | None) -> str | None:
    if document.select_one("meta[http-equiv*=refresh i]") is None:  # Unlike the search below, this uses an index.
        return None
    delay, href = document.meta_refresh("") or (0, "")
    target = resolver.absolute(href) if href and delay <= limits.REFRESH_DELAY_SECONDS else None
    if target is None or not urls.is_web(target):
        return None
    return None if url and urls.page_address(target) == url else urls.page_address(target)
