"""The zip archive of XML parts that Office, OpenDocument and EPUB files are, opened within the limits."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ExpatError

from sitewell import limits
from sitewell.errors import PageError
from sitewell.extraction.allowance import report_progress
from sitewell.extraction.documents.converted import Properties
from sitewell.media import DocumentFormat

_MOST_PARTS = 20_000
_MOST_UNPACKED_BYTES = 250 * limits.MB
_MOST_XML_BYTES = 40 * limits.MB
_MOST_TAGS = 2_000_000
_MOST_STREAMED_TAGS, _MOST_HELD_TAGS = 16_000_000, 500_000
_STREAMED = ("xlsx", "ods")  # Their XML is never held whole.
_XML_SUFFIXES = (".xml", ".rels", ".xhtml", ".html", ".htm")
_CHUNK_BYTES = 1 << 16


class Archive:
    def __init__(self, body: bytes, format_: DocumentFormat) -> None:
        self._label = f"the {format_.upper()} file"
        with self.naming_damage():
            self._zip = zipfile.ZipFile(io.BytesIO(body))
        self._parts = {part.filename.lower(): part for part in self._zip.infolist()}  # Office ignores letter case.
        # The declared sizes can be trusted, as reading stops at a part that outgrows its own.
        if len(self._parts) > _MOST_PARTS or self._size(("",)) > _MOST_UNPACKED_BYTES:
            raise self._too_large(f"{_MOST_UNPACKED_BYTES // limits.MB} MB or {_MOST_PARTS:,} parts")
        if format_ not in _STREAMED and self._size(_XML_SUFFIXES) > _MOST_XML_BYTES:
            raise self._too_large(f"{_MOST_XML_BYTES // limits.MB} MB of XML")

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    @property
    def names(self) -> list[str]:
        return [part.filename for part in self._parts.values()]

    def refuse_if_too_intricate(self) -> None:
        """For a reader that makes a tree of every part."""
        names = [name for name in self._parts if name.endswith(_XML_SUFFIXES)]
        if sum(chunk.count(b"<") for name in names for chunk in self.chunks(name)) > _MOST_TAGS:
            raise self._too_large(f"{_MOST_TAGS:,} tags")

    def chunks(self, name: str) -> Iterator[bytes]:
        if name not in self:
            raise PageError(f"{self._label} is broken: it lacks its part {name}")
        with self.naming_damage(), self._zip.open(self._parts[name.lower()]) as part:
            while chunk := part.read(_CHUNK_BYTES):
                yield chunk

    def read(self, name: str) -> bytes:
        return b"".join(self.chunks(name))

    def tree(self, name: str) -> Element:
        """An empty element if there is no such part."""
        if name not in self:
            return Element("")
        xml = self.read(name)
        if xml.count(b"<") > _MOST_TAGS:
            raise self._too_large(f"{_MOST_TAGS:,} tags")
        with self.naming_damage():
            return ElementTree.fromstring(xml)

    def stream(self, name: str, wanted: tuple[str, ...]) -> Iterator[Element]:
        """The elements with these local names as each ends, which is also when its memory is given back."""
        parser: ElementTree.XMLPullParser[Element] = ElementTree.XMLPullParser()
        endings = tuple(f"}}{each}" for each in wanted)
        tags = held = 0
        for chunk in self.chunks(name):
            tags, held = tags + chunk.count(b"<"), held + chunk.count(b"<")
            if tags > _MOST_STREAMED_TAGS or held > _MOST_HELD_TAGS:
                raise self._too_large(f"{_MOST_STREAMED_TAGS:,} tags in a part, or {_MOST_HELD_TAGS:,} in a row")
            parser.feed(chunk)
            for event in parser.read_events():
                element = event[-1]
                if isinstance(element, Element) and element.tag.endswith(endings):
                    yield element
                    element.clear()
                    held = 0
            report_progress()
        parser.close()

    def relations(self, name: str) -> dict[str, tuple[str, str]]:
        """What an Office part refers to, by id: the kind of thing, and its part or URL."""
        folder, file = posixpath.split(name)
        found = {}
        for relation in self.tree(posixpath.join(folder, "_rels", f"{file}.rels")):
            target = relation.get("Target", "")
            if relation.get("TargetMode") != "External":
                target = part_at(name, target)
            found[relation.get("Id", "")] = relation.get("Type", "").rpartition("/")[2], target
        return found

    def properties(self, name: str) -> Properties:
        """All three families write Dublin Core, or nearly."""
        values = {local_name(each.tag): each.text for each in reversed(list(self.tree(name).iter())) if each.text}
        created = values.get("created") or values.get("creation-date")
        return Properties(
            title=values.get("title"),
            description=values.get("description") or values.get("subject"),
            language=values.get("language"),
            author=values.get("initial-creator") or values.get("creator"),
            published=created or values.get("date"),
            modified=values.get("modified") or (created and values.get("date")),
        )

    @contextmanager
    def naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (ElementTree.ParseError, ExpatError) as error:
            raise PageError(f"{self._label} is broken: its XML is damaged ({error})") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
            raise PageError(f"{self._label} is broken: its archive is damaged or cut short") from None
        except (ValueError, IndexError) as error:
            raise PageError(f"{self._label} is broken: {error}") from None

    def _size(self, suffixes: tuple[str, ...]) -> int:
        return sum(part.file_size for name, part in self._parts.items() if name.endswith(suffixes))

    def _too_large(self, most: str) -> PageError:
        return PageError(f"{self._label} is too large: it unpacks to more than {most}")


def part_at(base: str, href: str) -> str:
    """The name of the part that a link in the part `base` leads to."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(base), unquote(href))).lstrip("/")


def local_name(name: str) -> str:
    return name.rpartition("}")[2]
