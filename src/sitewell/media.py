"""Tells the format of a reply or a file. Nothing else looks at leading bytes, media types or suffixes for that."""

import io
import re
from enum import StrEnum
from typing import Literal

from sitewell.errors import PageError


class Kind(StrEnum):
    HTML = "html"
    XHTML = "xhtml"
    MARKDOWN = "markdown"
    TEXT = "text"
    DOCUMENT = "document"
    OTHER = "other"


# Each is also the usual suffix of such a file.
OfficeFormat = Literal["docx", "xlsx", "pptx", "doc", "xls", "ppt"]
DocumentFormat = Literal["pdf"] | OfficeFormat

SNIFF_BYTES = 1024
_PDF_START = b"%PDF-"
_ZIP_START = b"PK\x03\x04"
OLE_START = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # Office files with a password, and those from before 2007.

_MARKDOWN_PATH = re.compile(r"\.(md|markdown)$|/llms(-full)?\.txt$", re.I)
_HTML_START = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html|head|body|!--|meta|title|h1|div|p)\b", re.I)
_DOCUMENT_TYPE = re.compile(r"application/(x-)?pdf|application/vnd\.openxmlformats-officedocument\..+")
_OFFICE_PARTS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"customXml/", b"word/", b"xl/", b"ppt/")
_UNSPECIFIC_TYPES = ("", "application/octet-stream", "binary/octet-stream", "application/xml", "text/xml")

_OPENS_AS_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<|\xff\xfe|\xfe\xff")
_CLOSING_TAG = re.compile(rb"</\w+>")
_MARKDOWN_LINE = re.compile(rb"(?m)^(#{1,6} |```)")

_PROGRAM = re.compile(
    r"\.(pyi?|[cm]?js|jsx|tsx?|s?css|[ch]|[ch]pp|cc|cxx|cs|java|kt|scala|go|rs|rb|pl|php|lua|swift|sql"
    r"|sh|bash|zsh|bat|ps1)$",
    re.I,
)
_MARKUP = re.compile(rb"\A[\s\0\xef\xbb\xbf\xfe\xff]*<|<(!doctype|html|head|body|title)\b", re.I)

_FORMAT_OF_ZIP_FOLDER: dict[str, OfficeFormat] = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_FORMAT_OF_OLE_STREAM: dict[str, OfficeFormat] = {
    "PowerPoint Document": "ppt",
    "WordDocument": "doc",
    "Workbook": "xls",
}
_ENCRYPTED = "the Office file is encrypted: it needs a password"


def kind_of(media_type: str, path: str, head: bytes) -> Kind:
    """Judged by the leading bytes and the content type; the path only tells Markdown from plain text."""
    if head.lstrip().startswith((_PDF_START, OLE_START)) or _DOCUMENT_TYPE.fullmatch(media_type):
        return Kind.DOCUMENT
    if head.startswith(_ZIP_START):
        return Kind.DOCUMENT if _is_office_archive(head) else Kind.OTHER
    if media_type == "text/html":
        return Kind.HTML
    if media_type == "application/xhtml+xml":
        return Kind.XHTML
    if media_type in ("text/markdown", "text/x-markdown"):
        return Kind.MARKDOWN
    if media_type in ("text/plain", *_UNSPECIFIC_TYPES) and _MARKDOWN_PATH.search(path):
        return Kind.MARKDOWN
    if media_type == "text/plain":
        return Kind.TEXT
    if media_type in _UNSPECIFIC_TYPES and _HTML_START.match(head.removeprefix(b"\xef\xbb\xbf")):
        return Kind.HTML
    return Kind.OTHER


def kind_of_file(name: str, body: bytes) -> Kind:
    """A user gave it to be read, so text of no known type is taken for HTML or Markdown."""
    import mimetypes

    media_type = mimetypes.guess_type(name)[0]
    kind = kind_of(media_type or "", name, body[:SNIFF_BYTES])
    if media_type or kind is not Kind.OTHER:
        return kind
    if _OPENS_AS_HTML.match(body):
        return Kind.HTML
    if b"\0" in body[:SNIFF_BYTES]:
        return Kind.OTHER
    return Kind.HTML if _CLOSING_TAG.search(body) and not _MARKDOWN_LINE.search(body) else Kind.MARKDOWN


def is_source_code(kind: Kind, path: str, body: bytes) -> bool:
    """Servers give a download any type, and a real page may be at /node.js."""
    suffix = _PROGRAM.search(path)
    if suffix is None or kind is Kind.TEXT:
        return suffix is not None
    is_run_by_server = suffix[1].lower() in ("php", "pl")
    return kind is Kind.HTML and not is_run_by_server and not _MARKUP.search(body[:SNIFF_BYTES])


def is_document_or_archive(body: bytes) -> bool:
    return body.lstrip().startswith((_PDF_START, _ZIP_START, OLE_START))


def document_format(body: bytes) -> DocumentFormat:
    """Of a whole file whose kind is DOCUMENT. Raises PageError, with the cause, if it has none."""
    if not body:
        raise PageError("the document is empty")
    if body.startswith(_ZIP_START):
        return _format_of_zip(body)
    if body.startswith(OLE_START):
        return _format_of_ole(body)
    if _PDF_START in body[:SNIFF_BYTES]:
        return "pdf"
    raise PageError("the document is broken: it does not begin as a PDF or Office file does")


def _format_of_zip(body: bytes) -> OfficeFormat:
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            parts = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise PageError("the Office file is broken: its archive is damaged or cut short") from None
    if any(part.flag_bits & 1 for part in parts):
        raise PageError(_ENCRYPTED)
    for part in parts:
        folder = part.filename.partition("/")[0]
        if folder in _FORMAT_OF_ZIP_FOLDER:
            return _FORMAT_OF_ZIP_FOLDER[folder]
    raise PageError("the archive is not a Word, PowerPoint or Excel file")


def _format_of_ole(body: bytes) -> OfficeFormat:
    """Only the top-level streams count: an embedded chart or document has its own, further down."""
    import olefile

    try:
        with olefile.OleFileIO(io.BytesIO(body)) as container:
            is_encrypted = container.exists("EncryptedPackage")
            found = [format_ for stream, format_ in _FORMAT_OF_OLE_STREAM.items() if container.exists(stream)]
    except Exception:  # noqa: BLE001 - olefile meets a damaged file with errors of many types.
        raise PageError("the Office file is broken: it is damaged or cut short") from None
    if is_encrypted:
        raise PageError(_ENCRYPTED)
    if not found:
        raise PageError("the file is broken, or is not a Word, PowerPoint or Excel file")
    return found[0]


def _is_office_archive(head: bytes) -> bool:
    return head[30:].startswith(_OFFICE_PARTS)  # The name of the archive's first member.
