"""Reads documents. Each format's module is imported when it is first needed."""

from dataclasses import replace

from sitewell.errors import PageError
from sitewell.extraction.allowance import report_progress
from sitewell.extraction.documents.converted import Converted, Properties, own_title, refuse_if_too_long
from sitewell.extraction.documents.page_marks import with_page_starts
from sitewell.extraction.html.links import Resolver, web_links
from sitewell.extraction.html.metadata import as_date, tidy
from sitewell.extraction.settings import RawPage, Settings
from sitewell.extraction.webpages import read_fragment
from sitewell.media import DocumentFormat, Kind, document_format
from sitewell.page import Content


def read_document(source: RawPage, settings: Settings) -> Content:
    content, properties = _read(source, settings)
    if not content.markdown:
        raise PageError("the document holds no text")
    return replace(
        content,
        title=own_title(properties.title, content.title),
        description=tidy(properties.description) or content.description,
        language=tidy(properties.language) or content.language,
        author=tidy(properties.author) or content.author,
        published=as_date(properties.published) or content.published,
        modified=as_date(properties.modified) or content.modified,
    )


def _read(source: RawPage, settings: Settings) -> tuple[Content, Properties]:
    body = source.body if isinstance(source.body, bytes) else b""
    format_ = None if source.kind is Kind.CSV else document_format(body)
    if format_ in (None, "xlsx", "xls", "ods"):
        from sitewell.extraction.documents.sheets import read_workbook

        return read_workbook(source, format_, settings)
    if format_ == "mhtml":
        from sitewell.extraction.documents.mhtml import read_mhtml

        return read_mhtml(body, source.url, settings), Properties()

    assert format_ is not None
    document = _converted(body, format_)
    refuse_if_too_long(len(document.html))
    report_progress(before_slow_step=True)
    content = replace(read_fragment(document.html, source.url, settings), unread_pages=document.unread_pages)
    if document.links:
        content = replace(content, links=web_links([*content.links, *document.links], Resolver(source.url)))
    if format_ == "epub":  # A book's ids lead nowhere in its URL.
        content = replace(content, outline=tuple(heading._replace(anchor=None) for heading in content.outline))
    return with_page_starts(content) if format_ == "pdf" else content, document.properties


def _converted(body: bytes, format_: DocumentFormat) -> Converted:
    """The formats that become plain HTML, and then go the way of any page."""
    match format_:
        case "pdf":
            from sitewell.extraction.documents.pdf import convert_pdf

            return convert_pdf(body)
        case "docx":
            from sitewell.extraction.documents.word.docx import convert_docx

            return convert_docx(body)
        case "rtf":
            from sitewell.extraction.documents.word.rtf import convert_rtf

            return convert_rtf(body)
        case "odt" | "odp":
            from sitewell.extraction.documents.opendocument.text import convert_opendocument

            return convert_opendocument(body, format_)
        case "epub":
            from sitewell.extraction.documents.epub import convert_epub

            return convert_epub(body)
        case "pptx" | "ppt" | "doc":
            from sitewell.extraction.documents.office import convert_office

            return convert_office(body, format_)
    raise AssertionError(format_)
