"""PDF files. PDFium gives each page's words and rules, and the layout is worked out from where they stand."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2

from sitewell.errors import PageError
from sitewell.extraction.allowance import report_progress
from sitewell.extraction.documents.converted import Converted, Properties
from sitewell.extraction.documents.pdf import ocr
from sitewell.extraction.documents.pdf.blocks import Bookmark, as_html
from sitewell.extraction.documents.pdf.pages import Page, read_page
from sitewell.extraction.documents.pdf.regions import parts_in_order
from sitewell.extraction.documents.pdf.running import remove_running_text

_MOST_PAGES = 10_000
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d).*", re.S)
_FORMS = (pypdfium2.raw.FORMTYPE_ACRO_FORM, pypdfium2.raw.FORMTYPE_XFA_FOREGROUND)
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)


def convert_pdf(body: bytes) -> Converted:
    try:
        file = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise PageError("the PDF is encrypted: it needs a password") from None
        raise PageError("the PDF is broken: it is damaged or cut short") from None
    with closing(file):
        if len(file) > _MOST_PAGES:
            raise PageError(f"the PDF is too large: it has more than {_MOST_PAGES:,} pages")
        pages = list(_pages(file))
        bookmarks, properties = list(_bookmarks(file)), _properties(file)
    if not any(page.lines or page.tables or page.asides for page in pages):
        reason = next((page.unread for page in pages if page.unread), None)
        raise PageError(f"the PDF has no text to read: {reason or 'it is blank or broken'}")

    remove_running_text(pages)
    unread = tuple(number for number, page in enumerate(pages, 1) if page.unread)
    warnings = list(map(_warning, pages))
    links = tuple(link for page in pages for link in page.links)
    parts = []
    while pages:  # Each page's words are freed as it is laid out.
        parts.append(parts_in_order(pages.pop(0)))
        report_progress()
    return Converted(as_html(parts, bookmarks, warnings), properties, links, unread)


def _warning(page: Page) -> str | None:
    if page.unread:
        return f"not read: {page.unread}"
    return "scanned and read by OCR, which makes mistakes" if page.is_recognised else None


def _pages(file: pypdfium2.PdfDocument) -> Iterator[Page]:
    if file.get_formtype() in _FORMS:
        file.init_forms()
    reader = ocr.Reader()
    for index in range(len(file)):
        try:
            with closing(file[index]) as page:
                yield read_page(page, reader)
        except pypdfium2.PdfiumError:
            yield Page(unread="the page is damaged")
        report_progress()


def _bookmarks(file: pypdfium2.PdfDocument) -> Iterator[Bookmark]:
    for entry in file.get_toc(max_depth=6):
        destination = entry.get_dest()
        try:
            yield Bookmark(destination.get_index() if destination else None, entry.get_title(), entry.level + 1)
        except UnicodeError:
            continue


def _properties(file: pypdfium2.PdfDocument) -> Properties:
    try:
        about = file.get_metadata_dict()
    except UnicodeError:  # The text is worth having without them.
        return Properties()
    return Properties(
        title=about["Title"],
        description=about["Subject"],
        author=about["Author"],
        published=_DATE.sub(r"\1-\2-\3", about["CreationDate"]),
        modified=_DATE.sub(r"\1-\2-\3", about["ModDate"]),
    )
