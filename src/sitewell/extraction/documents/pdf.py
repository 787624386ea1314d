"""PDF files, through pdf-oxide.

Its own Markdown and HTML drop punctuation and move words, so only its positioned text and rules are used.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from pdf_oxide import PdfDocument

from sitewell.errors import PageError
from sitewell.extraction.documents.converted import Converted, is_fixed_width
from sitewell.extraction.documents.pdf_layout import as_html
from sitewell.extraction.documents.pdf_lines import Span
from sitewell.extraction.documents.pdf_tables import Box, Part, parts_of_page

_MOST_BULLETS = 200
_DATE = re.compile(r"D:(\d{4})(\d\d)(\d\d).*", re.S)

# It logs every quirk that it reads past, and Python would print those on the user's terminal.
logging.getLogger("pdf_oxide").addHandler(logging.NullHandler())


def convert_pdf(body: bytes) -> Converted:
    try:
        file = PdfDocument.from_bytes(body)
        is_encrypted = file.permissions() is not None
        if is_encrypted and not file.authenticate(""):
            raise PageError("the PDF is encrypted: it needs a password")
        numbers = range(len(file))
        pages = [_parts(file, number) for number in numbers]
        if not any(pages):
            if any(file.page_images(number) for number in numbers):
                raise PageError("the PDF is scanned: its pages are pictures, with no text to read")
            raise PageError("the PDF is broken or blank: it has no text to read")
        links = tuple(uri for n in numbers for note in file.get_annotations(n) if (uri := note.get("action_uri")))
        bookmarks = list(_bookmarks(file.get_outline() or [], 1))
        xmp = file.xmp_metadata() or {}
    except (OSError, RuntimeError, ValueError) as error:
        raise PageError(f"the PDF is broken: {error}") from None

    information = _information(body)
    return Converted(
        html=as_html(pages, bookmarks),
        title=xmp.get("dc_title") or information.get("Title"),
        description=xmp.get("dc_description") or information.get("Subject"),
        language=xmp.get("dc_language"),
        author=", ".join(xmp.get("dc_creator") or ()) or information.get("Author"),
        published=xmp.get("xmp_create_date") or _iso_day(information.get("CreationDate", "")),
        modified=xmp.get("xmp_modify_date") or _iso_day(information.get("ModDate", "")),
        links=links,
    )


def _information(body: bytes) -> dict[str, str]:
    """The information dictionary. pdf-oxide reads only XMP, which browsers, TeX and LibreOffice do not write."""
    import pypdfium2  # Here, so that Office files do not pay for it.

    try:
        with closing(pypdfium2.PdfDocument(body)) as file:
            return dict(file.get_metadata_dict())
    except (pypdfium2.PdfiumError, UnicodeError):  # The text was read, and is worth having without it.
        return {}


def _iso_day(date: str) -> str:
    return _DATE.sub(r"\1-\2-\3", date)


def _parts(file: PdfDocument, number: int) -> list[Part]:
    # Programs draw text in reading order, column after column; sorting by position would mix columns.
    drawn = sorted(file.extract_spans(number), key=lambda span: span.sequence)
    spans = [
        Span(
            text=span.text,
            left=span.bbox[0],
            right=span.bbox[0] + span.bbox[2],
            baseline=span.bbox[1],
            size=max(span.font_size, 1),
            style="code"
            if span.is_monospace or is_fixed_width(span.font_name)
            else ("b" if span.is_bold else "i" if span.is_italic else ""),
        )
        for span in drawn
        if span.text.strip() or span.is_monospace
    ]
    outlines = [path["bbox"] for path in file.extract_paths(number)] if spans else []
    shapes = [Box(x, y, x + width, y + height) for x, y, width, height in outlines]
    return parts_of_page(list(_with_drawn_bullets(spans, shapes)), shapes)


def _with_drawn_bullets(spans: list[Span], shapes: list[Box]) -> Iterator[Span]:
    """Browsers print a list's bullets as small shapes rather than as text."""
    dots = [box for box in shapes if 2 < box.right - box.left < 7 and 2 < box.top - box.bottom < 7][:_MOST_BULLETS]
    baseline = None
    for span in spans:
        for dot in dots if span.baseline != baseline else ():
            if 0 < span.left - dot.right < 1.5 * span.size and 0 <= dot.bottom - span.baseline < span.size / 2:
                yield span._replace(text="•", left=dot.left, right=dot.right, style="")
                break
        baseline = span.baseline
        yield span


def _bookmarks(entries: list[dict[str, Any]], level: int) -> Iterator[tuple[int | None, str, int]]:
    for entry in entries:
        yield entry.get("page"), entry["title"], level
        if level < 6:
            yield from _bookmarks(entry["children"], level + 1)
