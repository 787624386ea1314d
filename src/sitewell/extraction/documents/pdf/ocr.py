"""Reads pages that are pictures, with RapidOCR where the `ocr` extra is installed."""

import io
import math
import os
import time
from functools import cache
from importlib import import_module
from statistics import mean, median
from typing import Any, NamedTuple

import pypdfium2

from sitewell import limits
from sitewell.extraction.allowance import more_memory, report_progress
from sitewell.extraction.documents.pdf.lines import Space, Word
from sitewell.extraction.settings import has_ocr

_MOST_PAGES, _MOST_SECONDS = 100, 600
_LEGIBLE, _SURE = 0.5, 0.85
_LONGER_SIDE_PIXELS = 1_800
_FONT_SIZE_OF_HEIGHT = 0.75


def scan_of(text: str) -> bytes:
    """A PDF that is a picture of the text, for trying OCR on."""
    drawing = import_module("PIL.ImageDraw")  # Pillow comes with RapidOCR.
    picture, file = import_module("PIL.Image").new("L", (900, 120), 255), io.BytesIO()
    drawing.Draw(picture).text((40, 40), text, font_size=28)
    picture.save(file, "PDF")
    return file.getvalue()


class Reader:
    """For one document."""

    def __init__(self) -> None:
        self._pages_read, self._started = 0, time.monotonic()

    @property
    def obstacle(self) -> str | None:
        """Why it cannot read another page."""
        if not has_ocr():
            return "scanned pictures need OCR, and Sitewell's ocr extra is not installed"
        if self._pages_read >= _MOST_PAGES or time.monotonic() - self._started > _MOST_SECONDS:
            return f"OCR stops after {_MOST_PAGES} scanned pages of a file, or {_MOST_SECONDS // 60} minutes"
        return None

    def words(self, page: pypdfium2.PdfPage) -> list[Word]:
        """Each is a whole line or cell. A sheet may have gone through the scanner any way round."""
        self._pages_read += 1
        best = _reading(page, 0)
        for degrees in (180,) if best.is_level else (90, 270):
            if best.confidence < _SURE:
                best = max(best, _reading(page, degrees), key=lambda each: each.confidence)
        return best.words


class _Reading(NamedTuple):
    words: list[Word]
    confidence: float
    is_level: bool = True


def _reading(page: pypdfium2.PdfPage, degrees: int) -> _Reading:
    report_progress(before_slow_step=True)
    scale = _LONGER_SIDE_PIXELS / max(*page.get_size(), 1)
    with more_memory(limits.WORKER_MEMORY_BYTES):
        result = _engine()(page.render(scale=scale, rotation=degrees).to_numpy(), use_cls=False, text_score=0)
    if not getattr(result, "txts", None):
        return _Reading([], 1)
    boxes = (result.boxes / scale).tolist()
    is_level = sum(math.dist(box[0], box[1]) - math.dist(box[0], box[3]) for box in boxes) > 0
    texts = [text if score > _LEGIBLE else "" for text, score in zip(result.txts, result.scores, strict=True)]
    return _Reading(_straightened(texts, boxes), mean(result.scores) * (1 if is_level else 0.5), is_level)


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it as it loads.
    from rapidocr import RapidOCR

    # The models come in its package. Each core has a worker of its own already.
    return RapidOCR(params={"Global.log_level": "critical", "EngineConfig.onnxruntime.intra_op_num_threads": 1})


def _straightened(texts: list[str], boxes: list[list[list[float]]]) -> list[Word]:
    """A box is four corners, clockwise from the top left, with y growing downwards."""
    widest = sorted(boxes, key=lambda box: box[0][0] - box[1][0])[: len(boxes) // 3 + 1]
    slope = median((box[1][1] - box[0][1]) / max(box[1][0] - box[0][0], 1) for box in widest)
    heights = [math.dist(box[0], box[3]) for box in boxes]
    usual = median(heights)
    words = []
    for text, box, height in zip(texts, boxes, heights, strict=True):
        x, y = (sum(corner[axis] for corner in box) / 4 for axis in (0, 1))
        half, middle = math.dist(box[0], box[1]) / 2, x + slope * y
        # A box's height varies with its letters, so only a large difference tells of another size.
        size = _FONT_SIZE_OF_HEIGHT * (usual if height < 1.45 * usual else 1.6 * usual)
        if text.strip():
            words.append(Word(text.strip(), middle - half, middle + half, slope * x - y, size, "", Space.JUMP))
    return words
