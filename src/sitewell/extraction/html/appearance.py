"""Rewrites as plain HTML what a page shows by styles, drawings, fields and ruby."""

import re
from functools import lru_cache
from itertools import pairwise

from turbohtml import Element, Text

_STYLED = (
    "[style]:is([style*=line-through], [style*=white-space], [style*=font-family], [style*=flex], [style*=grid]),"
    " [class]:is([class*=flex], [class*=grid], [class*=whitespace-pre], [class*=strike], [class*=line-through],"
    " [class*=price i])"
)
_STRUCK_CLASS = re.compile(
    r"(?:^|\s)(?:(?:text-(?:decoration-)?)?line-through|(?:text-|is-)?strike(?:-?through|d|out)?"
    r"|(?:\S*[-_])?(?:(?:old|was|compare(?:-at)?|strike\w*)[-_]*price|price[-_]*(?:old|was|compare|strike\w*)))(?:\s|$)",
    re.I,
)
_ROW_CLASS = re.compile(r"(?:^|\s)(?:(?:sm|md|lg):|d-|tw-|is-)?(?:inline-)?(?:flex|grid)(?:\s|$)")
_ROW_STYLE = re.compile(r"display\s*:\s*(?:inline-)?(?:flex|grid)", re.I)
_STRUCK_STYLE = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through", re.I)
_KEEPS_LINES = re.compile(r"white-?space(?:\s*:\s*|-)(pre(?:-wrap|-line)?|break-spaces)", re.I)
_FIXED_WIDTH = re.compile(r"font-family\s*:[^;]*(?:mono(?!type)|courier|consolas|menlo|monaco)|\bfont-mono\b", re.I)
_CODE_BOX = "[class*=code-block i], [class*=codeblock i], [data-code-lang]"
_LONGEST_CODE_SPAN = 80

_RARE_TAGS = ("svg", "ruby", "select", "textarea", "input")
_TEXT_FIELDS = ("", "text", "url", "email", "tel", "number", "date", "time")
_MOST_OPTIONS = 30
_PARAGRAPHS = "p, li, td, th, dd, dt, h1, h2, h3, h4, h5, h6, figcaption, div, section, article, main, body"
_DRAWN_LABELS = "foreignObject:not(foreignObject *), text:not(switch *)"
_NO_DIAGRAM = "a, button, pre, mjx-container, [class*=MathJax], .katex"


def make_plain(root: Element) -> None:
    for element in root.select(_STYLED):
        style = element.attr("style")
        if (style or _is_telling(element.attr("class"))) and element.closest("pre, svg") is None:
            _apply_style(element, style or "", element.attr("class") or "")
    rubies = []
    for element in list(root.iter_elements(_RARE_TAGS)):
        match element.tag:
            case "svg":
                _read_drawing(element)
            case "ruby":
                rubies.append(element)
            case _:
                _show_value(element)
    _move_readings(rubies)


def is_in_a_sentence(element: Element) -> bool:
    """Whether words stand just before or after it, or the wrappers that hold nothing else."""
    for _ in range(3):
        for node in (element.previous_sibling, element.next_sibling):
            if type(node) is Text and any(map(str.isalpha, node.data)):
                return True
        parent = element.parent
        if not isinstance(parent, Element) or parent.tag not in ("span", "b", "strong", "em", "kbd"):
            break
        element = parent
    return False


@lru_cache(maxsize=4096)
def _is_telling(classes: str | None) -> bool:
    return bool(classes and any(each.search(classes) for each in (_STRUCK_CLASS, _ROW_CLASS, _KEEPS_LINES)))


def _apply_style(element: Element, style: str, classes: str) -> None:
    if (_STRUCK_STYLE.search(style) or _STRUCK_CLASS.search(classes)) and element.select_one("s, del") is None:
        if element.tag == "code":
            element.wrap(Element("s"))
        elif element.tag not in ("table", "tbody", "ul", "ol", "s", "del"):
            for part in element.select(":scope > td") if element.tag == "tr" else [element]:
                part.wrap_children(Element("s"))
    if _ROW_STYLE.search(style) or _ROW_CLASS.search(classes):
        _part_children(element)
    elif element.tag in ("div", "p", "span", "code"):
        _keep_lines(element, f"{style} {classes}")


def _part_children(row: Element) -> None:
    """Each child of a flex or grid box is a box of its own. Boxes of one letter each spell a word."""
    if len(row) < 2 or row.closest("code") is not None:
        return
    for before, after in pairwise(list(row)):
        if type(before) is Element and type(after) is Element and after.tag not in ("div", "sup", "sub"):
            left, right = before.text, after.text
            if len(left) > 1 and len(right) > 1 and right[0] not in ".,":
                after.insert_before(Text(" "))


