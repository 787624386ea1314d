"""Real documents whose source text is known.

Debian ships some manuals both as HTML and as PDF or EPUB. LibreOffice and Chromium write the rest, from pages of the
PostgreSQL manual.
"""

import csv
import gzip
import re
import shutil
import subprocess
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

import turbohtml
from manuals import CACHE, folder_of, unpacked
from playwright.sync_api import sync_playwright

FOLDER = CACHE / "documents"

_HISTORY, _R = "doc/debian-history/docs/project-history", "R/doc/manual"
# The package, the file, and its source, all under usr/share.
_SHIPPED = [
    ("maint-guide", "doc/maint-guide/maint-guide.en.pdf", "doc/maint-guide/html/*.html"),
    ("maint-guide-ja", "doc/maint-guide-ja/maint-guide.ja.pdf", "doc/maint-guide-ja/html/*.html"),
    ("maint-guide-ru", "doc/maint-guide-ru/maint-guide.ru.pdf", "doc/maint-guide-ru/html/*.html"),
    ("maint-guide-zh-cn", "doc/maint-guide-zh-cn/maint-guide.zh-cn.pdf", "doc/maint-guide-zh-cn/html/*.html"),
    ("debian-reference-en", "debian-reference/debian-reference.en.pdf", "debian-reference/*.en.html"),
    ("debian-faq", "doc/debian/FAQ/debian-faq.en.pdf.gz", "doc/debian/FAQ/*.en.html"),
    *[("debian-history", f"{_HISTORY}.{each}.pdf", f"doc/debian-history/docs/*.{each}.html") for each in ("de", "fr")],
    *[("debian-history", f"{_HISTORY}.{each}.epub", f"doc/debian-history/docs/*.{each}.html") for each in ("en", "ja")],
    *[("r-doc-pdf", f"{_R}/{name}.pdf", f"{_R}/{name}.html") for name in ("R-data", "R-lang")],
]
_PAGES = [
    *("datatype-numeric", "datatype-datetime", "ddl-priv", "multibyte", "explicit-locking", "transaction-iso"),
    *("catalog-pg-class", "storage-page-layout", "sql-syntax-lexical", "runtime-config-logging", "datatype-net-types"),
    *("different-replication-solutions", "datatype-geometric", "errcodes-appendix", "limits", "datatype-json"),
]
_PRINT_STYLES = {
    "grid": "td, th { border: 1px solid; padding: 3px 6px }",
    "rows": "tr { border-bottom: 1px solid } td, th { padding: 4px 10px; vertical-align: top; text-align: left }",
    "zebra": "thead, tbody tr:nth-child(even) { background: #ddd } td, th { padding: 4px 10px }",
    "columns": "body { columns: 2; text-align: justify; font-size: 9pt } table, pre { column-span: all }"
    " td, th { padding: 4px 10px; vertical-align: top; text-align: left }",
}
_OPENDOCUMENT = "urn:oasis:names:tc:opendocument:xmlns"


class Sample(NamedTuple):
    group: str
    path: Path
    sources: list[str]  # HTML.


def samples() -> Iterator[Sample]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for package, file, pattern in _SHIPPED:
        shipped, path = unpacked(package) / "usr/share" / file, FOLDER / Path(file).name.removesuffix(".gz")
        path.write_bytes(gzip.decompress(shipped.read_bytes()) if file.endswith(".gz") else shipped.read_bytes())
        pages = sorted((unpacked(package.replace("-pdf", "-html")) / "usr/share").glob(pattern))
        yield Sample("PDF by TeX" if path.suffix == ".pdf" else "EPUB", path, [page.read_text() for page in pages])

    for index, name in enumerate(_PAGES):
        html, style = _plain_page(name), list(_PRINT_STYLES)[index % len(_PRINT_STYLES)]
        yield Sample("PDF by Chromium", _printed(f"{name}-{style}", html, _PRINT_STYLES[style]), [html])
        if index < 8:
            source = FOLDER / f"{name}.html"
            source.write_text(html.replace("<table>", f'<table border="{index % 2}" cellpadding="4" width="100%">'))
            text = _converted(source, "odt", "--infilter=HTML (StarWriter)")
            yield Sample("PDF by LibreOffice", _converted(text, "pdf"), [html])
            if index < 4:
                yield Sample("DOCX", _converted(text, "docx"), [html])
                yield Sample("ODT, RTF", _converted(text, "rtf") if index % 2 else text, [html])
        elif index < 11:
            yield _slides(name, html)
        elif index < 14:
            yield _sheet(name, html)


