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
    CSV = "csv"  # With any separator. Unlike other documents, it cannot be told by its bytes.
    OPENAPI = "openapi"
    SITEMAP = "sitemap"  # Or a feed: a list of pages, and no page itself.
    OTHER = "other"


DOCUMENT_KINDS = (Kind.DOCUMENT, Kind.CSV)  # What `--documents` adds to a crawl.

# Each is also the usual suffix of such a file.
DocumentFormat = Literal[
    "pdf", "docx", "xlsx", "pptx", "doc", "xls", "ppt", "odt", "ods", "odp", "rtf", "epub", "mhtml"
]

SNIFF_BYTES = 1024
_PDF_START = b"%PDF-"
_RTF_START = b"{\\rtf"
_ZIP_START = b"PK\x03\x04"
OLE_START = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # Office files with a password, and those from before 2007.

_MARKDOWN_PATH = re.compile(r"\.(md|markdown)$|/llms(-full)?\.txt$", re.I)
_HTML_START = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html|head|body|!--|meta|title|h1|div|p)\b", re.I)
_DOCUMENT_TYPE = re.compile(
    r"application/((x-)?pdf|epub\+zip|vnd\.openxmlformats-officedocument\..+"
    r"|vnd\.oasis\.opendocument\.(text|spreadsheet|presentation)(-template)?)"
)
_DOCUMENT_PATH = re.compile(r"\.(od[tsp]|epub)$", re.I)
_OFFICE_PARTS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"customXml/", b"word/", b"xl/", b"ppt/")
_MHTML_START = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?content-type:\s*multipart/related", re.I)
_CSV_TYPE = re.compile(r"(text|application)/(x-)?(csv|tsv|(tab|comma)-separated-values)")
_CSV_PATH = re.compile(r"\.(csv|tsv|tab)$", re.I)
_EXCEL_TYPE = "application/vnd.ms-excel"  # Windows gives it to CSV files, and exports give it to HTML tables.
_WEB_PAGE_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype\s+html|html|table)\b", re.I)
_UNSPECIFIC_TYPES = ("", "application/octet-stream", "binary/octet-stream", "application/xml", "text/xml")

_SITEMAP_START = re.compile(
    rb"[\xef\xbb\xbf\xfe\xff]*+\s*+(?:<[?!](?:--.*?--|[^>]*+)>\s*+)*+"
    rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF(?=[^>]*/rss/))[\s>]",
    re.S,
)
_PACKED_SITEMAP_PATH = re.compile(r"(\.xml|sitemap[^/]*)\.gz$", re.I)
_TEXT_SITEMAP_PATH = re.compile(r"(sitemap|url)[^/]*\.txt$", re.I)
_TEXT_SITEMAP_START = re.compile(rb"(\xef\xbb\xbf)?\s*https?://\S+\s*(https?://|\Z)")

_OPENS_AS_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<|\xff\xfe|\xfe\xff")
_CLOSING_TAG = re.compile(rb"</\w+>")
_MARKDOWN_LINE = re.compile(rb"(?m)^(#{1,6} |```)")

_DATA_TYPE = re.compile(r"json|ya?ml|openapi")
_DATA_PATH = re.compile(r"\.(json|ya?ml)$", re.I)
_API_VERSION = re.compile(rb"""(?m)(^(\xef\xbb\xbf)?|[{,]\s*(?="))["']?(openapi|swagger)["']?\s*:\s*["']?[23]\.\d""")
_SORTED_API = re.compile(
    rb"""\W*(components\W+(schemas|securitySchemes|parameters|responses|examples|headers|requestBodies|callbacks)"""
    rb"""|(basePath|consumes)\b.*\b(definitions|paths|host)|info\W.*\bpaths)\b""",
    re.S,
)

_PROGRAM = re.compile(
    r"\.(pyi?|[cm]?js|jsx|tsx?|s?css|[ch]|[ch]pp|cc|cxx|cs|java|kt|scala|go|rs|rb|pl|php|lua|swift|sql"
    r"|sh|bash|zsh|bat|ps1)$",
    re.I,
)
_MARKUP = re.compile(rb"\A[\s\0\xef\xbb\xbf\xfe\xff]*<|<(!doctype|html|head|body|title)\b", re.I)

_FORMAT_OF_ZIP_FOLDER: dict[str, DocumentFormat] = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_FORMAT_OF_DECLARED_TYPE: dict[bytes, DocumentFormat] = {
    b"application/vnd.oasis.opendocument.text": "odt",
    b"application/vnd.oasis.opendocument.spreadsheet": "ods",
    b"application/vnd.oasis.opendocument.presentation": "odp",
    b"application/epub+zip": "epub",
}
_FORMAT_OF_OLE_STREAM: dict[str, DocumentFormat] = {
    "PowerPoint Document": "ppt",
    "WordDocument": "doc",
    "Workbook": "xls",
}
_ENCRYPTED = "the Office file is encrypted: it needs a password"


