"""RTF files."""

import re
from typing import NamedTuple

from sitewell.errors import PageError
from sitewell.extraction.documents.converted import Converted, Properties, is_fixed_width
from sitewell.extraction.documents.word.model import MARKS, html_of, parsed

_TOKEN = re.compile(r"\\([a-z]+)(-?\d+)? ?|[{}]|(?:[^\\{}]++|\\'..)++|\\.", re.S)
_FONT = re.compile(r"\{\\f(\d+)\\[^;]{0,300};")
_HEADING_STYLE = re.compile(r"\{\\s(\d+)\\[^;{}]{0,1000}?\b(?:heading (\d)|Title);", re.I)
_PROPERTY = re.compile(r"\{\\(title|author|subject) ([^\\{}]*)\}")
_NOT_TEXT = frozenset(
    {"fonttbl", "colortbl", "stylesheet", "info", "pict", "object", "listtext", "pntext", "fldinst", "mmath", "sp"}
)
_CHARACTERS = ("u", "tab", "line", "emdash", "endash", "bullet", "lquote", "rquote", "ldblquote", "rdblquote")
_DEEPEST = 1_000


class _State(NamedTuple):
    """What holds until the end of a group."""

    is_text: bool = True
    is_deleted: bool = False
    is_hidden: bool = False
    is_code: bool = False
    position: str = ""


def convert_rtf(body: bytes) -> Converted:
    rtf = body.decode("latin-1").lstrip()  # Its own escapes say what the bytes mean.
    about = dict(_PROPERTY.findall(rtf))
    properties = Properties(title=about.get("title"), author=about.get("author"), description=about.get("subject"))
    return Converted(html_of(parsed(_Editor(rtf).as_shown().encode("latin-1"), "rtf")), properties)


class _Editor:
    """Drops deleted and hidden text, lifts text boxes out of their shapes, and marks headings, raised text and code."""

    def __init__(self, rtf: str) -> None:
        self._rtf = rtf
        self._code_fonts = {font[1] for font in _FONT.finditer(rtf) if is_fixed_width(font[0].partition("\\falt")[0])}
        self._headings = {style: int(level or 1) - 1 for style, level in _HEADING_STYLE.findall(rtf)}
        self._written: list[str] = []
        self._boxes: list[str] = []
        self._state = _State()
        self._open_mark = ""

    def as_shown(self) -> str:
        outer: list[_State] = []
        box_start = box_depth = position = 0
        while token := _TOKEN.match(self._rtf, position):
            position, text, word = token.end(), token[0], token[1]
            if text == "{":
                self._mark("")
                outer.append(self._state)
                if len(outer) > _DEEPEST:
                    raise PageError(f"the RTF file is too intricate: its groups nest more than {_DEEPEST:,} deep")
            elif text == "}":
                self._mark("")
                if len(outer) == box_depth:
                    self._boxes.append("{\\pard " + "".join(self._written[box_start:]) + "\\par}")
                    del self._written[box_start:]
                    box_depth = 0
                self._state = outer.pop()
                if not outer:
                    return "".join([*self._written, "\\par" * bool(self._boxes), *self._boxes, "}"])
            elif word == "bin":
                position += max(int(token[2] or 0), 0)
                continue
            elif word == "shptxt":
                box_start, box_depth, text = len(self._written), len(outer), ""
                self._state = _State()
            elif word and word not in _CHARACTERS:
                text = self._control(text, word, token[2])
            elif text == "\\*":
                self._state = self._state._replace(is_text=False)
            elif self._state.is_text and text.strip("\r\n"):
                if self._state.is_deleted or self._state.is_hidden:
                    continue
                self._mark("code" if self._state.is_code else self._state.position)
            if word == "par" and self._boxes and not box_depth:
                text, self._boxes = text + "".join(self._boxes), []
            self._written.append(text)
        raise PageError("the RTF file is broken: it is cut short")

    def _control(self, text: str, word: str, number: str | None) -> str:
        state = self._state
        if word in _NOT_TEXT:
            state = state._replace(is_text=False)
        elif word == "footnote":
            state = state._replace(is_text=True, position="")
        elif word == "plain":
            state = _State(state.is_text)
        elif word in ("deleted", "mvfmf"):
            state = state._replace(is_deleted=number != "0")
        elif word == "v":
            state = state._replace(is_hidden=number != "0")
        elif word in ("super", "sub", "nosupersub"):
            state = state._replace(position=word[:3] if word != "nosupersub" and number != "0" else "")
        elif word == "f":
            state = state._replace(is_code=number in self._code_fonts)
        elif word == "s" and number in self._headings and state.is_text:
            text += f"\\outlinelevel{self._headings[number]} "
        elif word in ("par", "cell"):
            self._mark("")
        self._state = state
        return text

    def _mark(self, tag: str) -> None:
        if tag != self._open_mark:
            marks = (MARKS[self._open_mark][1] if self._open_mark else "") + (MARKS[tag][0] if tag else "")
            self._written += [f"{{\\uc0\\u{ord(mark) - 65_536} }}" for mark in marks]
            self._open_mark = tag
