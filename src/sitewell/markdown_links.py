"""Finds and rewrites the link targets of a Markdown text, leaving code alone."""

import re
from collections.abc import Callable

_LINK_END = r"\]\((<[^<>\n]*>|[^\s()]*(?:\([^\s()]*\)[^\s()]*)*)"
_ANY_TARGET = re.compile(_LINK_END)
# Every branch starts with a literal, which lets the engine skip plain text quickly.
_CODE_OR_TARGET = re.compile(
    rf"""
      \\.
    | `(`*)(?!`) (?: .*? (?<!`)`\1(?!`) )?
    | \n~~~ .*? \n~~~
    | {_LINK_END}
    """,
    re.X | re.S,
)
_TARGET = 2
_UNSAFE = re.compile(r"[\x00-\x20()<>\\`|\x7f]|&(?=#?\w+;)")


def rewrite_targets(markdown: str, replace: Callable[[str], str], plain_text: str | None = None) -> str:
    """The page's text without markup can show that no code in it looks like a link, which saves finding the code."""
    if plain_text is not None and "](" not in plain_text and "\\](" not in markdown:
        parts = _ANY_TARGET.split(markdown)
        replaced = {target: f"]({replace(target)}" for target in dict.fromkeys(parts[1::2])}
        parts[1::2] = map(replaced.__getitem__, parts[1::2])
        return "".join(parts)
    text, pieces, end = f"\n{markdown}", list[str](), 1
    for match in _CODE_OR_TARGET.finditer(text):
        if match.lastindex == _TARGET:
            pieces += (text[end : match.start(_TARGET)], replace(match[_TARGET]))
            end = match.end()
    return "".join(pieces) + text[end:]


def as_target(url: str) -> str:
    """The URL spelled so that it can stand between a link's parentheses, in a table too."""
    return _UNSAFE.sub(lambda unsafe: "&amp;" if unsafe[0] == "&" else f"%{ord(unsafe[0]):02X}", url)


def as_label(text: str) -> str:
    """Any text as the one-line label of a link or heading."""
    return re.sub(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)", r"\\\g<0>", " ".join(text.split()))
