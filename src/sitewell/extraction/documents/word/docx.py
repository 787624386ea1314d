"""DOCX files."""

import io
import re
import zipfile

import turbohtml
from turbohtml import Element, Text

from sitewell.errors import PageError
from sitewell.extraction.documents.archives import Archive, local_name
from sitewell.extraction.documents.converted import Converted, is_fixed_width
from sitewell.extraction.documents.symbols import symbol
from sitewell.extraction.documents.word.model import MARKS, TAB, html_of, parsed

_TEXT_PART = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml", re.I)
_OFF = ("0", "false", "off")
_POSITIONS = {"superscript": "sup", "subscript": "sub"}

Look = dict[str, str]  # A run's font, position and visibility, where they are set.


def convert_docx(body: bytes) -> Converted:
    archive = Archive(body, "docx")
    archive.refuse_if_too_intricate()
    styles = _looks_of_styles(archive)
    edited = io.BytesIO()
    with zipfile.ZipFile(edited, "w") as copy:
        for name in archive.names:
            if _TEXT_PART.fullmatch(name):
                with archive.naming_damage():
                    copy.writestr(name, _as_shown(archive.read(name), styles))
            elif name.lower().endswith((".xml", ".rels")):  # Pictures would only take memory.
                copy.writestr(name, archive.read(name))
    return Converted(html_of(parsed(edited.getvalue(), "docx")), archive.properties("docProps/core.xml"))


def _looks_of_styles(archive: Archive) -> dict[str, Look]:
    own: dict[str, Look] = {}
    for style in archive.tree("word/styles.xml").iterfind("{*}style"):
        look = own[{local_name(key): value for key, value in style.items()}.get("styleId", "")] = {}
        for setting in (*style.iterfind("{*}basedOn"), *style.iterfind("{*}rPr/*")):
            values = {local_name(key): value for key, value in setting.items()}
            look[local_name(setting.tag)] = values.get("ascii") or values.get("val", "")
    looks: dict[str, Look] = {}
    for name, look in own.items():
        for _ in range(10):  # Styles can be based on each other in a ring.
            look = own.get(look.get("basedOn", ""), {}) | {key: each for key, each in look.items() if key != "basedOn"}
        looks[name] = {key: look[key] for key in ("rFonts", "vertAlign", "vanish") if key in look}
    return looks


def _as_shown(xml: bytes, styles: dict[str, Look]) -> str:
    """Accepts the tracked changes that anydoc does not, drops hidden text, and marks raised text and code."""
    try:
        tree = turbohtml.parse_xml(xml.decode("utf-16" if xml[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
    except turbohtml.HTMLParseError as error:
        raise PageError(f"the DOCX file is broken: its XML is damaged ({error})") from None
    root = next(node for node in tree.children if isinstance(node, Element))
    editor = _Editor(root, styles)
    editor.accept_deletions()
    editor.spell_out_characters()
    editor.mark_runs()
    return root.serialize(turbohtml.Html(xml=True))


class _Editor:
    def __init__(self, root: Element, styles: dict[str, Look]) -> None:
        self._root, self._styles = root, styles
        self._w = root.tag[: root.tag.find(":") + 1]  # The prefix of Word's names.

    def accept_deletions(self) -> None:
        for mark in self._all("del", "moveFrom"):
            owner = mark.parent
            if not isinstance(owner, Element) or not isinstance(owner.parent, Element):
                continue
            if owner.tag == f"{self._w}trPr":
                owner.parent.extract()
            elif owner.parent.tag == f"{self._w}pPr" and isinstance(paragraph := owner.parent.parent, Element):
                self._join_to_next(paragraph, owner.parent)

    def spell_out_characters(self) -> None:
        for element in self._all("noBreakHyphen", "sym"):
            text = "-"
            if element.tag.endswith("sym"):
                text = symbol(self._value(element, "font"), int(self._value(element, "char") or "20", 16))
            self._replace(element, text)

    def mark_runs(self) -> None:
        w = self._w
        for paragraph in self._all("p"):
            style = self._child(self._child(paragraph, "pPr"), "pStyle")
            inherited = {} if style is None else self._styles.get(self._value(style), {})
            for run in self._runs(paragraph):
                look = inherited | self._look(run)
                if look.get("vanish", "0") not in _OFF:
                    run.extract()
                    continue
                is_code = is_fixed_width(look.get("rFonts", ""))
                tag = "code" if is_code else _POSITIONS.get(look.get("vertAlign", ""))
                for part in list(run.children) if tag else ():
                    if tag and isinstance(part, Element) and part.tag in (f"{w}t", f"{w}tab"):
                        self._replace(part, (part.text if part.tag == f"{w}t" else TAB).join(MARKS[tag]))

    def _join_to_next(self, paragraph: Element, settings: Element) -> None:
        """Its end was deleted, so what is left of it opens the next, and it takes no number."""
        following = next((node for node in paragraph.next_siblings if isinstance(node, Element)), None)
        if following is not None and following.tag == paragraph.tag:
            start = self._child(following, "pPr")
            for part in reversed([node for node in paragraph.children if node != settings]):
                following.insert(0, part) if start is None else start.insert_after(part)
            paragraph.extract()

    def _runs(self, parent: Element) -> list[Element]:
        """Also those in links, fields and insertions, but not those of a text box, which has its own paragraphs."""
        runs = []
        for child in parent.children:
            if isinstance(child, Element) and child.tag != f"{self._w}pPr":
                runs += [child] if child.tag == f"{self._w}r" else self._runs(child)
        return runs

    def _look(self, run: Element) -> Look:
        look: Look = {}
        settings = self._child(run, "rPr")
        for setting in () if settings is None else settings.children:
            if isinstance(setting, Element):
                name = setting.tag.removeprefix(self._w)
                if name == "rStyle":
                    look = self._styles.get(self._value(setting), {}) | look
                elif name in ("vanish", "vertAlign"):
                    look[name] = self._value(setting)
                elif name == "rFonts" and (font := self._value(setting, "ascii")):
                    look[name] = font
        return look

    def _replace(self, element: Element, text: str) -> None:
        element.replace_with(Element(f"{self._w}t", {"xml:space": "preserve"}, [Text(text)]))

    def _all(self, *names: str) -> list[Element]:
        return list(self._root.iter_elements(tuple(self._w + name for name in names)))

    def _child(self, parent: Element | None, name: str) -> Element | None:
        """Settings always come first in their element."""
        first = None if parent is None else next((each for each in parent.children if isinstance(each, Element)), None)
        return first if first is not None and first.tag == self._w + name else None

    def _value(self, element: Element, name: str = "val") -> str:
        return element.attr(self._w + name) or ""
