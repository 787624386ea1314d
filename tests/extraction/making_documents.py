"""The smallest PDF and Office files that hold what a test needs."""

import io
import struct
import zipfile
from html import escape

from converting import URL

from sitewell.extraction.reading import read
from sitewell.extraction.settings import RawPage, Settings
from sitewell.media import OLE_START, SNIFF_BYTES, kind_of
from sitewell.page import Content

_FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "code": "Courier"}
_SCHEMAS = "http://schemas.openxmlformats.org"
_KINDS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_PROPERTIES = (
    f'<cp:coreProperties xmlns:cp="{_SCHEMAS}/package/2006/metadata/core-properties"'
    ' xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:creator>Ada</dc:creator></cp:coreProperties>'
)

PICTURE = "q 500 0 0 700 50 50 cm /Scan Do Q"


def drawn(text: str, x: float, y: float, size: float = 10, font: str = "plain") -> str:
    encoding = {"hebrew": "cp1255", "chinese": "utf-16-be"}.get(font, "cp1252")
    return f"BT /{font} {size} Tf {x} {y} Td <{text.encode(encoding).hex()}> Tj ET\n"


def pdf(*pages: str, information: str = "", page: str = "", catalog: str = "", trailer: str = "") -> bytes:
    """The keywords add entries to those dictionaries."""
    fonts = "".join(
        f"/{key} <</Type /Font /Subtype /Type1 /BaseFont /{name} /Encoding /WinAnsiEncoding>>"
        for key, name in _FONTS.items()
    )
    hebrew = " ".join(f"/uni{0x5D0 + index:04X}" for index in range(27))
    widths = f"/FirstChar 32 /LastChar 255 /Widths [{'500 ' * 224}]"
    fonts += (
        f"/hebrew <</Type /Font /Subtype /Type1 /BaseFont /David {widths} /Encoding <</Differences [224 {hebrew}]>>>>"
    )
    chinese = "/BaseFont /STSong-Light /CIDSystemInfo <</Registry (Adobe) /Ordering (GB1) /Supplement 2>>"
    fonts += f"/chinese <</Type /Font /Subtype /Type0 /Encoding /UniGB-UCS2-H /DescendantFonts [<<{chinese}>>]>>"
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<</Type /Catalog /Pages 2 0 R {catalog}>>",
        f"<</Type /Pages /Kids [{kids}] /Count {len(pages)}>>",
        f"<<{information}>>",
        _stream("00", "/Subtype /Image /Width 2 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8"),
    ]
    for drawing in pages:
        resources = f"/Resources <</Font <<{fonts}>> /XObject <</Scan 4 0 R>>>>"
        box = f"/MediaBox [0 0 612 792] {page}"
        objects += [
            f"<</Type /Page /Parent 2 0 R {box} {resources} /Contents {len(objects) + 2} 0 R>>",
            _stream(drawing),
        ]
    file, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = (
        f"trailer\n<</Size {len(objects) + 1} /Root 1 0 R /Info 3 0 R {trailer}>>\nstartxref\n{len(file)}\n%%EOF\n"
    )
    return (file + index + trailer).encode("latin-1")


def _stream(data: str, entries: str = "") -> str:
    return f"<<{entries} /Length {len(data)}>>\nstream\n{data}\nendstream"


def docx(body: str, **parts: str) -> bytes:
    """Each keyword is another part, such as `numbering`."""
    namespace = f'xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main" xmlns:m="{_SCHEMAS}/officeDocument/2006/math"'
    style = (
        '<w:style w:styleId="Heading1"><w:name w:val="heading 1"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>'
    )
    return _package(
        {
            "word/document.xml": f"<w:document {namespace}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": _relations(*((name, f"{name}.xml") for name in ("styles", *parts))),
            **{f"word/{name}.xml": f"<w:{name} {namespace}>{xml}</w:{name}>" for name, xml in parts.items()},
            "word/styles.xml": f"<w:styles {namespace}>{style}</w:styles>",
        }
    )


def paragraph(text: str, style: str = "Normal", font: str = "Arial") -> str:
    run = f'<w:r><w:rPr><w:rFonts w:ascii="{font}"/></w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{run}</w:p>'


