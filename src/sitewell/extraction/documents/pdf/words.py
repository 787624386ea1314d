"""A page's words, from PDFium's characters."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from sitewell.extraction.documents.converted import is_fixed_width
from sitewell.extraction.documents.pdf.bidi import RIGHT_TO_LEFT
from sitewell.extraction.documents.pdf.lines import UNSPACED_SCRIPT, Space, Word
from sitewell.extraction.documents.symbols import symbol

# PDFium puts one of these two for a hyphen that ends a line, and no line break after it.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_PLAIN_WORD = re.compile(r"[A-Za-z\xc0-\u052f]+[.,;:]?")
_GLYPH = re.compile(r"\S")
_UNUSUAL = re.compile("[\0-\x1f\x7f-\x9f\xad\ud800-\uf8ff\ufb00-\ufeff\ufffd-\uffff\u2f00-\u2fdf]")
_BOLD = re.compile(r"bold|black|heavy|demi|medi(?!um)|\b(?:cm|sf|ec)(?:ss)?bx?\d|\bcmbx", re.I)
_ITALIC = re.compile(r"ital|obli|slant|\b(?:cm|sf|ec)(?:ti|sl)\d", re.I)
_STOPS = tuple("、。，．")
_FIXED_PITCH_FLAG = 1
_WATERMARK_SIZE = 24
_SAMPLED_SPACES = 40


def _with_addresses(function: Any, result: Any, *arguments: Any) -> Any:
    """The function, taking and giving plain numbers for its handles. They are quicker, and can be compared."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(result, ctypes.c_void_p, *arguments))