def kind_of(media_type: str, path: str, head: bytes) -> Kind:
    """Judged by the leading bytes and the content type; the path counts only where those say too little."""
    if head.lstrip().startswith((_PDF_START, _RTF_START, OLE_START)) or _DOCUMENT_TYPE.fullmatch(media_type):
        return Kind.DOCUMENT
    if head.startswith(_ZIP_START):
        return Kind.DOCUMENT if _is_document_archive(head) or _DOCUMENT_PATH.search(path) else Kind.OTHER
    if _MHTML_START.match(head):
        return Kind.DOCUMENT
    if _is_sitemap(path, head):
        return Kind.SITEMAP
    is_named_csv = media_type in ("text/plain", *_UNSPECIFIC_TYPES) and _CSV_PATH.search(path)
    if is_named_csv or media_type == _EXCEL_TYPE or _CSV_TYPE.fullmatch(media_type):
        return Kind.HTML if _WEB_PAGE_START.match(head) else Kind.CSV
    if media_type == "text/html":
        return Kind.HTML
    if media_type == "application/xhtml+xml":
        return Kind.XHTML
    if _is_api_description(media_type, path, head):
        return Kind.OPENAPI
    if media_type in ("text/markdown", "text/x-markdown"):
        return Kind.MARKDOWN
    if media_type in ("text/plain", *_UNSPECIFIC_TYPES) and _MARKDOWN_PATH.search(path):
        return Kind.MARKDOWN
    if media_type == "text/plain":
        return Kind.TEXT
    if media_type in _UNSPECIFIC_TYPES and _HTML_START.match(head.removeprefix(b"\xef\xbb\xbf")):
        return Kind.HTML
    return Kind.OTHER


def is_textual(media_type: str) -> bool:
    """Such as JSON, XML or a style sheet: no page, but fit to be shown as it is."""
    return media_type.startswith("text/") or media_type.endswith(("json", "xml", "yaml", "javascript"))


def kind_of_file(name: str, body: bytes) -> Kind:
    """A user gave it to be read, so text of no known type is taken for HTML or Markdown."""
    import mimetypes

    media_type = mimetypes.guess_type(name)[0]
    kind = kind_of(media_type or "", name, body[:SNIFF_BYTES])
    if kind is Kind.SITEMAP:
        return Kind.TEXT if media_type == "text/plain" else Kind.OTHER
    if media_type or kind is not Kind.OTHER:
        return kind
    if _OPENS_AS_HTML.match(body):
        return Kind.HTML
    if b"\0" in body[:SNIFF_BYTES]:
        return Kind.OTHER
    return Kind.HTML if _CLOSING_TAG.search(body) and not _MARKDOWN_LINE.search(body) else Kind.MARKDOWN


def _is_sitemap(path: str, head: bytes) -> bool:
    """Scripts that make them often leave the type at text/html."""
    if head.startswith(b"\x1f\x8b"):
        return _PACKED_SITEMAP_PATH.search(path) is not None
    if _TEXT_SITEMAP_START.match(head):
        return _TEXT_SITEMAP_PATH.search(path) is not None
    return _SITEMAP_START.match(head.replace(b"\0", b"")) is not None


def _is_api_description(media_type: str, path: str, head: bytes) -> bool:
    """The field that names the version comes first, unless the keys are sorted."""
    is_data = _DATA_TYPE.search(media_type) or _DATA_PATH.search(path)
    if not is_data and (media_type not in ("text/plain", *_UNSPECIFIC_TYPES) or "." in path.rpartition("/")[2]):
        return False
    return bool(_API_VERSION.search(head) or (is_data and _SORTED_API.match(head)))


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
    if body[:SNIFF_BYTES].lstrip().startswith(_RTF_START):
        return "rtf"
    if _MHTML_START.match(body[:SNIFF_BYTES]):
        return "mhtml"
    raise PageError("the document is broken: it does not begin as a PDF or Office file does")


def suffix_of(document: bytes) -> str:
    """Of a file that was read, and so is either whole or separated values."""
    try:
        return f".{document_format(document)}"
    except PageError:
        return ".tsv" if b"\t" in document[:SNIFF_BYTES] else ".csv"


def _format_of_zip(body: bytes) -> DocumentFormat:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            parts, declared = archive.infolist(), b""
            if any(part.flag_bits & 1 for part in parts):
                raise PageError(_ENCRYPTED)
            if "mimetype" in archive.namelist():
                with archive.open("mimetype") as part_:
                    declared = part_.read(SNIFF_BYTES).strip().removesuffix(b"-template")
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise PageError("the Office file is broken: its archive is damaged or cut short") from None
    if declared in _FORMAT_OF_DECLARED_TYPE:
        return _FORMAT_OF_DECLARED_TYPE[declared]
    for part in parts:
        folder = part.filename.partition("/")[0]
        if folder in _FORMAT_OF_ZIP_FOLDER:
            return _FORMAT_OF_ZIP_FOLDER[folder]
    raise PageError("the archive is not an Office, OpenDocument or EPUB file")


def _format_of_ole(body: bytes) -> DocumentFormat:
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


def _is_document_archive(head: bytes) -> bool:
    first_member = head[30:]  # Its name, and then its bytes.
    if first_member.startswith(b"mimetype"):
        return any(declared in first_member for declared in _FORMAT_OF_DECLARED_TYPE)
    return first_member.startswith(_OFFICE_PARTS)
