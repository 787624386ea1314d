"""What every OpenDocument file shares: its archive and its names."""

from sitewell.errors import PageError
from sitewell.extraction.documents.archives import Archive
from sitewell.media import DocumentFormat

_OASIS = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}"
OFFICE, TEXT, TABLE, STYLE, DRAW, PRESENTATION, FO = map(
    _OASIS.format, ("office", "text", "table", "style", "drawing", "presentation", "xsl-fo-compatible")
)
HREF = "{http://www.w3.org/1999/xlink}href"

_MANIFEST = "META-INF/manifest.xml"


def opened(body: bytes, format_: DocumentFormat) -> Archive:
    archive = Archive(body, format_)
    # Searched as bytes, since old files' manifests are not sound XML.
    if _MANIFEST in archive and b"encryption-data" in archive.read(_MANIFEST):
        raise PageError(f"the {format_.upper()} file is encrypted: it needs a password")
    return archive
