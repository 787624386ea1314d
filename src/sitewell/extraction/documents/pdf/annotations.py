"""What is laid over a page: the values of a form's fields, typed notes, and links."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from sitewell.extraction.documents.pdf.lines import Box

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOSEN = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PASSWORD = raw.FPDF_FORMFLAG_TEXT_PASSWORD
_MOST_OPTIONS = 1_000


class Entry(NamedTuple):
    text: str
    box: Box


def annotations_of(page: pypdfium2.PdfPage) -> tuple[list[Entry], list[str]]:
    """The text that was filled in, and the URLs."""
    entries, links = [], []
    for annotation in _each(page):
        kind, text = raw.FPDFAnnot_GetSubtype(annotation), ""
        if kind == raw.FPDF_ANNOT_LINK:
            links.append(_url(page, annotation))
        elif raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
            continue
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        elif kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
            text = _value(page.formenv.raw, annotation)
        if text := " ".join(text.split()):
            box = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, box)
            entries.append(Entry(text, Box(box.left, box.bottom, box.right, box.top)))
    return entries, list(filter(None, links))


def _each(page: pypdfium2.PdfPage) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        yield annotation
        raw.FPDFPage_CloseAnnot(annotation)


def _url(page: pypdfium2.PdfPage, annotation: Any) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    buffer = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(page.pdf.raw, action, None, 0) + 1)
    raw.FPDFAction_GetURIPath(page.pdf.raw, action, buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def _value(form: Any, field: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in _TICKED:
        return "☒" if raw.FPDFAnnot_IsChecked(form, field) else "☐"
    if kind in _CHOSEN:  # Its value may be a code, where the reader sees a label.
        options = range(min(raw.FPDFAnnot_GetOptionCount(form, field), _MOST_OPTIONS))
        if chosen := [index for index in options if raw.FPDFAnnot_IsOptionSelected(form, field, index)]:
            return ", ".join([_string(raw.FPDFAnnot_GetOptionLabel, form, field, index) for index in chosen])
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD or raw.FPDFAnnot_GetFormFieldFlags(form, field) & _PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, field)


def _string(function: Any, *arguments: Any) -> str:
    size = function(*arguments, None, 0)
    units = (ctypes.c_ushort * (size // 2 + 1))()
    function(*arguments, units, size)
    return bytes(units).decode("utf-16-le", "replace").rstrip("\0")
