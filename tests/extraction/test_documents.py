import pytest
from making_documents import docx, drawn, ole, opendocument, paragraph, pdf, pptx, read_file, xlsx, zipped

from sitewell.errors import PageError
from sitewell.media import OLE_START, document_format

TABLE = "| Plan | Price |\n| --- | --- |\n| Team | 10 |"
LOCK = f"/Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}>>> /ID [(a) (a)]"
HELLO = pdf(drawn("Hello", 72, 700))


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
    content = read_file(
        docx(f"{paragraph('Plans', 'Heading1')}{paragraph('Text')}<w:tbl>{''.join(rows)}</w:tbl>{code}")
    )
    assert content.markdown == f"# Plans\n\nText\n\n{TABLE}\n\n```\nif x < 0:\n    go()\n```"
    assert (content.title, content.author) == ("Plans", "Ada")


def test_pptx():
    content = read_file(pptx("Roadmap", "Ship it"))
    assert (content.title, content.markdown) == ("Roadmap", "## Roadmap\n\nShip it")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: pdf("", trailer=LOCK), "the PDF is encrypted"),
        (lambda: opendocument("text", "", manifest="<encryption-data/>"), "the ODT file is encrypted"),
        (lambda: opendocument("text", "<text:p>"), "the ODT file is broken"),
        (lambda: opendocument("spreadsheet", "<text:p>"), "the ODS file is broken"),
        (lambda: docx("<w:p>"), "the DOCX file is broken"),
        (lambda: xlsx('<row><c t="s"><v>7</v></c></row>'), "the XLSX file is broken"),
        (lambda: ole("Workbook"), "the XLS file is broken"),
        (lambda: rb"{\rtf1 Half", "the RTF file is broken"),
        (lambda: epub('<encryption><CipherReference URI="book/1.xhtml"/></encryption>'), "locked by DRM"),
        (lambda: HELLO[:60], "the PDF is broken"),
        (lambda: ole("EncryptedPackage"), "the Office file is encrypted"),
        (lambda: docx(paragraph("Text"))[:400], "the Office file is broken"),
        (lambda: OLE_START + bytes(600), "broken"),
        (lambda: docx(""), "holds no text"),
    ],
)
def test_a_file_that_cannot_be_read_fails_with_the_reason(make, reason):
    with pytest.raises(PageError, match=reason):
        read_file(make())


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_docx_numbering_is_as_shown():
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="{start}"/>'
        f'<w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for level, (start, kind, text) in enumerate(
            [(4, "decimal", "%1"), (1, "decimal", "%1.%2"), (1, "lowerLetter", "(%3)")]
        )
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="1">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
    )

    def clause(level, text):
        return f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr></w:pPr>{run(text)}</w:p>'

    body = clause(0, "Rent") + clause(1, "Due") + clause(2, "cash") + paragraph("Aside") + clause(1, "Late")
    assert read_file(docx(body, numbering=numbering)).text.split("\n\n") == [
        "4 Rent",
        "4.1 Due",
        "(a) cash",
        "Aside",
        "4.2 Late",
    ]


@pytest.mark.parametrize(
    ("body", "markdown"),
    [
        (run("10") + run("3", '<w:vertAlign w:val="superscript"/>'), "10<sup>3</sup>"),
        (run("shown") + run(" hidden", "<w:vanish/>") + run(" too", '<w:vanish w:val="0"/>'), "shown too"),
        (f"<w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins>{run('new')}</w:ins>", "new"),
        (f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('one ')}</w:p><w:p>{run('paragraph')}", "one paragraph"),
        (
            run("5")
            + "<w:r><w:noBreakHyphen/></w:r>"
            + run("7 ")
            + '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>',
            "5-7 ✓",
        ),
        (
            run("Pay ") + "<m:oMath><m:f><m:num><m:r><m:t>3</m:t></m:r></m:num>"
            "<m:den><m:r><m:t>4</m:t></m:r></m:den></m:f></m:oMath>",
            r"Pay $\frac{3}{4}$",
        ),
        (run("Days") + '<w:r><w:footnoteReference w:id="7"/></w:r>', "Days[1]\n\n[1] Pro rata."),
        (
            run("Text") + f"<w:r><w:pict><w:txbxContent>{paragraph('Boxed')}</w:txbxContent></w:pict></w:r>",
            "Text\n\nBoxed",
        ),
    ],
)
def test_docx_text_is_as_shown(body, markdown):
    footnotes = f'<w:footnote w:id="7">{paragraph("Pro rata.")}</w:footnote>'
    assert read_file(docx(f"<w:p>{body}</w:p>", footnotes=footnotes)).markdown == markdown


