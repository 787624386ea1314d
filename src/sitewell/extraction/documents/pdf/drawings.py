"""What a page draws beside its text: rules, shading, bullets and pictures."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from sitewell.extraction.documents.pdf.glyphless import is_glyphless
from sitewell.extraction.documents.pdf.lines import Box

THIN = 3.0  # Points. Thinner shapes are rules, and closer rules touch.

_MOST_SEGMENTS = 30_000  # More than this is a map or a chart.
_DEEPEST = 8


@dataclass
class Drawings:
    rules: list[Box] = field(default_factory=list)
    shades: list[Box] = field(default_factory=list)
    dots: list[Box] = field(default_factory=list)
    picture_area: float = 0
    segments: int = 0
    glyphless: list[Any] = field(default_factory=list)  # Text objects that draw nothing on this machine.


def drawings_of(page: pypdfium2.PdfPage) -> Drawings:
    drawings = Drawings()
    objects = (raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page.raw)))
    _add(drawings, objects, PdfMatrix(), 0)
    return drawings


def _add(drawings: Drawings, objects: Iterator[Any], outer: PdfMatrix, depth: int) -> None:
    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind == raw.FPDF_PAGEOBJ_TEXT and is_glyphless(each):
            drawings.glyphless.append(each)
        if kind == raw.FPDF_PAGEOBJ_TEXT or (kind == raw.FPDF_PAGEOBJ_PATH and drawings.segments > _MOST_SEGMENTS):
            continue
        own = raw.FS_MATRIX()
        raw.FPDFPageObj_GetMatrix(each, own)
        matrix = PdfMatrix.from_raw(own).multiply(outer) if depth else PdfMatrix.from_raw(own)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            _add_path(drawings, each, matrix)
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            drawings.picture_area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST:
            inner = [raw.FPDFFormObj_GetObject(each, index) for index in range(raw.FPDFFormObj_CountObjects(each))]
            _add(drawings, iter(inner), matrix, depth + 1)


def _add_path(drawings: Drawings, path: Any, matrix: PdfMatrix) -> None:
    count = raw.FPDFPath_CountSegments(path)
    drawings.segments += count
    if drawings.segments > _MOST_SEGMENTS:
        return
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    for points, is_curved in _outlines(path, count, matrix):
        box = _around(points)
        width, height = box.right - box.left, box.top - box.bottom
        if 2 < width < 7 and abs(width - height) < 0.5:
            drawings.dots.append(box)
        elif min(width, height) <= THIN:
            drawings.rules += [box] * (max(width, height) > THIN)
        elif is_stroked.value and not is_curved:
            sides = (_around([start, end]) for start, end in pairwise(points))
            drawings.rules += [each for each in sides if (each.right - each.left < 1) != (each.top - each.bottom < 1)]
        elif is_filled.value and not is_curved:
            drawings.shades.append(box)


def _outlines(path: Any, count: int, matrix: PdfMatrix) -> Iterator[tuple[list[tuple[float, float]], bool]]:
    """Each figure of the path, and whether it has a curve."""
    x, y = ctypes.c_float(), ctypes.c_float()
    points: list[tuple[float, float]] = []
    is_curved = False
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO and points:
            yield points, is_curved
            points, is_curved = [], False
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append(matrix.on_point(x.value, y.value))
        is_curved |= kind == raw.FPDF_SEGMENT_BEZIERTO
    if points:
        yield points, is_curved


def _around(points: list[tuple[float, float]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))
