"""Backslashes for the punctuation that Markdown would misread, and for no other."""

import re

from sitewell.extraction.markdown.marks import BREAK, EMPHASIS_OPEN, MARKS

_MAY_NEED_ESCAPES = re.compile(r"[\\`*_~<&\]\[]")
_ALWAYS = re.compile(
    rf"\\(?=[!-/:-@\[-`{{-~{MARKS}]|$)|`|<(?=[A-Za-z/!?]|[^\s<>@]{{1,64}}@)|&(?=#?\w+;)|\](?=\()|\[(?=\^)"
)
_UNESCAPED_BRACKET = re.compile(r"\\.|([\[\]])")
_HAS_EMPHASIS = re.compile(f"[{EMPHASIS_OPEN}]")
_RUNS = (("*", re.compile(r"\*+")), ("~", re.compile("~+")), ("_", re.compile("_+")))
_BLOCK_START = r"""(?:
      (?P<number>\d{1,9})(?=[.)](?:[ ]|END))
    | (?= \#{1,6}(?:[ ]|END) | > | [-+*](?:[ ]|END) | ~~~ | [-=_*:|][-=_*:| ]*END
        | \[.{0,999}\]: | \[(?:[ xX]|!\w+)\] )
)""".replace("END", f"(?:{BREAK}|$)")
_FIRST_LINE = re.compile(_BLOCK_START, re.X)
_LATER_LINE = re.compile(f"{BREAK}{_BLOCK_START}", re.X)


def escape(line: str) -> str:
    """One paragraph or label, still holding its marks, with its literal punctuation made safe."""
    if not _MAY_NEED_ESCAPES.search(line):
        return line
    line = _ALWAYS.sub(_backslashed, line)
    for character, runs in _RUNS:
        if character in line and _could_pair(line, character, runs):
            line = runs.sub(_escape_run, line)
    return line


def escape_label(label: str) -> str:
    if not _MAY_NEED_ESCAPES.search(label):
        return label
    label = escape(label)
    if "[" in label or "]" in label:
        return _UNESCAPED_BRACKET.sub(lambda found: _backslashed(found) if found[1] else found[0], label)
    return label


def escape_paragraph(line: str) -> str:
    """Also keeps its lines from reading as a heading, list, quote, rule or link definition."""
    line = escape(line)
    if not line[:1].isalpha() and (start := _FIRST_LINE.match(line)):
        line = f"{start[0]}\\{line[start.end() :]}"
    return _LATER_LINE.sub(r"\g<0>\\", line) if BREAK in line else line


def _backslashed(found: re.Match[str]) -> str:
    return "\\" + found[0]


def _sides(run: re.Match[str]) -> tuple[bool, bool]:
    """Whether a run of delimiters could open, and could close, a span."""
    start, end = run.span()
    before = run.string[start - 1] if start else " "
    after = run.string[end : end + 1] or " "
    if run.string[start] == "_":
        return after != " " and not before.isalnum(), before != " " and not after.isalnum()
    return after != " ", before != " "


def _could_pair(line: str, character: str, runs: re.Pattern[str]) -> bool:
    if character != "_" and _HAS_EMPHASIS.search(line):
        return True
    if line.count(character) < 2:
        return False
    opened = False
    for run in runs.finditer(line):
        opens, closes = _sides(run)
        if opened and closes:
            return True
        opened |= opens
    return False


def _escape_run(run: re.Match[str]) -> str:
    return f"\\{run[0][0]}" * len(run[0]) if any(_sides(run)) else run[0]
