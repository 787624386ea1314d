import os

import pytest
from making_documents import PICTURE, drawn, pdf, read_file

from sitewell.errors import PageError
from sitewell.extraction.documents.pdf import ocr
from sitewell.page import Heading
from sitewell.search.chunking.chunks import chunks_of

TABLE = "| Plan | Price |\n| --- | --- |\n| Team | 10 |"
SENTENCE = "A paragraph that runs to the very end of its line is joined to the next, and so is a hy-"
ROWS = [["Room", "Seats", "Floor"], ["Oak", "12", "1"], ["Elm", "", "2"], ["Ash", "30", ""], ["Yew", "8", "3"]]
XS = [72, 172, 272, 372]


def test_pdf_headings_paragraphs_lists_and_code():
    content = read_file(
        pdf(
            drawn("Handbook", 72, 720, 20, "bold")
            + drawn(SENTENCE, 72, 690)
            + drawn("phenated word, if it is hyphenated.", 72, 678)
            + drawn("• One", 72, 650)
            + drawn("• Two", 72, 638)
            + drawn("if x < 0:", 72, 610, font="code")
            + drawn("go()", 96, 598, font="code")
        )
    )
    prose = f"{SENTENCE[:-1]}phenated word, if it is hyphenated."
    assert content.markdown == f"# Handbook\n\n{prose}\n\n- One\n- Two\n\n```\nif x < 0:\n    go()\n```"
    assert (content.title, content.outline) == ("Handbook", (Heading(1, "Handbook", "page=1"),))


@pytest.mark.parametrize("is_ruled", [True, False])
def test_pdf_tables(is_ruled):
    cells = drawn("Plan", 80, 706) + drawn("Price", 180, 706) + drawn("Team", 80, 686) + drawn("10", 180, 686)
    rules = [f"72 {y} m 272 {y} l S\n" for y in (680, 700, 720)] + [f"{x} 680 m {x} 720 l S\n" for x in (72, 172, 272)]
    assert read_file(pdf(cells + "".join(rules) * is_ruled)).markdown == TABLE


def test_pdf_running_headers_and_page_numbers_go():
    words = ["One.", "Two.", "Three."]
    pages = [drawn("Acme", 72, 760) + drawn(word, 72, 700) + drawn(str(n), 300, 40) for n, word in enumerate(words)]
    assert read_file(pdf(*pages)).markdown.split() == words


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
    content = read_file(pdf(drawn("Hello", 72, 700), information=information))
    assert (content.title, content.author, content.published) == (title, "Ada", "2024-05-06")


def cells(rows, top=700):
    places = ((text, x + 4, top - 14 - 20 * n) for n, row in enumerate(rows) for x, text in zip(XS, row, strict=False))
    return "".join(drawn(*place) for place in places if place[0])


def across(*ys, left=72):
    return "".join(f"{left} {y} m 372 {y} l S\n" for y in ys)


def down(bottom, top, xs=XS):
    return "".join(f"{x} {bottom} m {x} {top} l S\n" for x in xs)


def rows_in(content):
    lines = (line for line in content.markdown.split("\n") if line.startswith("|") and "---" not in line)
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]


GRID = across(*range(600, 701, 20)) + down(600, 700)


@pytest.mark.parametrize(
    "drawing",
    [
        pytest.param("", id="no rules"),
        pytest.param(GRID, id="grid"),
        pytest.param(across(700, 680, 600), id="level rules"),
        pytest.param(across(700, 680, 600) + down(600, 700), id="none between rows"),
        pytest.param(
            "q .8 g 72 680 300 20 re f Q\n" + across(*range(600, 701, 20)) + down(600, 680), id="shaded header"
        ),
        pytest.param("".join(f"{x} {y} 100 20 re S\n" for x in XS[:3] for y in range(600, 700, 20)), id="boxes"),
    ],
)
def test_cells_keep_their_columns(drawing):
    assert rows_in(read_file(pdf(drawing + cells(ROWS)))) == ROWS


@pytest.mark.parametrize("matrix", ["0 1 -1 0 760 0", "0 -1 1 0 -200 790", "-1 0 0 -1 612 792"])
def test_a_turned_page(matrix):
    assert rows_in(read_file(pdf(f"{matrix} cm\n{GRID}{cells(ROWS)}"))) == ROWS


def test_a_sentence_parts_two_tables():
    content = read_file(pdf(cells(ROWS) + drawn("Closed in May.", 76, 586) + cells(ROWS[:2], top=580)))
    assert rows_in(content) == ROWS + ROWS[:2]


def test_cells_centred_beside_one_of_three_lines():
    tall = "".join(drawn(text, 176, 666 - 12 * n) for n, text in enumerate(["Ten", "Or", "More"]))
    body = cells(ROWS[:1]) + drawn("Oak", 76, 654) + tall + drawn("1", 276, 654) + cells(ROWS[4:], top=640)
    assert rows_in(read_file(pdf(body))) == [ROWS[0], ["Oak", "Ten Or More", "1"], ROWS[4]]


def test_a_merged_cell_is_repeated():
    rules = across(700, 680, 640) + across(660, left=172) + down(640, 700)
    rows = [ROWS[0], ["Oak", "12", "1"], ["", "14", "2"]]
    assert rows_in(read_file(pdf(rules + cells(rows))))[2] == ["Oak", "14", "2"]


def test_a_cell_of_several_lines_without_rules():
    body = (
        cells([ROWS[0], ["Oak", "twelve, and six", "1"]])
        + drawn("more on request", 176, 654)
        + cells(ROWS[4:], top=648)
    )
    assert rows_in(read_file(pdf(body))) == [ROWS[0], ["Oak", "twelve, and six more on request", "1"], ROWS[4]]


