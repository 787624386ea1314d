"""Cuts a block that is too long for a chunk, at the places that harm it least."""

import re
from collections.abc import Iterable, Iterator

from sitewell.search.chunking.blocks import Block, closing_fence, is_table
from sitewell.search.prose import LINK

_BREAKS = (re.compile(r"[.!?;] |[。！？]|<br>"), re.compile(r"\s|[、，]"))
_HEADING_ROOM = 200  # Left free in each piece, so that the first can share a chunk with its heading.


def pieces_of(block: Block, limit: int) -> Iterator[str]:
    """Each piece of a table repeats its header, and each piece of code has its fences."""
    room, whole = limit - _HEADING_ROOM, "\n".join(block)
    if len(whole) <= room:
        yield whole
    elif is_table(block) and len(header := f"{block[0]}\n{block[1]}\n") < room // 2:
        for number, rows in enumerate(_packed(_within(block[2:], limit), room - len(header))):
            if len(header) + len(rows) <= limit:
                yield header + rows
            else:
                yield from (rows,) if number else (header.rstrip(), rows)
    else:
        yield from _packed(_within(block, limit), room)


def _within(parts: Iterable[str], limit: int) -> Iterator[str]:
    for part in parts:
        if len(part) <= limit:
            yield part
        elif "\n" in part:
            yield from _code_pieces(part, limit - _HEADING_ROOM)
        else:
            yield from _line_pieces(part, limit - _HEADING_ROOM)


def _packed(parts: Iterable[str], room: int) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for part in parts:
        if held and size + len(part) > room:
            yield "\n".join(held)
            held, size = [], 0
        held.append(part)
        size += len(part) + 1
    if held:
        yield "\n".join(held)


def _code_pieces(code: str, room: int) -> Iterator[str]:
    opening, *lines = code.split("\n")
    closing = closing_fence(opening) or ""
    if len(opening) > room // 4:
        return _packed(_within(code.split("\n"), room), room)
    if lines[-1].strip() == closing.strip():
        lines.pop()
    room -= len(opening) + len(closing) + 2
    short_lines = (piece for line in lines for piece in _line_pieces(line, room))
    return (f"{opening}\n{piece}\n{closing}" for piece in _packed(short_lines, room))


def _line_pieces(line: str, room: int) -> Iterator[str]:
    start = 0
    while len(line) - start > room:
        end = start + _best_break(line[start : start + 2 * room], room)
        yield line[start:end]
        start = end
    yield line[start:]


def _best_break(text: str, room: int) -> int:
    masked = LINK.sub(lambda link: "x" * len(link[0]), text)
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(masked, room // 2, room)]:
            return ends[-1]
    return room