def _plain_page(name: str) -> str:
    page = turbohtml.parse((folder_of("postgresql") / f"{name}.html").read_text())
    page.remove(".navheader, .navfooter, .toc, .indexterm, colgroup")
    body = re.sub(r"</?(a|div|span)\b[^>]*>", "", page.select("body")[0].inner_html)
    body = re.sub(r' (?!colspan|rowspan)[\w-]+="[^"<>]*"(?=[^<>]*>)', "", body).replace("\u200b", "")
    return f'<!doctype html><html><head><meta charset="utf-8"><title>{name}</title></head><body>{body}</body></html>'


def _printed(name: str, html: str, style: str) -> Path:
    path = FOLDER / f"{name}.pdf"
    if not path.exists():
        common = "body { font: 10pt/1.3 sans-serif } table { border-collapse: collapse } pre { white-space: pre-wrap }"
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(offline=True)
            page.set_content(html.replace("</head>", f"<style>{common} {style}</style></head>"))
            margins = dict.fromkeys(("top", "bottom", "left", "right"), "2cm")
            page.pdf(path=path, format="A4", margin=margins, display_header_footer=True, print_background=True)
    return path


def _converted(source: Path, suffix: str, *flags: str) -> Path:
    path = source.with_suffix(f".{suffix}")
    if not path.exists():
        office = ["soffice", f"-env:UserInstallation={(FOLDER / 'profile').as_uri()}", "--headless", *flags]
        subprocess.run([*office, "--convert-to", suffix, "--outdir", FOLDER, source], check=True, capture_output=True)
    return path


def _sheet(name: str, html: str) -> Sample:
    table = max(turbohtml.parse(html).select("table"), key=lambda each: len(each.text))
    rows = [[" ".join(cell.text.split()) for cell in row.select("td, th")] for row in table.select("tr")]
    source = FOLDER / f"{name}.csv"
    with source.open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    truth = "<table>" + "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in rows)
    return Sample("XLSX", _converted(source, "xlsx", "--infilter=CSV:44,34,76,1,,,true"), [truth])


def _slides(name: str, html: str) -> Sample:
    """Each three paragraphs make a slide: its title, its text and its notes."""
    texts = [escape(" ".join(each.text.split())) for each in turbohtml.parse(html).select("body > p")]
    frame = (
        '<draw:frame presentation:class="{}" presentation:style-name="pr" svg:x="1cm" svg:y="{}cm" svg:width="25cm"'
        ' svg:height="3cm"><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>'
    ).format
    triples = list(zip(texts[::3], texts[1::3], texts[2::3], strict=False))
    pages = "".join(
        f"<draw:page>{frame('title', 1, title)}{frame('outline', 5, text)}"
        f"<presentation:notes>{frame('notes', 14, notes)}</presentation:notes></draw:page>"
        for title, text, notes in triples
    )
    names = {"draw": "drawing", "svg": "svg-compatible"} | {each: each for each in ("office", "text", "presentation")}
    spaces = " ".join(f'xmlns:{prefix}="{_OPENDOCUMENT}:{space}:1.0"' for prefix, space in names.items())
    source = FOLDER / f"{name}.fodp"
    source.write_text(
        f'<?xml version="1.0"?><office:document {spaces} office:version="1.2"'
        ' office:mimetype="application/vnd.oasis.opendocument.presentation">'
        f"<office:body><office:presentation>{pages}</office:presentation></office:body></office:document>"
    )
    return Sample("PPTX", _converted(source, "pptx"), ["".join(f"<p>{text}" for each in triples for text in each)])
