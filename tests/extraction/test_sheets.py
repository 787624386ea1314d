import pytest
from making_documents import opendocument, read_file, row, xlsx

from sitewell.errors import PageError

TABLE = "| Plan | Price |\n| --- | --- |\n| Team | 10 |"


def test_xlsx_with_a_title_above_its_header_row():
    rows = row(1, B="List of 2024") + row(3, B="Plan", C="Price") + row(4, B="Team", C="10")
    assert read_file(xlsx(rows)).markdown == f"## Prices\n\nList of 2024\n\n{TABLE}"


def test_xlsx_with_two_header_rows_and_a_line_break():
    rows = row(1, A="Plan", B="Price") + row(2, B="Month", C="Year") + row(3, A="Team\nplus", B="1", C="9")
    lines = read_file(xlsx(rows, merged="B1:C1")).markdown.split("\n")
    assert (lines[2], lines[4]) == ("| Plan | Price Month | Price Year |", "| Team<br>plus | 1 | 9 |")


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1.5, "[h]:mm", "36:00"),
        (420, "00000", "00420"),
        (0.5, "# ?/?", "1/2"),
        (0.375, "h:mm AM/PM", "9:00 AM"),
        (45418, "DD.MM.YYYY", "06.05.2024"),
        (45418, "dddd, d mmm", "Monday, 6 May"),
        (-1234.5, '"£"#,##0.00;("£"#,##0.00)', "(£1,234.50)"),
        (1001.005, "#,##0.00", "1,001.01"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012, "General", "123456789012"),
        (-1, "hh:mm", "-1"),
    ],
)
def test_a_value_is_as_shown(value, number_format, shown):
    assert (
        read_file(xlsx(f"<row><c><v>{value}</v></c></row>", number_format=number_format)).text == f"Prices\n\n{shown}"
    )


def test_lines_about_the_table_are_no_header():
    assert read_file(b"By:,Ada\n\na,b,c\n1,2,3", "text/csv").markdown.startswith("By: Ada\n\n| a | b | c |")


def test_no_row_is_cut():
    assert read_file(xlsx("<row><c><v>1</v></c></row>" * 10_000 + "<row><c><v>2</v></c></row>")).text.endswith("1\n2")


def test_ods_leaves_out_hidden_sheets_and_the_empty_rest():
    def sheet(name, *rows):
        cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
        rest = '<table:table-cell table:number-columns-repeated="16000"/>'
        filled = "".join(f"<table:table-row>{''.join(map(cell, each))}{rest}</table:table-row>" for each in rows)
        empty = f'<table:table-row table:number-rows-repeated="1000000">{rest}</table:table-row>'
        return f'<table:table table:name="{name}" table:style-name="{name}">{filled}{empty}</table:table>'

    hidden = '<style:style style:name="Pay"><style:table-properties table:display="false"/></style:style>'
    body = sheet("Pay", ["Secret"]) + sheet("Prices", ["Plan", "Price"], ["Team", "10"])
    assert read_file(opendocument("spreadsheet", body, hidden)).markdown == f"## Prices\n\n{TABLE}"


@pytest.mark.parametrize(
    "body",
    [
        'Café,Price\n"Tea, green","1,5"\n'.encode(),
        "Café;Price\r\nTea, green;1,5\r\n;\r\n".encode("cp1252"),
        "Café\tPrice\r\nTea, green\t1,5".encode("utf-16"),
        "sep=|\rCafé | Price\r\rTea, green|1,5|\r".encode("utf-8-sig"),
    ],
)
def test_separated_values_as_spreadsheets_save_them(body):
    assert read_file(body, "text/csv").markdown == "| Café | Price |\n| --- | --- |\n| Tea, green | 1,5 |"


def test_a_cell_stays_text():
    assert read_file(b'a,b\n<b>|*x*,"1\n2"', "text/csv").markdown.endswith(r"| \<b>\|\*x\* | 1<br>2 |")


def test_an_open_quotation_is_named():
    with pytest.raises(PageError, match="row 2 is never closed"):
        read_file(b'a,b\n"c,d\ne,f\n', "text/csv")


def test_one_string_cannot_fill_the_memory():
    body = xlsx('<row><c t="s"><v>0</v></c></row>' * 2_000, strings=f"<si><t>{'word ' * 6_000}</t></si>")
    with pytest.raises(PageError, match="30,000,000 characters"):
        read_file(body)
