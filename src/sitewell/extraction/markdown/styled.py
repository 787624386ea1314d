"""What a style sheet would show and the text alone does not: gaps between words, icons and buttons."""

import re
from functools import lru_cache

from turbohtml import Element

from sitewell.extraction.html.appearance import is_in_a_sentence
from sitewell.extraction.html.visibility import SPOKEN_ONLY

_ICON_NAMES = ("class", "data-icon", "data-testid", "data-lucide", "data-feather", "icon", "name")
_SIGNS = (
    (re.compile(r"(?:^|[ _#:/-])(?:times|xmark|cross|close|cancel|clear|ban|x|no)(?:$|[ _.-])"), "✗"),
    (re.compile(r"(?:^|[ _#:/-])(?:check\d?|checkmark|tick|yes|done|ok)(?:$|[ _.-])"), "✓"),
)
# Utility classes, such as `translate-x-2` and `no-wrap`, name no icon.
_NOT_A_NAME = re.compile(
    r"\S*-x-(?:\d|\[|auto|full|px|hidden)\S*|(?:^|\s)(?:no|x|clear)-(?!circle|mark|lg|square)\S+|form-check\S*"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_YES_OR_NO = re.compile(r"(?:not |un)?(?:yes|no|included|available|supported|excluded|ja|nein|oui|non|sí)", re.I)

_OWN_BOX = re.compile(
    r"(?:^|[ _-])(?:badge|label|tag|chip|pill|type|required|optional|default|name|title|subtitle|price|amount|unit"
    r"|value|count|date|time|author|status|version|description|desc|block|[mp][lrsex]-[1-9\[]\S*)s?(?:$|[ _-])"
)
_OWN_NAME = re.compile(r"[A-Za-z]{3,}[-_]+[A-Za-z]|[a-z]{2}[A-Z][a-z]")
_MARGIN = re.compile(r"(?:margin|padding)(?:-left|-right|-inline\S*)?\s*:\s*[.0]*[1-9]|display\s*:\s*block")
_FIRST_UNSPACED_LETTER = "\u0e00"  # From Thai on, few scripts put spaces between words.

_CONTROL_LABEL = re.compile(
    r"\W*(?:cop(?:y|ied)\b.{0,30}|close|dismiss|share|print|menu|search|toggle\b.{0,30}|prev(?:ious)?|next|back"
    r"|(?:show|read|see|view|load) (?:more|less|all)\b.{0,20}|(?:expand|collapse)(?: all)?|run|edit|wrap|play|pause"
    r"|submit|cancel|ok|kopieren|copier|copiar|コピー|复制|[x\d]?)\W*",
    re.I,
)
_CONTROL = "[class*=copy i], [class*=clipboard i], [class*=close i], [class*=share i], [data-clipboard-target]"


def starts_a_word(span: Element) -> bool:
    """Whether a span that touches the one before it is a word apart, as a type or a badge after a name is.

    Editors split words between spans wherever the writer paused, so only a class or a style can say so.
    """
    before = span.previous_sibling
    if not isinstance(before, Element) or before.tag not in ("span", "code", "a", "b", "strong"):
        return False
    text = span.text
    if len(text) < 2 or len(before.text) < 2 or not text[0].isalnum() or text[0] >= _FIRST_UNSPACED_LETTER:
        return False
    if _is_a_box(span) or (before.tag == "span" and _is_a_box(before)):
        return True
    # Outside running text, spans with different names of their own are the fields of a record.
    names = {before.attr("class") or "", span.attr("class") or ""}
    is_named = before.tag == "span" and len(names) == 2 and all(map(_OWN_NAME.search, names))
    return is_named and span.closest("p") is None and not is_in_a_sentence(span) and not is_in_a_sentence(before)


def _is_a_box(span: Element) -> bool:
    return _names_a_box(span.attr("class") or "") or bool(_MARGIN.search(span.attr("style") or ""))


@lru_cache(maxsize=4096)
def _names_a_box(classes: str) -> bool:
    return bool(_OWN_BOX.search(_HUMP.sub(" ", classes).lower()))


@lru_cache(maxsize=4096)
def sign_named(names: str) -> str:
    """A tick or a cross, if an icon of these names draws one."""
    names = _NOT_A_NAME.sub(" ", _HUMP.sub("-", names).lower())
    return next((sign for name, sign in _SIGNS if name.search(names)), "")


def label_of_icon(icon: Element) -> str:
    """The words that a screen reader would say for it."""
    if label := icon.attr("aria-label") or icon.attr("alt") or icon.attr("title"):
        return " ".join(label.split())
    for twin in (icon.next_sibling, icon.previous_sibling):
        if type(twin) is Element and twin.matches(SPOKEN_ONLY):
            return " ".join(twin.text.split())
    return ""


def sign_of_icon(icon: Element) -> str:
    """What it says by itself, wherever it stands: yes or no."""
    names = [icon.attr(name) or "" for name in _ICON_NAMES]
    if icon.tag == "img":
        names = [(icon.attr("src") or "").rpartition("/")[2] if _is_small(icon) else ""]
    label = label_of_icon(icon)
    sign = sign_named(" ".join([*names, icon.text.strip()])[:300])
    return sign or (f"{label}:" if _YES_OR_NO.fullmatch(label) else "")


def _is_small(image: Element) -> bool:
    """Pictures have long file names, and may have "check" or "no" among their words."""
    name = (image.attr("src") or "").rpartition("/")[2].partition(".")[0]
    return len(name) <= 16 and len(re.split("[-_]", name)) <= 2 and not name.startswith("no")


def meaning_of_cell(cell: Element) -> str:
    """Tables that compare plans or features say yes and no with icons alone, or with a class on the cell."""
    if (spoken := cell.select_one(SPOKEN_ONLY)) is not None and spoken.text.strip():
        return spoken.text
    icons = [*cell.select("svg, i, span, div")[:4], cell]
    labels = [label_of_icon(icon) or sign_named(icon.attr("class") or "") for icon in icons]
    is_dash = cell.select_one("[class*=minus], [class*=-dash]") is not None
    return next(filter(None, labels), "–" * is_dash)


def only_works_the_page(button: Element) -> bool:
    """Whether it copies, closes or unfolds something, and so says nothing of its own."""
    if _CONTROL_LABEL.fullmatch(" ".join(button.text.split())):
        return True
    return button.matches(_CONTROL) and len(button.text.split()) < 4
