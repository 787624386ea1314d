"""Text in a font that neither the file nor this machine has.

PDFium measures a piece of text by its glyphs, and does not read one that has no width. Without the font, that is every
character that is drawn alone, and every vertical line. An outline gives the piece a width, and still draws nothing.
"""

import ctypes
import math
from typing import Any

import pypdfium2
from pypdfium2 import raw

_NO_WIDTH = 0.01  # PDFium's own limit, in points.
_SMALLEST_SIZE = 1  # Smaller text has no width in any font.


def is_glyphless(text: Any) -> bool:
    """Whether the text object has no width for want of a font, or is a space."""
    if raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(text)):
        return False
    left, right, unused = ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPageObj_GetBounds(text, left, unused, right, unused)
    if right.value - left.value >= _NO_WIDTH:
        return False
    size, matrix = ctypes.c_float(), raw.FS_MATRIX()
    raw.FPDFTextObj_GetFontSize(text, size)
    raw.FPDFPageObj_GetMatrix(text, matrix)
    return abs(size.value) * math.hypot(matrix.a, matrix.b) >= _SMALLEST_SIZE


def whole_text(page: pypdfium2.PdfPage, glyphless: list[Any]) -> pypdfium2.PdfTextPage:
    """The page's text, with that of those objects."""
    for each in glyphless:
        _outline(each, 1)
    text = page.get_textpage()
    if not glyphless:
        return text
    lettered = {
        _address(raw.FPDFText_GetTextObject(text.raw, index))
        for index in range(text.count_chars())
        if raw.FPDFText_GetUnicode(text.raw, index) > ord(" ")
    }
    # A space that is drawn alone stays unread, as it is in every other font.
    spaces = [each for each in glyphless if _address(each) not in lettered]
    if not spaces:
        return text
    text.close()
    for each in spaces:
        _outline(each, 0)
    return page.get_textpage()


def _outline(text: Any, width: float) -> None:
    raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_STROKE)
    raw.FPDFPageObj_SetStrokeWidth(text, width)
    raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 0, 0)  # This moves nothing, but has it measured again.


def _address(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value
