import pytest
from converting import URL
from making_documents import PICTURE, docx, drawn, ole, paragraph, pdf, pptx, row, xlsx
from pdf_oxide import PdfDocument

from sitewell.errors import PageError
from sitewell.extraction.reading import read
from sitewell.extraction.settings import RawPage, Settings
from sitewell.media import OLE_START, SNIFF_BYTES, document_format, kind_of
from sitewell.page import Heading

TABLE = "| Plan | Price |\n| --- | --- |\n| Team | 10 |"
SENTENCE = "A paragraph that runs to the very end of its line is joined to the next, and so is a hy-"
HELLO = pdf(drawn("Hello", 72, 700))


def content_of(body):
    """As a server would send it that knows nothing of its type."""
    kind = kind_of("application/octet-stream", "/download", body[:SNIFF_BYTES])
    return read(RawPage(body, kind, URL), Settings()).content


def test_pdf_headings_paragraphs_lists_and_code():
    content = content_of(
        pdf(
            drawn("Handbook", 72, 720, 20, "bold")
            + drawn(SENTENCE, 72, 690)
            + drawn("phenated word.", 72, 678)
            + drawn("• One", 72, 650)
            + drawn("• Two", 72, 638)
            + drawn("if x < 0:", 72, 610, font="code")
            + drawn("go()", 96, 598, font="code")
        )
    )
    prose = f"{SENTENCE[:-1]}phenated word."
    assert content.markdown == f"# Handbook\n\n{prose}\n\n- One\n- Two\n\n```\nif x < 0:\n    go()\n```"
    assert (content.title, content.outline) == ("Handbook", (Heading(1, "Handbook", "page=1"),))


@pytest.mark.parametrize("is_ruled", [True, False])
def test_pdf_tables(is_ruled):
    cells = drawn("Plan", 80, 706) + drawn("Price", 180, 706) + drawn("Team", 80, 686) + drawn("10", 180, 686)
    rules = [f"72 {y} m 272 {y} l S\n" for y in (680, 700, 720)] + [f"{x} 680 m {x} 720 l S\n" for x in (72, 172, 272)]
    assert content_of(pdf(cells + "".join(rules) * is_ruled)).markdown == TABLE


def test_pdf_running_headers_and_page_numbers_go():
    words = ["One.", "Two.", "Three."]
    pages = [drawn("Acme", 72, 760) + drawn(word, 72, 700) + drawn(str(n), 300, 40) for n, word in enumerate(words)]
    assert content_of(pdf(*pages)).markdown.split() == words


@pytest.mark.parametrize(
    ("written", "title"),
    [
        (r"(Plans (2024) \(caf\351\))", "Plans (2024) (café)"),
        (f"<FEFF{'設定'.encode('utf-16-be').hex()}>", "設定"),
        ("(Microsoft Word - a.docx)", "page.html"),
    ],
)
def test_pdf_metadata(written, title):
    information = f"/Title {written} /Author (Ada) /CreationDate (D:20240506120000Z)"
    content = content_of(pdf(drawn("Hello", 72, 700), information=information))
    assert (content.title, content.author, content.published) == (title, "Ada", "2024-05-06")


def test_a_pdf_that_opens_without_a_password_is_read():
    assert content_of(PdfDocument.from_bytes(HELLO).to_bytes_encrypted("", "owner")).markdown == "Hello"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (HELLO, "pdf"),
        (docx(paragraph("Text")), "docx"),
        (pptx("word/document", "Text"), "pptx"),
        (xlsx(""), "xlsx"),
        (ole("WordDocument", embedded="Workbook"), "doc"),
        (ole("Workbook", embedded="EncryptedPackage"), "xls"),
        (ole("PowerPoint Document"), "ppt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_has_its_own_format_and_not_that_of_what_it_embeds(body, expected):
    assert document_format(body) == expected


def test_docx():
    rows = (
        f"<w:tr><w:tc>{paragraph(a)}</w:tc><w:tc>{paragraph(b)}</w:tc></w:tr>"
        for a, b in (("Plan", "Price"), ("Team", "10"))
    )
    code = paragraph("if x &lt; 0:", font="Consolas") + paragraph("    go()", font="Consolas")
    content = content_of(
        docx(f"{paragraph('Plans', 'Heading1')}{paragraph('Text')}<w:tbl>{''.join(rows)}</w:tbl>{code}")
    )
    assert content.markdown == f"# Plans\n\nText\n\n{TABLE}\n\n```\nif x < 0:\n    go()\n```"
    assert (content.title, content.author) == ("Plans", "Ada")


def test_pptx():
    content = content_of(pptx("Roadmap", "Ship it"))
    assert (content.title, content.markdown) == ("Roadmap", "## Roadmap\n\nShip it")


def test_xlsx_with_a_title_above_its_header_row():
    rows = row(1, B="List of 2024") + row(3, B="Plan", C="Price") + row(4, B="Team", C="10")
    assert content_of(xlsx(rows)).markdown == f"## Prices\n\nList of 2024\n\n{TABLE}"


def test_xlsx_with_two_header_rows_and_a_line_break():
    rows = row(1, A="Plan", B="Price") + row(2, B="Month", C="Year") + row(3, A="Team\nplus", B="1", C="9")
    lines = content_of(xlsx(rows, merged="B1:C1")).markdown.split("\n")
    assert (lines[2], lines[4]) == ("| Plan | Price Month | Price Year |", "| Team<br>plus | 1 | 9 |")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: PdfDocument.from_bytes(HELLO).to_bytes_encrypted("secret"), "the PDF is encrypted"),
        (lambda: pdf(PICTURE), "the PDF is scanned"),
        (lambda: HELLO[:60], "the PDF is broken"),
        (lambda: ole("EncryptedPackage"), "the Office file is encrypted"),
        (lambda: docx(paragraph("Text"))[:400], "the Office file is broken"),
        (lambda: OLE_START + bytes(600), "broken"),
        (lambda: docx(""), "holds no text"),
    ],
)
def test_a_file_that_cannot_be_read_fails_with_the_reason(make, reason):
    with pytest.raises(PageError, match=reason):
        content_of(make())
