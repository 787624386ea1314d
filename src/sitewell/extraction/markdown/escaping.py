"""Backslashes for the punctuation that Markdown would misread, and for no other."""

import re

from sitewell.extraction.markdown.marks import BREAK, EMPHASIS_OPEN, LINK_CLOSE, LINK_OPEN, MARKS

_MAY_NEED_ESCAPES = re.compile(rf"[\\`*_~<&\]\[{BREAK}]|!{LINK_OPEN}")
_ALWAYS = re.compile(
    rf"\\(?=[!-/:-@\[-`{{-~{MARKS}]|$)|`|<(?=[A-Za-z/!?]|[^\s<>]+@)|&(?=#?\w+;)|\](?=\()|!(?={LINK_OPEN})|\[(?=\^)"
)
_LABEL = re.compile(f"{LINK_OPEN}[^{LINK_CLOSE}]*")
_UNESCAPED_BRACKET = re.compile(r"\\.|([\[\]])")
_HAS_EMPHASIS = re.compile(f"[{EMPHASIS_OPEN}]")
_STARS = re.compile(r"\*+")
_TILDES = re.compile(r"~+")
_UNDERSCORES = re.compile(r"_+")
_BLOCK_START = r"""(?:
      (?P<number>\d{1,9})(?=[.)](?:[ ]|END))
    | (?= \#{1,6}(?:[ ]|END) | > | [-+*](?:[ ]|END) | ~~~ | [-=_*:|][-=_*:| ]*END
        | \[.*\]: | \[(?:[ xX]|!\w+)\] )
)""".replace("END", f"(?:{BREAK}|$)")
_FIRST_LINE = re.compile(_BLOCK_START, re.X)
_LATER_LINE = re.compile(f"(?<={BREAK}){_BLOCK_START}", re.X)


def escape(line: str) -> str:
    """One paragraph, still holding its marks, with its literal punctuation made safe."""
    if not _MAY_NEED_ESCAPES.search(line):
        return line
    line = _ALWAYS.sub(r"\\\g<0>", line)
    if LINK_OPEN in line and ("[" in line or "]" in line):
        line = _LABEL.sub(_escape_brackets, line)
    for character, runs in (("*", _STARS), ("~", _TILDES), ("_", _UNDERSCORES)):
        if character in line and _could_pair(line, runs):
            line = runs.sub(_escape_run, line)
    return line


def escape_line_starts(line: str) -> str:
    """Keeps a paragraph from reading as a heading, list, quote, rule or link definition."""
    if start := _FIRST_LINE.match(line):
        line = f"{start[0]}\\{line[start.end() :]}"
    return _LATER_LINE.sub(r"\g<0>\\", line) if BREAK in line else line


def _escape_brackets(label: re.Match[str]) -> str:
    return _UNESCAPED_BRACKET.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], label[0])


def _sides(run: re.Match[str]) -> tuple[bool, bool]:
    """Whether a run of delimiters could open, and could close, a span."""
    before = run.string[run.start() - 1] if run.start() else " "
    after = run.string[run.end() : run.end() + 1] or " "
    if run[0][0] == "_":
        return after != " " and not before.isalnum(), before != " " and not after.isalnum()
    return after != " ", before != " "


def _could_pair(line: str, runs: re.Pattern[str]) -> bool:
    if runs is not _UNDERSCORES and _HAS_EMPHASIS.search(line):
        return True
    opened = False
    for run in runs.finditer(line):
        opens, closes = _sides(run)
        if opened and closes:
            return True
        opened |= opens
    return False


def _escape_run(run: re.Match[str]) -> str:
    return f"\\{run[0][0]}" * len(run[0]) if any(_sides(run)) else run[0]
