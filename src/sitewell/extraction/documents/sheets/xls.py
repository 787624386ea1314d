"""Excel files from before 2007, through xlrd."""

import io
import struct

import xlrd

from sitewell.errors import PageError
from sitewell.extraction.documents.sheets.number_formats import BUILT_IN, formatter
from sitewell.extraction.documents.sheets.workbook import Range, Workbook


def read_xls(body: bytes, workbook: Workbook) -> None:
    try:
        _read(body, workbook)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, LookupError, ValueError, AssertionError) as error:
        state = "encrypted: it needs a password" if "encrypted" in str(error) else f"broken: {error}"
        raise PageError(f"the XLS file is {state}") from None


def _read(body: bytes, workbook: Workbook) -> None:
    book = xlrd.open_workbook(
        file_contents=body, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
    )
    codes = {key: each.format_str or "" for key, each in book.format_map.items()} | BUILT_IN
    formats = [formatter(codes.get(style.format_key, ""), is_1904=bool(book.datemode)) for style in book.xf_list]
    for index in range(book.nsheets):
        source = book.sheet_by_index(index)
        if not source.visibility:
            sheet = workbook.add_sheet(source.name)
            for row in range(source.nrows):
                for column, cell in enumerate(source.row(row)):
                    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                        sheet.put(row, column, formats[cell.xf_index](cell.value))
                    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                        sheet.put(row, column, "TRUE" if cell.value else "FALSE")
                    elif cell.ctype == xlrd.XL_CELL_ERROR:
                        sheet.put(row, column, xlrd.error_text_from_code[cell.value])
                    else:
                        sheet.put(row, column, cell.value)
            sheet.merged = [Range(top, left, end - 1, edge - 1) for top, end, left, edge in source.merged_cells]
            sheet.links = {
                (each.frowx, each.fcolx): each.url_or_path for each in source.hyperlink_list if each.type == "url"
            }
            sheet.comments = [(*place, note.text) for place, note in source.cell_note_map.items()]
        book.unload_sheet(index)
