"""Notes, tips and warnings, however a generator marks them up."""

import re

from turbohtml import Element, Text

_WORDS = {
    "NOTE": "note info information notice seealso see-also remark todo abstract example question",
    "TIP": "tip hint success check",
    "IMPORTANT": "important attention",
    "WARNING": "warning warn deprecated",
    "CAUTION": "caution danger error bug failure",
}
_ALERT_OF_WORD = {word: alert for alert, words in _WORDS.items() for word in words.split()}
_BY_ITSELF = frozenset({"note", "tip", "important", "warning", "caution", "danger", "attention"})
_BOX = re.compile(
    r" (?:\w++-)?(?:admonition(?:block)?|callout|alert|notecard|custom-block|hint|notices?|aside"
    r"|information-macro|editor-panel|admonish|blockquote-tag|template-box)(?:[-_]+(\w+))?(?= |$)"
)
_BOX_BY_ITSELF = frozenset({"admonition", "callout", "notecard", "nextra-callout", "ak-editor-panel"})
_COLOUR = re.compile(r"(?:^|[ :])_?(?:bg|is)-([a-z]+)")  # Utility classes name the kind only by its colour.
_WORD_OF_COLOUR = {"yellow": "warning", "amber": "warning", "red": "danger", "green": "tip", "blue": "note"}
_TITLE = "h1, h2, h3, h4, h5, h6, dt, summary, [class*=title i], [class*=heading i]"
_LONGEST_TITLE = 120


def alert_in(class_attribute: str) -> str | None:
    """The GFM alert that these classes stand for."""
    lowered = class_attribute.lower()
    classes = lowered.split()
    if variants := _BOX.findall(f" {lowered}"):
        colours = [_WORD_OF_COLOUR.get(colour, colour) for colour in _COLOUR.findall(lowered)]
        words = [*variants, *colours, *classes]
    else:
        words = list(filter(_BY_ITSELF.__contains__, classes))
    named = next(filter(None, map(_ALERT_OF_WORD.get, words)), None)
    return named or (None if _BOX_BY_ITSELF.isdisjoint(classes) else "NOTE")


def alert_of(box: Element) -> str:
    declared = box.attr("data-callout-type") or box.attr("data-panel-type") or box.attr("data-type") or ""
    return _ALERT_OF_WORD.get(declared.lower()) or alert_in(box.attr("class") or "") or named_by_opening(box) or "NOTE"


def named_by_opening(box: Element) -> str | None:
    """The alert that a box names in a first paragraph of one word, as writers do where Markdown has no alerts."""
    opening = box.select_one("p")
    words = opening.text.strip() if opening is not None else ""
    name = words.lower().strip("[!]:")
    return _ALERT_OF_WORD[name] if name in _BY_ITSELF and box.text.lstrip().startswith(words) else None


def settle_title(box: Element, alert: str) -> None:
    """A title that only repeats the alert's name goes; any other is made to stand out."""
    title = box.select_one("p" if named_by_opening(box) else _TITLE)
    if title is None or not (words := title.text.strip()) or not box.text.lstrip().startswith(words):
        if (label := box.attr("aria-label")) and label.upper() != alert and label not in box.text:
            box.insert(0, Element("dt", {}, [Text(label)]))
    elif words.strip("[!]:").upper() in (alert, "INFO"):
        title.extract()
    elif title.tag in ("p", "div") and len(words) <= _LONGEST_TITLE:
        title.tag = "dt"