def pptx(title: str, text: str) -> bytes:
    namespaces = (
        f'xmlns:p="{_SCHEMAS}/presentationml/2006/main" xmlns:a="{_SCHEMAS}/drawingml/2006/main" xmlns:r="{_KINDS}"'
    )
    shapes = "".join(
        f'<p:sp><p:nvSpPr><p:cNvPr id="2" name=""/><p:nvPr>{role}</p:nvPr></p:nvSpPr>'
        f"<p:txBody><a:p><a:r><a:t>{words}</a:t></a:r></a:p></p:txBody></p:sp>"
        for role, words in (('<p:ph type="title"/>', title), ("", text))
    )
    slides = '<p:sldIdLst><p:sldId id="256" r:id="r0"/></p:sldIdLst>'
    return _package(
        {
            "ppt/presentation.xml": f"<p:presentation {namespaces}>{slides}</p:presentation>",
            "ppt/_rels/presentation.xml.rels": _relations(("slide", "slides/slide1.xml")),
            "ppt/slides/slide1.xml": f"<p:sld {namespaces}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:sld>",
        }
    )


def xlsx(rows: str, merged: str = "", strings: str = "", number_format: str = "General") -> bytes:
    namespaces = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{_KINDS}"'
    merges = merged and f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>'
    sheets = '<sheets><sheet name="Prices" sheetId="1" r:id="r0"/></sheets>'
    return _package(
        {
            "xl/workbook.xml": f"<workbook {namespaces}>{sheets}</workbook>",
            "xl/_rels/workbook.xml.rels": _relations(
                ("worksheet", "worksheets/sheet1.xml"), ("styles", "styles.xml"), ("sharedStrings", "strings.xml")
            ),
            "xl/strings.xml": f"<sst {namespaces}>{strings}</sst>",
            "xl/styles.xml": f"<styleSheet {namespaces}><numFmts>"
            f'<numFmt numFmtId="164" formatCode="{escape(number_format)}"/>'
            '</numFmts><cellXfs><xf numFmtId="164"/></cellXfs></styleSheet>',
            "xl/worksheets/sheet1.xml": f"<worksheet {namespaces}><sheetData>{rows}</sheetData>{merges}</worksheet>",
        }
    )


def row(number: int, **cells: str) -> str:
    """Each keyword is a column's letters."""
    filled = (f'<c r="{name}{number}" t="inlineStr"><is><t>{text}</t></is></c>' for name, text in cells.items())
    return f'<row r="{number}">{"".join(filled)}</row>'


def _relations(*targets: tuple[str, str]) -> str:
    each = (
        f'<Relationship Id="r{index}" Type="{kind if "/" in kind else f"{_KINDS}/{kind}"}" Target="{target}"/>'
        for index, (kind, target) in enumerate(targets)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'


def _package(parts: dict[str, str]) -> bytes:
    """The first part is the main one."""
    about = (f"{_SCHEMAS}/package/2006/relationships/metadata/core-properties", "docProps/core.xml")
    common = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"/>',
        "_rels/.rels": _relations(("officeDocument", next(iter(parts))), about),
        "docProps/core.xml": _PROPERTIES,
    }
    return zipped(common | parts)


def zipped(parts: dict[str, str]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml, zipfile.ZIP_STORED if name == "mimetype" else None)
    return file.getvalue()


def opendocument(kind: str, body: str, styles: str = "", manifest: str = "") -> bytes:
    names = {"draw": "drawing"} | {name: name for name in ("office", "text", "table", "style", "presentation")}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in names.items())
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
            "content.xml": f"<office:document-content {spaces}><office:automatic-styles>{styles}"
            f"</office:automatic-styles><office:body>{body}</office:body></office:document-content>",
        }
    )


def read_file(body: bytes, media_type: str = "application/octet-stream", **settings: bool) -> Content:
    """As a server would send it that, by default, knows nothing of its type."""
    kind = kind_of(media_type, "/download", body[:SNIFF_BYTES])
    return read(RawPage(body, kind, URL), Settings(**settings)).content


def ole(stream: str, embedded: str = "") -> bytes:
    """A compound file with one empty stream. `embedded` names another, in a storage that is listed first."""
    none, end = 0xFFFFFFFF, 0xFFFFFFFE

    def entry(name: str, kind: int, right: int = none, child: int = none) -> bytes:
        encoded = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", encoded, len(encoded), kind, 1, none, right, child, end, 0)

    entries = [entry("Root Entry", 5, child=1), entry("Pool", 1, right=3, child=2), entry(embedded or "None", 2)]
    header = struct.pack("<8s16x5H10x8I", OLE_START, 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, end, 0, end, 0) + bytes(4)
    sectors = struct.pack("<2I", 0xFFFFFFFD, end)
    return header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + b"".join([*entries, entry(stream, 2)])
