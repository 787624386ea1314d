"""Finds and rewrites the link targets of a Markdown text, leaving code alone."""

import re
from collections.abc import Callable

# One match runs from the end of a link to the end of the next, so Python code runs once a link.
_UP_TO_NEXT_TARGET = re.compile(
    r"""
    (?P<before>(?:
        [^`~\]\\]++
      | \\.?
      | (?P<ticks>`++) (?: (?:[^`]++|(?!(?P=ticks)(?!`))`++)*+ (?P=ticks) )?
      | (?<![^\n])~~~.*?\n~~~
      | ~
      | \](?!\()
    )*+)
    (?: \]\( (?P<target> <[^<>\n]*+> | (?:[^\s()]++|\([^\s()]*+\))*+ ) | \Z )
    """,
    re.X | re.S,
)
_UNSAFE = re.compile(r"[\x00-\x20()<>\\`|\x7f]|&(?=#?\w+;)")


def rewrite_targets(markdown: str, replace: Callable[[str], str]) -> str:
    def rewritten(match: re.Match[str]) -> str:
        before, target = match.group("before", "target")
        return before if target is None else f"{before}]({replace(target)}"

    return _UP_TO_NEXT_TARGET.sub(rewritten, markdown) if "](" in markdown else markdown


def as_target(url: str) -> str:
    """The URL spelled so that it can stand between a link's parentheses, in a table too."""
    return _UNSAFE.sub(lambda unsafe: "&amp;" if unsafe[0] == "&" else f"%{ord(unsafe[0]):02X}", url)


def as_label(text: str) -> str:
    """Any text as the one-line label of a link or heading."""
    return re.sub(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)", r"\\\g<0>", " ".join(text.split()))