def test_a_deleted_row_is_left_out():
    rows = (
        f"<w:tr><w:trPr>{change}</w:trPr><w:tc>{paragraph(a)}</w:tc><w:tc>{paragraph(b)}</w:tc></w:tr>"
        for a, b, change in (("Plan", "Price", ""), ("Old", "5", "<w:del/>"), ("Team", "10", ""))
    )
    assert read_file(docx(f"<w:tbl>{''.join(rows)}</w:tbl>")).markdown == TABLE


@pytest.mark.parametrize(
    ("body", "markdown"),
    [
        (r"Caf\'e9 {\deleted old }new{\v  hidden}, 10{\super 3}\par", "Café new, 10<sup>3</sup>"),
        (r"{\stylesheet{\s1\b heading 1;}}\pard\s1 Rules\par\pard\plain Text\par", "# Rules\n\nText"),
        (r"Text{\shp{\*\shpinst{\shptxt Boxed\par}}}\par Next\par", "Text\n\nBoxed\n\nNext"),
    ],
)
def test_rtf(body, markdown):
    assert read_file(rf"{{\rtf1\ansi {body}}}".encode()).markdown == markdown


def test_odt():
    styles = (
        '<style:style style:name="up"><style:text-properties style:text-position="super 58%"/></style:style>'
        '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="1"'
        ' text:start-value="3"/><text:list-level-style-number text:level="2" style:num-format="a"'
        ' text:display-levels="2"/></text:list-style>'
    )
    inner = "<text:list><text:list-item><text:p>{}</text:p></text:list-item></text:list>".format
    body = (
        "<text:tracked-changes><text:p>Deleted</text:p></text:tracked-changes>"
        '<text:list text:style-name="L"><text:list-item>'
        f"<text:h>Rent</text:h>{inner('Due')}</text:list-item></text:list>"
        '<text:p>10<text:span text:style-name="up">3</text:span><text:note><text:note-citation>1</text:note-citation>'
        "<text:note-body><text:p>Note</text:p></text:note-body></text:note>"
        "<draw:frame><draw:text-box><text:p>Boxed</text:p></draw:text-box></draw:frame></text:p>"
        '<text:list text:style-name="L" text:continue-numbering="true">'
        f"<text:list-item>{inner('Late')}</text:list-item></text:list>"
    )
    blocks = read_file(opendocument("text", body, styles)).markdown.split("\n\n")
    assert blocks == ["# 3 Rent", "3.a Due", "10<sup>3</sup>[1]", "Boxed", "3.b Late", "[1] Note"]


def test_odp_with_notes():
    frame = '<draw:frame presentation:class="{}"><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>'.format
    notes = f"<presentation:notes>{frame('notes', 'Slowly')}</presentation:notes>"
    slides = (
        f"<draw:page>{frame('title', 'Plan')}{frame('page-number', 1)}{notes}</draw:page>"
        f"<draw:page>{frame('outline', 'End')}</draw:page>"
    )
    assert (
        read_file(opendocument("presentation", slides)).markdown
        == "## Plan\n\n> [!NOTE]\n> Slowly\n\n## Slide 2\n\nEnd"
    )


def epub(encryption="<encryption/>"):
    items = "".join(f'<item id="{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in (1, 2))
    spine = '<spine><itemref idref="2"/><itemref idref="1"/></spine>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
            "META-INF/encryption.xml": encryption,
            "book/all.opf": f"<package><title>Guide</title><manifest>{items}</manifest>{spine}</package>",
            "book/1.xhtml": '<html><head><title/></head><body><p><a href="2.xhtml">Läst</a></p></body></html>',
            "book/2.xhtml": "<html><body><h1 id='a'>First</h1></body></html>",
        }
    )


def test_epub_follows_its_spine():
    content = read_file(epub())
    assert (content.title, content.markdown, content.links) == ("Guide", "# First\n\nLäst", ())
    assert content.outline[0].anchor is None


def test_mhtml_has_the_links_of_the_page_that_was_saved():
    saved = (
        'From: <Saved by Blink>\nMIME-Version: 1.0\nContent-Type: multipart/related;\n\tboundary="b"\n\n--b\n'
        "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\nContent-Location: https://wiki.test/a/\n\n"
        '<meta charset=3Dutf-8><main><h1>Caf=C3=A9</h1><p><a href=3D"b">Me=\nnu</a> of the day</p></main>\n--b--\n'
    )
    content = read_file(saved.replace("\n", "\r\n").encode())
    assert content.markdown == "# Café\n\n[Menu](https://wiki.test/a/b) of the day"


def test_an_embedded_file_is_a_link():
    page = b'<p>Rota</p><embed src="/a.pdf"><object data="/b.pdf#page=2"></object><embed src="/c" type="video/mp4">'
    assert [link.rpartition("/")[2] for link in read_file(page, "text/html").links] == ["a.pdf", "b.pdf"]
