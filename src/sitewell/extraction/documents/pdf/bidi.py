"""Hebrew and Arabic, from the order in which they are shown to the order in which they are read."""

import re
from unicodedata import bidirectional, combining

Pieces = list[tuple[str, str]]  # Each is a style and the text of one glyph.

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufdf0-\ufefe]")

# A line as one letter for each of its pieces: R and L by direction, 9 for a number, `,` and `%` for what may be part
# of one, and n for the rest.
_NUMBER = r"%*9+(?:,9+)*%*"
_LEFT_TO_RIGHT_RUN = re.compile(rf"(?:{_NUMBER}[n,%]*)*L(?:[^R]*[L9]|)|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[^L]*R)?")
_BACKWARDS_LIGATURE = re.compile("[\u0622\u0623\u0625\u0627]\u0644|\u0647\u0644\u0644\u0627?")
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "9", "AN": "9", "CS": ",", "ES": ",", "ET": "%"}


def in_logical_order(pieces: Pieces, *, is_mirrored: bool) -> Pieces:
    """They come from the left, or on a mirrored page from the right."""
    strong = [kind for kind in (_kind(text) for _, text in pieces) if kind in "LR"]
    is_right_to_left = strong[0] == "R" if strong and strong[0] == strong[-1] else is_mirrored
    pieces = pieces if is_right_to_left == is_mirrored else pieces[::-1]
    return _with_brackets_righted(_with_runs_turned(pieces, is_right_to_left=is_right_to_left))


def ligature(letters: str) -> str:
    """PDFium gives the letters of one glyph backwards, or not, by how the font names them."""
    is_backwards = _BACKWARDS_LIGATURE.fullmatch(letters) or combining(letters[0])
    return letters[::-1] if is_backwards else letters


def _with_runs_turned(pieces: Pieces, *, is_right_to_left: bool) -> Pieces:
    pieces = list(pieces)
    kinds = "".join([_kind(text) for _, text in pieces])
    for run in (_LEFT_TO_RIGHT_RUN if is_right_to_left else _RIGHT_TO_LEFT_RUN).finditer(kinds):
        turned = pieces[run.start() : run.end()][::-1]
        pieces[run.start() : run.end()] = (
            turned if is_right_to_left else _with_runs_turned(turned, is_right_to_left=True)
        )
    return pieces


def _with_brackets_righted(pieces: Pieces) -> Pieces:
    """Files differ on whether a bracket is named by its shape or its meaning, so its neighbours decide."""
    texts = [" ", *(text for _, text in pieces), " "]
    righted, depth = [], 0
    for (style, text), before, after in zip(pieces, texts, texts[2:], strict=False):
        if pair := next((pair for pair in ("()", "[]") if text in tuple(pair)), None):
            opens = after[0].isalnum() and (not depth or before == " ")
            text, depth = pair[not opens], depth + 1 if opens else max(depth - 1, 0)
        righted.append((style, text))
    return righted


def _kind(text: str) -> str:
    return _CLASSES.get(bidirectional(text[0]), "n")
