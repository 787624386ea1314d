"""Finds the blocks of a Markdown text. A full parser would cost more than all the rest of indexing."""

import re
from collections.abc import Iterator

# A block's parts are its lines, except that fenced code is one part however many lines it has.
Block = list[str]

_FENCE = re.compile(r"((?:[ \t]*+(?:>|[-+*] |\d{1,9}[.)] ))*+[ \t]*+)(`{3,}+(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"(?:=+|-{2,})[ \t]*")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ |:-]+")


def blocks_of(markdown: str) -> Iterator[Block]:
    block: Block = []
    blanks = 0
    for part in _parts(markdown):
        if not part or part.isspace():
            blanks += 1
            continue
        is_continued = part[0] in " \t" if blanks else not _HEADING.match(part)
        if block and (not is_continued or heading_of(block)):
            yield block
            block = []
        block += [""] * blanks + [part] if block else [part]
        blanks = 0
    if block:
        yield block


def heading_of(block: Block) -> tuple[int, str] | None:
    """Its level and its Markdown, if the block is a heading."""
    if len(block) == 1 and (heading := _HEADING.fullmatch(block[0])):
        unclosed = heading[2].rstrip().rstrip("#")
        return len(heading[1]), (unclosed if unclosed.endswith(" ") else heading[2]).strip()
    if len(block) == 2 and _UNDERLINE.fullmatch(block[1]) and "\n" not in block[0]:
        return 1 if block[1][0] == "=" else 2, block[0].strip()
    return None


def is_table(block: Block) -> bool:
    return len(block) > 2 and _TABLE_RULE.fullmatch(block[1]) is not None


def is_term(text: str) -> bool:
    """A line wholly in bold, which is how a signature or a defined term is written."""
    return text.startswith("**") and text.endswith("**") and "\n" not in text


def closing_fence(opening: str) -> str | None:
    """The line that ends the code which this line opens, if it opens any."""
    fence = _FENCE.match(opening)
    return fence and re.sub(r"[^>\t]", " ", fence[1]) + fence[2]


def _parts(markdown: str) -> Iterator[str]:
    lines = iter(markdown.split("\n"))
    for line in lines:
        if ("```" in line or "~~~" in line) and (closing := closing_fence(line)):
            yield "\n".join([line, *_code(lines, closing)])
        else:
            yield line


def _code(lines: Iterator[str], closing: str) -> Iterator[str]:
    fence = closing.lstrip(" \t>")
    deepest, quotes = len(closing) - len(fence) + 3, closing.count(">")
    for line in lines:
        yield line
        if 0 <= line.find(fence) <= deepest and not line.strip(f" \t>{fence[0]}") and line.count(">") == quotes:
            return
