"""Spreadsheets and separated values. They are written straight to Markdown, as they can hold millions of cells."""

from sitewell.extraction.documents.converted import Properties
from sitewell.extraction.documents.sheets.workbook import Workbook
from sitewell.extraction.documents.sheets.writing import content_of
from sitewell.extraction.settings import RawPage, Settings
from sitewell.media import DocumentFormat
from sitewell.page import Content


def read_workbook(source: RawPage, format_: DocumentFormat | None, settings: Settings) -> tuple[Content, Properties]:
    """With no format, it is separated values."""
    body = source.body if isinstance(source.body, bytes) else b""
    workbook = Workbook()
    if format_ == "xlsx":
        from sitewell.extraction.documents.sheets.xlsx import read_xlsx

        read_xlsx(body, workbook)
    elif format_ == "xls":
        from sitewell.extraction.documents.sheets.xls import read_xls

        read_xls(body, workbook)
    elif format_ == "ods":
        from sitewell.extraction.documents.sheets.ods import read_ods

        read_ods(body, workbook)
    else:
        from sitewell.extraction.documents.sheets.separated import read_separated

        read_separated(source, workbook)
    return content_of(workbook, source.url, settings), workbook.properties