@pytest.mark.parametrize("header", [[], ROWS[:1]])
def test_a_table_that_runs_over_pages_is_one_and_each_part_cites_its_page(header):
    more = [["Fir", "5", "4"], ["Box", "6", "5"]]
    content = read_file(pdf(cells(ROWS, top=200), cells(header + more, top=740)))
    assert rows_in(content) == ROWS + more
    assert content.markdown.count("| --- | --- | --- |") == 1
    first, second = chunks_of(content)
    assert (first.anchor, second.anchor) == ("page=1", "page=2")
    assert second.text == "| Room | Seats | Floor |\n| --- | --- | --- |\n| Fir | 5 | 4 |\n| Box | 6 | 5 |"


def test_a_chunk_cites_the_page_of_its_sentences():
    first = drawn("Rules", 72, 720, 20) + drawn("Bicycles are kept in the yard, and the gate is", 72, 100)
    content = read_file(pdf("", first, "", drawn("locked at night. Keys are at the desk.", 72, 700)))
    assert [(chunk.anchor, chunk.text) for chunk in chunks_of(content)] == [
        ("page=2", "# Rules\n\nBicycles are kept in the yard, and the gate is locked at night."),
        ("page=4", "Keys are at the desk."),
    ]


@pytest.mark.parametrize("is_line_by_line", [True, False])
def test_columns_are_read_in_turn(is_line_by_line):
    left = [
        "Visitors sign the book at the gate and",
        "wear a badge for as long as they are",
        "on the site, even in the canteen.",
    ]
    right = [
        "Drivers park behind the store and then",
        "leave their keys with the porter, who",
        "moves the vans when he needs to.",
    ]
    lines = [(text, x, 700 - 12 * n) for x, side in ((72, left), (300, right)) for n, text in enumerate(side)]
    lines.sort(key=lambda line: -line[2] * is_line_by_line)
    assert read_file(pdf("".join(drawn(*line) for line in lines))).markdown == f"{' '.join(left)}\n\n{' '.join(right)}"


def test_footnotes_and_numbered_lines_are_no_running_text():
    pages = [
        drawn(f"Chapter {name}", 72, 760)
        + drawn(str(n + 7), 500, 760)
        + drawn("Text.", 72, 700)
        + drawn(f"See form {form}.", 72, 60)
        for n, (name, form) in enumerate([("One", 12), ("Two", 40), ("Six", 3)])
    ]
    assert read_file(pdf(*pages)).text.split("\n\n") == [
        text for n in (12, 40, 3) for text in ("Text.", f"See form {n}.")
    ]


def test_right_to_left_text_keeps_its_numbers():
    shown = "םימי 30.5 דע PDF םלשל"
    assert read_file(pdf(drawn(shown, 300, 700, font="hebrew"))).markdown == "לשלם PDF עד 30.5 ימים"


def test_chinese_lines_are_joined_with_no_space():
    text = "访客须在门口登记并在整个参观期间佩戴证件离开时请将证件交还给值班人员"
    lines = (drawn(text[at : at + 15], 72, 700 - at, font="chinese") for at in range(0, len(text), 15))
    assert read_file(pdf("".join(lines))).markdown == text


def test_vertical_text_is_read_from_the_right():
    text = "访客须在门口登记并在整个参观期间佩戴证件"
    characters = (drawn(each, 300 - at // 10 * 15, 700 - at % 10 * 10, font="chinese") for at, each in enumerate(text))
    assert read_file(pdf("".join(characters))).markdown == text


def test_characters_drawn_alone_are_read_whatever_fonts_are_installed():
    text = "天天访客须在门口登记"
    characters = "".join(drawn(each, 72 + 10 * at, 600, font="chinese") for at, each in enumerate(text))
    spaced = drawn("Gate", 72, 700) + drawn(" ", 93, 700) + drawn("rules", 96, 700)
    assert read_file(pdf(spaced + characters)).markdown == f"Gate rules\n\n{text}"


def test_stretched_spaces_make_no_table():
    lines = ["may be renewed", "for one further", "term at most"]
    drawing = "".join(f"20 Tw {drawn(text, 72, 700 - 12 * n)}" for n, text in enumerate(lines))
    assert read_file(pdf(drawing)).markdown == " ".join(lines)


def test_a_filled_form():
    field = "<</Subtype /Widget /T ({}) /Rect [{} 695 {} 712] {}>>".format
    fields = field("a", 105, 200, "/FT /Tx /V (Ada)") + field("b", 300, 400, "/FT /Tx /Ff 8192 /V (secret)")
    body = pdf(drawn("Name:", 72, 700), page=f"/Annots [{fields}]", catalog="/AcroForm <</Fields []>>")
    assert read_file(body).markdown == "Name: Ada"


def test_without_ocr_scans_are_named(monkeypatch):
    monkeypatch.setattr(ocr, "has_ocr", lambda: False)
    content = read_file(pdf(drawn("Cover", 72, 700), PICTURE, PICTURE + drawn("Stamp", 72, 400), ""))
    assert content.unread_pages == (2, 3)
    assert "> [!WARNING]\n> Pages 2 to 3 were not read: scanned pictures need OCR" in content.markdown
    with pytest.raises(PageError, match="need OCR"):
        read_file(pdf(PICTURE))


@pytest.mark.skipif(not (ocr.has_ocr() or os.environ.get("CI")), reason="the ocr extra is not installed")
def test_ocr_reads_a_scan():
    content = read_file(ocr.scan_of("The tenant pays for water."))
    assert content.markdown.startswith(
        "The tenant pays for water.\n\n> [!WARNING]\n> Page 1 was scanned and read by OCR"
    )
    assert content.unread_pages == ()
