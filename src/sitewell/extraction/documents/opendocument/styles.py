"""What an OpenDocument file's styles say of its text, and the numbers that its lists and headings show."""

from functools import cache
from xml.etree.ElementTree import Element

from sitewell.extraction.documents.converted import is_fixed_width
from sitewell.extraction.documents.markup import numeral
from sitewell.extraction.documents.opendocument.package import FO, STYLE, TEXT

LEVELS = 10

_LONGEST_ANCESTRY = 10


class Styles:
    def __init__(self, *parts: Element) -> None:
        self._styles = {each.get(f"{STYLE}name"): each for part in parts for each in part.iter(f"{STYLE}style")}
        self._lists = {
            each.get(f"{STYLE}name") if kind == "list" else None: each
            for part in parts
            for kind in ("list", "outline")
            for each in part.iter(f"{TEXT}{kind}-style")
        }
        self.ancestry, self.tags = cache(self._ancestry), cache(self._tags)

    def list_levels(self, name: str | None) -> dict[int, Element]:
        """With no name, those that number the headings."""
        return {int(level.get(f"{TEXT}level", "1")) - 1: level for level in self._lists.get(name, ())}

    def list_style_of(self, paragraph_style: str | None) -> str | None:
        names = (self._styles[name].get(f"{STYLE}list-style-name") for name in self.ancestry(paragraph_style))
        return next((name for name in names if name is not None), None)

    def _ancestry(self, name: str | None) -> tuple[str, ...]:
        names: list[str] = []
        while name and name in self._styles and len(names) < _LONGEST_ANCESTRY:
            names.append(name)
            name = self._styles[name].get(f"{STYLE}parent-style-name")
        return tuple(names)

    def _tags(self, *names: str | None) -> tuple[str, ...] | None:
        """The HTML tags of text in these styles, from the outermost in. None if it is hidden."""
        look: dict[str, str] = {}
        for name in names:
            for ancestor in reversed(self.ancestry(name)):
                for properties in self._styles[ancestor].iterfind(f"{STYLE}text-properties"):
                    look |= properties.attrib
        if look.get(f"{TEXT}display") == "none":
            return None
        position = (look.get(f"{STYLE}text-position") or "0").split()[0].removesuffix("%")
        tags = {
            "code": is_fixed_width(look.get(f"{STYLE}font-name") or look.get(f"{FO}font-family", "")),
            "sub": position == "sub" or position.startswith("-"),
            "sup": position == "super" or position[0] in "123456789",
            "b": look.get(f"{FO}font-weight") in ("bold", "700", "800", "900"),
            "i": look.get(f"{FO}font-style") == "italic",
            "s": look.get(f"{STYLE}text-line-through-style", "none") != "none",
        }
        return tuple(tag for tag, is_on in tags.items() if is_on)


class ListCounter:
    """Counts through one list, which other paragraphs may interrupt."""

    def __init__(self) -> None:
        self._counts: list[int] = []

    def next_label(self, levels: dict[int, Element], depth: int, start: str | None) -> str | None:
        """None for a bullet."""
        depth = min(depth, LEVELS - 1)
        is_first = len(self._counts) <= depth
        del self._counts[depth + 1 :]
        while len(self._counts) <= depth:
            self._counts.append(int(levels.get(len(self._counts), Element("")).get(f"{TEXT}start-value", "1")))
        self._counts[depth] = int(start) if start else self._counts[depth] + (not is_first)

        level = levels.get(depth)
        if level is None or level.get(f"{STYLE}num-format") is None:
            return None
        if not level.get(f"{STYLE}num-format"):
            return ""
        shown = range(max(depth + 1 - int(level.get(f"{TEXT}display-levels", "1")), 0), depth + 1)
        formats = {each: levels.get(each, level).get(f"{STYLE}num-format") for each in shown}
        number = ".".join([numeral(self._counts[each], style) for each, style in formats.items() if style])
        return level.get(f"{STYLE}num-prefix", "") + number + level.get(f"{STYLE}num-suffix", "")
