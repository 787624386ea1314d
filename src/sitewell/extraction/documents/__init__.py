"""Reads PDF and Office files: each becomes plain HTML, and then goes the way of any page."""

from dataclasses import replace

from sitewell.errors import PageError
from sitewell.extraction.documents.converted import own_title
from sitewell.extraction.documents.office import convert_office
from sitewell.extraction.documents.pdf import convert_pdf
from sitewell.extraction.html.links import Resolver, web_links
from sitewell.extraction.html.metadata import as_date, tidy
from sitewell.extraction.settings import RawPage, Settings
from sitewell.extraction.webpages import read_fragment
from sitewell.media import OLE_START, PDF_START, SNIFF_BYTES, ZIP_START
from sitewell.page import Content


def read_document(source: RawPage, settings: Settings) -> Content:
    body = source.body if isinstance(source.body, bytes) else b""
    if not body:
        raise PageError("the document is empty")
    if body.startswith((ZIP_START, OLE_START)):
        document = convert_office(body)
    elif PDF_START in body[:SNIFF_BYTES]:
        document = convert_pdf(body)
    else:
        raise PageError("the document is broken: it does not begin as a PDF or Office file does")
    content = read_fragment(document.html, source.url, settings)
    if not content.markdown:
        raise PageError("the document holds no text")
    return replace(
        content,
        title=own_title(document.title, content.title),
        links=web_links([*content.links, *document.links], Resolver(source.url)),
        description=tidy(document.description),
        language=tidy(document.language),
        author=tidy(document.author),
        published=as_date(document.published),
        modified=as_date(document.modified),
    )
