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
from sitewell.media import document_format
from sitewell.page import Content


def read_document(source: RawPage, settings: Settings) -> Content:
    body = source.body if isinstance(source.body, bytes) else b""
    format_ = document_format(body)
    document = convert_pdf(body) if format_ == "pdf" else convert_office(body, format_)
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
