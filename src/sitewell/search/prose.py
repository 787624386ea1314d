"""Markdown as the words that a reader sees."""

import re

# Our own link targets have their spaces and parentheses escaped. An author's may hold one pair, and a title.
_TARGET = r"""\]\((?:[^\s()]++|\([^\s()]*+\))*+(?: "[^"\n]*+")?\)"""
LINK = re.compile(rf"\[(?<!\\\[)((?:[^\[\]\\\n]++|\\.|\[[^\[\]\n]*+\])*+){_TARGET}")

_CODE_OR_MARK = re.compile(r"\\([!-/:-@\[-`{-~])|(`++)(.+?)\2|\*+|<br>")
_FENCE = re.compile(r"^[ >]*+```++[^`\n]*+$", re.M)


def without_links(markdown: str) -> tuple[str, list[str]]:
    """The text with each link's label in its place, and those labels."""
    pieces = LINK.split(markdown) if "](" in markdown else [markdown]
    return "".join(pieces), pieces[1::2]


def plain(markdown: str) -> str:
    """For showing, on one line."""
    parts = _FENCE.split(markdown)  # Prose and code by turns.
    parts[::2] = map(_without_marks, parts[::2])
    return " ".join(" ".join(parts).split())


def _without_marks(prose: str) -> str:
    return _CODE_OR_MARK.sub(lambda mark: mark[1] or mark[3] or " " * (mark[0] == "<br>"), without_links(prose)[0])
