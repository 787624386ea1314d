"""What kind of thing a reply or a file is."""

import re
from enum import StrEnum


class Kind(StrEnum):
    HTML = "html"
    XHTML = "xhtml"
    MARKDOWN = "markdown"
    TEXT = "text"
    DOCUMENT = "document"
    OTHER = "other"


SNIFF_BYTES = 1024
PDF_START = b"%PDF-"
ZIP_START = b"PK\x03\x04"
OLE_START = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # Office files with a password, and those from before 2007.

_MARKDOWN_PATH = re.compile(r"\.(md|markdown)$|/llms(-full)?\.txt$", re.I)
_HTML_START = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html|head|body|!--|meta|title|h1|div|p)\b", re.I)
_DOCUMENT_TYPE = re.compile(r"application/(x-)?pdf|application/vnd\.openxmlformats-officedocument\..+")
_OFFICE_PARTS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"customXml/", b"word/", b"xl/", b"ppt/")
_UNSPECIFIC_TYPES = ("", "application/octet-stream", "binary/octet-stream", "application/xml", "text/xml")


def kind_of(media_type: str, path: str, head: bytes) -> Kind:
    """Judged by the leading bytes and the content type; the path only tells Markdown from plain text."""
    if head.lstrip().startswith((PDF_START, OLE_START)) or _DOCUMENT_TYPE.fullmatch(media_type):
        return Kind.DOCUMENT
    if head.startswith(ZIP_START):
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


def _is_office_archive(head: bytes) -> bool:
    return head[30:].startswith(_OFFICE_PARTS)  # The name of the archive's first member.
