"""Markdown as the words that a reader sees."""

import re

# Our own link targets have their spaces and parentheses escaped. An author's may hold one pair, and a title.
_TARGET = r"""\]\((?:[^\s()]++|\([^\s()]*+\))*+(?: "[^"\n]*+")?\)"""
LINK = re.compile(rf"\[(?<!\\\[)((?:[^\[\]\\\n]++|\\.|\[[^\[\]\n]*+\])*+){_TARGET}")

_CODE_OR_MARK = re.compile(r"\\([!-/:-@\[-`{-~])|(`++)(.+?)\2|\*+|~~|<br>")
_FENCE = re.compile(r"^[ >]*+```++[^`\n]*+$", re.M)
_IMAGE_MARK = re.compile(r"!(?=\[[^\]\n]*+\]\()")
_RULE = re.compile(r"^[ >]*+[|:=-][ |:=-]{2,}+$", re.M)  # Under a table's header or a heading, or on its own.
_LINE_MARKS = re.compile(r"^(?: *+(?:>|[-+*] (?:\[[ x]\] )?|#{1,6} |\[![A-Z]+\]))++", re.M)
_TABLE_ROW = re.compile(r"^ *+\|(.*)\|$", re.M)
_CELL_END = re.compile(r"(?<!\\)\|")
_LEADING_HEADINGS = re.compile(r"\A(?:#{1,6} .*\n+)+")


def without_links(markdown: str) -> tuple[str, list[str]]:
    """The text with each link's label in its place, and those labels."""
    pieces = LINK.split(markdown) if "](" in markdown else [markdown]
    return "".join(pieces), pieces[1::2]


def plain(markdown: str) -> str:
    """For showing, on one line."""
    parts = _FENCE.split(markdown)  # Prose and code by turns.
    parts[::2] = map(_without_marks, parts[::2])
    return " ".join(" ".join(parts).split())


def lines_of(markdown: str) -> list[str]:
    """A passage as plain lines, without its opening headings or the marks of lists, quotes and tables."""
    parts = _FENCE.split(_LEADING_HEADINGS.sub("", markdown))
    parts[::2] = (_without_marks(_without_layout(prose)) for prose in parts[::2])
    return [" ".join(words) for part in parts for line in part.split("\n") if (words := line.split())]


def _without_layout(prose: str) -> str:
    prose = _LINE_MARKS.sub("", _RULE.sub("", _IMAGE_MARK.sub("", prose)))
    return _TABLE_ROW.sub(lambda row: _CELL_END.sub("\n", row[1]).replace("\\|", "|"), prose)


def _without_marks(prose: str) -> str:
    return _CODE_OR_MARK.sub(lambda mark: mark[1] or mark[3] or " " * (mark[0] == "<br>"), without_links(prose)[0])