def _keep_lines(element: Element, look: str) -> None:
    spacing, is_fixed_width = _KEEPS_LINES.search(look), _FIXED_WIDTH.search(look)
    if not (spacing or is_fixed_width) or element.select_one("pre, table, h1, h2, h3, p") is not None:
        return
    text = element.text.strip()
    has_lines = (spacing and "\n" in text) or element.select_one("br, div + div") is not None
    is_code = is_fixed_width or element.tag == "code" or element.closest(_CODE_BOX) is not None
    is_apart = not is_in_a_sentence(element)
    if is_code and is_apart and (has_lines or (spacing and element.closest(_CODE_BOX) is not None)):
        if spacing or (element.tag in ("div", "p") and element.select_one("a[href]") is None):
            if (holder := element.closest("[data-code-lang]")) is not None:
                element.attrs["data-language"] = holder.attr("data-code-lang")
            element.tag = "pre"
    elif is_fixed_width and element.tag == "span" and not is_apart and len(text) <= _LONGEST_CODE_SPAN:
        element.tag = "code"
    elif spacing and has_lines and not is_code:
        for node in [each for each in element.descendants if type(each) is Text and "\n" in each.data.strip()]:
            lines = [piece for line in node.data.split("\n") for piece in (Element("br"), Text(line))]
            node.replace_with(*lines[1:])


def _read_drawing(drawing: Element) -> None:
    """A diagram becomes its labels. An icon keeps only its names, as its paths slow every later walk."""
    if drawing.text.strip():
        labels = [" ".join(" ".join(label.strings).split()) for label in drawing.select(_DRAWN_LABELS)]
        labels = list(filter(None, labels))
        title = drawing.select_one(":scope > title")
        name = "" if title is None else " ".join(title.text.split())
        if labels and drawing.closest(_NO_DIAGRAM) is None and drawing.parent is not None:
            words = " · ".join(labels)
            tag = "span" if is_in_a_sentence(drawing) else "p"
            drawing.replace_with(Element(tag, {"class": "diagram"}, [Text(f"{name}: {words}" if name else words)]))
            return
        if name and not drawing.attr("aria-label"):
            drawing.attrs["aria-label"] = name
    if (symbol := next(drawing.iter_elements("use"), None)) is not None:
        drawing.attrs["data-icon"] = symbol.attr("href") or symbol.attr("xlink:href") or ""
    drawing.clear()


def _show_value(field: Element) -> None:
    if field.tag == "input":
        kind, value = (field.attr("type") or "").lower(), (field.attr("value") or "").strip()
        if value and kind in ("button", "submit", "reset") and is_in_a_sentence(field):
            field.replace_with(Text(value))
        elif value and kind in _TEXT_FIELDS and _is_for_reading(field):
            field.replace_with(Element("code", {}, [Text(value)]))
    elif field.tag == "textarea":
        if field.text.strip() and _is_for_reading(field):
            field.tag = "pre"
    else:
        options = [each for each in field.select("option") if each.text.strip() and each.attr("value") != ""]
        if len(options) > _MOST_OPTIONS or not (is_in_a_sentence(field) or field.closest("td, p") is not None):
            options = [each for each in options if each.attr("selected") is not None and _is_for_reading(field)]
        if options:
            field.replace_with(Text(f" {' / '.join(each.text.strip() for each in options)} "))


def _is_for_reading(field: Element) -> bool:
    """What a form is filled with is a prompt, a token or the visitor's own data, unless it cannot be changed."""
    return field.matches("[readonly], [disabled]") or field.closest("form, [role=search], nav, header") is None


def _move_readings(rubies: list[Element]) -> None:
    """Readings go to the end of their paragraph, so that the words stay whole and can be searched for."""
    notes: dict[Element, list[tuple[str, str]]] = {}
    for ruby in rubies:
        reading = "".join([each.text.strip() for each in ruby.select("rt")])
        ruby.remove("rt, rp, rtc")
        paragraph, word, before = ruby.closest(_PARAGRAPHS), ruby.text.strip(), ruby.previous_sibling
        if paragraph is None or not reading or ruby.closest("pre, code") is not None:
            continue
        known = notes.setdefault(paragraph, [])
        if known and type(before) is Element and before.tag == "ruby":
            word, reading = known[-1][0] + word, known.pop()[1] + reading
        known.append((word, reading))
    for paragraph, known in notes.items():
        note = Text(f" ({', '.join(f'{word}: {reading}' for word, reading in dict.fromkeys(known))})")
        if paragraph.tag.startswith("h"):
            paragraph.insert_after(Element("p", {}, [note]))
        else:
            paragraph.append(note)