_object_at = _with_addresses(raw.FPDFText_GetTextObject, ctypes.c_void_p, ctypes.c_int)
_box_at = _with_addresses(raw.FPDFText_GetLooseCharBox, ctypes.c_int, ctypes.c_int, ctypes.c_void_p)
_is_generated = _with_addresses(raw.FPDFText_IsGenerated, ctypes.c_int, ctypes.c_int)
_origin_at = _with_addresses(raw.FPDFText_GetCharOrigin, ctypes.c_int, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
_font_of = _with_addresses(raw.FPDFTextObj_GetFont, ctypes.c_void_p)


class _Run(NamedTuple):
    """What characters share that are drawn alike."""

    turns: int | None  # Quarter turns against the clock. None for a watermark.
    size: float
    style: str
    font: str
    descent: float | None  # From the baseline to the bottom of a character's box, if it is level and upright.


def words_by_direction(page: pypdfium2.PdfTextPage) -> dict[int, list[Word]]:
    """For each number of quarter turns, the words that run that way, as they stand once it is turned back."""
    directions = _Reader(page).words()
    if _is_vertical(directions.get(0, [])):
        directions[3] = sorted(
            [*directions.get(3, []), *_stacked(directions.pop(0))], key=lambda word: (-round(word.baseline), word.left)
        )
    return directions


def _stacked(characters: list[Word]) -> Iterator[Word]:
    """As words that run down the page."""
    for each in characters:
        # A font with no vertical forms has its stops moved up, beside the character before.
        start = -each.baseline - each.size * (0.5 if each.text in _STOPS else 1)
        yield each._replace(left=start, right=start + each.size, baseline=each.left, space=Space.NONE)


def _is_vertical(words: list[Word]) -> bool:
    """Whether they are Chinese or Japanese characters, each placed under the last. PDFium may shuffle those."""
    single = sorted(
        (round(word.left), word.baseline, word.size)
        for word in words
        if len(word.text) == 1 and UNSPACED_SCRIPT.match(word.text)
    )
    stacked = sum(x == other and 0.9 < (above - y) / size < 1.1 for (x, y, size), (other, above, _) in pairwise(single))
    return stacked * 2 > len(words)


def turned(x: float, y: float, turns: int) -> tuple[float, float]:
    return ((x, y), (y, -x), (-x, -y), (-y, x))[turns % 4]


class _Reader:
    def __init__(self, page: pypdfium2.PdfTextPage) -> None:
        self._page, self._address = page.raw, ctypes.addressof(page.raw.contents)
        self._text = _characters(page)
        self._runs: dict[object, _Run] = {}
        self._fonts: dict[int, tuple[str, str]] = {}
        self._box = (ctypes.c_float * 4)()  # Left, top, right, bottom.
        self._words: dict[int, list[Word]] = defaultdict(list)

    def words(self) -> dict[int, list[Word]]:
        text, address = self._text, self._address
        if RIGHT_TO_LEFT.search(text):  # PDFium's own order cannot be relied on there, but each glyph's place can.
            for glyph in _GLYPH.finditer(text):
                self._add(glyph.start(), glyph.end(), _object_at(address, glyph.start()), Space.NONE)
            return self._words
        spaces = [found.start() for found in re.finditer(" ", text)]
        sample = spaces[:: len(spaces) // _SAMPLED_SPACES + 1]
        untyped = Space.JUMP if sum(not _is_generated(address, at) for at in sample) * 4 > len(sample) else Space.GAP
        last_drawn_by = None
        for word in _WORD.finditer(text):
            start, end = word.span()
            space = untyped if not start or _is_generated(address, start - 1) else Space.TYPED
            if text[start - 1] in "\x02\ufffe":
                space = Space.NONE
            drawn_by = _object_at(address, start)
            if space is untyped and drawn_by == last_drawn_by:
                space = Space.KERNED
            last_drawn_by = drawn_by
            if end - start > 1 and drawn_by != (last := _object_at(address, end - 1)):
                # Browsers draw each letter apart, and going through them one by one is slow.
                is_plain = drawn_by and last and _PLAIN_WORD.fullmatch(word[0]) and _font_of(drawn_by) == _font_of(last)
                if is_plain and self._add(start, end, drawn_by, space, if_even=True):
                    continue
                for index in range(start + 1, end):
                    if (following := _object_at(address, index)) != drawn_by:
                        self._add(start, index, drawn_by, space)
                        start, drawn_by, space = index, following, Space.NONE
            self._add(start, end, drawn_by, space)
        return self._words

    def _add(self, start: int, end: int, drawn_by: int | None, space: Space, *, if_even: bool = False) -> bool:
        """With `if_even`, only if the first and last characters look like the ends of one word."""
        if drawn_by is None:
            return False
        text, box = self._text[start:end], self._box
        _box_at(self._address, start, box)
        left, top, right, bottom = box[:]
        likeness = _font_of(drawn_by), round(top - bottom, 3)
        run = self._runs.get(likeness) or self._runs.get(drawn_by)
        if run is None:
            run = self._run(likeness[0], start, bottom)
            self._runs[drawn_by if run.descent is None else likeness] = run
        turns, size, style, font, descent = run
        baseline = None if descent is None else bottom + descent
        if end - start > 1:
            _box_at(self._address, end - 1, box)
            last_left, last_top, last_right, last_bottom = box[:]
            if if_even and not (abs(last_bottom - bottom) < 0.1 * size and 0 < last_left - left < size * len(text)):
                return False
            if not turns and top - last_top > 0.8 * size and abs(left - last_left) < 0.3 * size:
                turns, baseline = 3, left  # Upright characters, set one under another.
            if turns:
                top, bottom = max(top, last_top), min(bottom, last_bottom)
            left, right = min(left, last_left), max(right, last_right)
        if _UNUSUAL.search(text) or "ingdings" in font:
            text = _cleaned(text, font)
        if turns is not None and text:
            if turns:
                left, right = ((bottom, top), (-right, -left), (-top, -bottom))[turns - 1]
            baseline = self._baseline(start, turns) if baseline is None else baseline
            self._words[turns].append(Word(text, left, right, baseline, size, style, space))
        return True

    def _run(self, font_address: int, index: int, bottom: float) -> _Run:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._page, index, matrix)
        a, b, c, d = matrix.a, matrix.b, matrix.c, matrix.d
        size = raw.FPDFText_GetFontSize(self._page, index)
        quarters = math.atan2(b, a) / (math.pi / 2) + 2 * (size < 0)
        size = max(abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1), 1)
        slope, turns = abs(quarters - round(quarters)), round(quarters) % 4
        font, style = self._fonts.get(font_address) or self._fonts.setdefault(font_address, self._font(index))
        return _Run(
            turns=None if slope > 0.15 and size >= _WATERMARK_SIZE else turns,
            size=size,
            style=style,
            font=font,
            descent=self._baseline(index, 0) - bottom if slope < 0.001 and not turns else None,
        )

    def _baseline(self, index: int, turns: int) -> float:
        origin = (ctypes.c_double * 2)()
        _origin_at(self._address, index, origin, ctypes.byref(origin, ctypes.sizeof(ctypes.c_double)))
        return turned(origin[0], origin[1], turns)[1]

    def _font(self, index: int) -> tuple[str, str]:
        buffer, flags = ctypes.create_string_buffer(256), ctypes.c_int()
        raw.FPDFText_GetFontInfo(self._page, index, buffer, len(buffer), flags)
        name = buffer.value.decode("latin-1")
        # Chinese and Japanese fonts have a fixed pitch too, so the flag counts only where the name says nothing.
        if is_fixed_width(name) or (flags.value & _FIXED_PITCH_FLAG and re.fullmatch(r"(CIDFont\+)?F\d+", name)):
            return name, "code"
        return name, "b" if _BOLD.search(name) else "i" if _ITALIC.search(name) else ""


def _characters(page: pypdfium2.PdfTextPage) -> str:
    """One for each of PDFium's indexes, so half of a surrogate pair counts as one."""
    count = page.count_chars()
    units = (ctypes.c_ushort * (2 * count + 2))()
    if raw.FPDFText_GetText(page, 0, count, units) == count + 1:
        text = bytes(units)[: 2 * count].decode("utf-16-le", "surrogatepass")
        if len(text) == count:
            return text
    return "".join([chr(min(raw.FPDFText_GetUnicode(page.raw, index), 0x10FFFF)) for index in range(count)])


def _cleaned(text: str, font: str) -> str:
    if "ingdings" in font:
        return "".join([symbol(font, ord(each)) if each < "\u0100" or each > "\uefff" else each for each in text])
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return _UNUSUAL.sub(lambda found: _replacement(found[0], font), text)


def _replacement(character: str, font: str) -> str:
    if character in "\x02\ufffe\xad":
        return "-"
    if character == "\x7f" or "\ue000" <= character <= "\uf8ff":  # Where symbol fonts and Windows keep bullets.
        return "•" if character == "\x7f" else symbol(font, ord(character))
    if unicodedata.category(character) in ("Cc", "Cf", "Cn") or character == "\ufffd":
        return ""
    return unicodedata.normalize("NFKC", character).strip()  # Ligatures, and the shapes of Arabic letters.
