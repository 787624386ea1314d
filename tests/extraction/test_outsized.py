"""Whatever its shape, a page is refused quickly or read in bounded time."""

import time
import tracemalloc

import pytest
from converting import URL, content_of
from making_documents import docx, paragraph, row, xlsx

from sitewell.errors import PageError
from sitewell.extraction.documents.sheets.workbook import cell_name
from sitewell.extraction.reading import read
from sitewell.extraction.settings import RawPage, Settings
from sitewell.media import Kind

SECONDS = 10  # Each takes under one; what is quadratic would take minutes.


@pytest.fixture(autouse=True)
def bounded_time():
    started = time.process_time()
    yield
    assert time.process_time() - started < SECONDS


@pytest.mark.parametrize("opening", ["<div>", "<b>", "<blockquote>", "<ul><li>", "<table><tr><td>", "<pre>"])
def test_deep_nesting_keeps_its_words(opening):
    assert content_of(f"{opening}word " * 50_000).text.count("word") == 50_000


def test_spans_cannot_multiply_a_table():
    assert len(content_of("<table>" + "<tr><td rowspan=65000 colspan=1000>a" * 20_000).markdown) < 100_000


def test_a_long_listing_in_a_document():
    body = docx(paragraph("go()", font="Consolas") * 20_000)
    assert read(RawPage(body, Kind.DOCUMENT), Settings()).content.text.split("\n") == ["go()"] * 20_000


def test_a_page_cannot_forge_the_marks_of_the_writer():
    assert content_of("a\0b&#0;\ud803 %s <code>c</code><svg>\0</svg>").markdown == "ab\ufffd\ufffd %s `c`"


@pytest.mark.parametrize(
    ("make", "kind", "reason"),
    [
        (lambda: "<a href=/a>a</a>" * 1_000_000, Kind.HTML, "1,000,000 tags"),
        (lambda: "<a href=/a>a" * 200_001, Kind.HTML, "200,000 links"),
        (lambda: "[a](a)" * 1_000_000, Kind.MARKDOWN, "200,000 links"),
        (lambda: "a\n\n" * 1_000_000, Kind.TEXT, "400,000 lines"),
        (lambda: xlsx(f"<row>{'<c/>' * 600_000}</row>"), Kind.DOCUMENT, "500,000 in a row"),
        (lambda: docx("<w:p/>" * 7_000_000), Kind.DOCUMENT, "unpacks to more than 40 MB"),
        (
            lambda: xlsx("".join(row(n, **{cell_name(0, n)[:-1]: "a"}) for n in range(1, 1_500))),
            Kind.DOCUMENT,
            "2,000,000 cells",
        ),
    ],
)
def test_what_is_too_much_is_refused_with_the_limit(make, kind, reason):
    with pytest.raises(PageError, match=reason):
        read(RawPage(make(), kind, URL), Settings())


def test_long_urls_are_not_held_after_their_page():
    links = "".join(
        f'<p><a href="{number}">a link</a> <img src="data:,{number}{"d" * 3_000}">' for number in range(1_000)
    )
    content_of("<p>So that the imports are done.")
    tracemalloc.start()
    try:
        assert len(content_of(links, head=f'<base href="/{"d" * 3_000}/">').links) == 1_000
        assert tracemalloc.get_traced_memory()[0] < 1_000_000
    finally:
        tracemalloc.stop()
