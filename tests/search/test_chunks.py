import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sitewell import extract
from sitewell.page import Content, Heading
from sitewell.search.chunking.chunks import MOST_CHARACTERS, chunk_entries, chunks_of
from sitewell.search.chunking.sections import cited_url
from sitewell.store.records import Document

DOCUMENT = Document("id", "docs.test/a", "https://docs.test/a", "A", 0, "", "", 1, 0, 0)
SENTENCE = "This sentence is here to take up some room. "


def of_html(html):
    return extract(f"<main>{html}</main>", url=DOCUMENT.url)


def texts(markdown):
    found = [chunk.text for chunk in chunks_of(Content(title="", markdown=markdown, text=""))]
    assert all(0 < len(text) <= MOST_CHARACTERS for text in found)
    return found


def code_in(markdown):
    return [token.content for token in MarkdownIt().parse(markdown) if token.type == "fence"]


def test_chunks_follow_the_headings_and_cite_their_anchors():
    content = of_html(
        """<h1>Guide</h1><p>Opening.</p><h2 id="set up">Set <code>up</code></h2><h3 id="linux">Linux</h3><p>Apt.</p>
        <h3>Other_*</h3><p>Pip.</p><h2 id="use">Use</h2><pre># not a heading\n\nrun</pre><h2 id="end">End</h2>"""
    )
    entries = list(chunk_entries(DOCUMENT._replace(name="My name"), content))
    assert [(each["heading"], each["url"].removeprefix(DOCUMENT.url)) for each in entries] == [
        ("Guide", ""),
        ("Guide > Set up > Linux", "#linux"),
        ("Guide > Set up > Other_*", "#set%20up"),
        ("Guide > Use", "#use"),
        ("Guide > End", "#end"),
    ]
    assert {each["title"] for each in entries} == {"My name"}
    assert "\n\n".join(each["text"] for each in entries) == content.markdown


def test_equal_headings_and_those_within_quotes_keep_their_own_anchors():
    content = of_html(
        """<h2 id="one">Example</h2><p>1</p><blockquote><h2 id="aside">Aside</h2><p>2</p></blockquote>
        <h2 id="two">Example</h2><p>3</p>"""
    )
    assert [chunk.anchor for chunk in chunks_of(content)] == ["one", "two"]


def test_an_authors_own_markdown():
    markdown = "Title\n=====\ntext\n## Closed ##\nmore\n~~~\n# comment\n```\n~~~\n## C#\nlast"
    content = Content(title="", markdown=markdown, text="", outline=(Heading(2, "Closed", "closed"),))
    assert [(chunk.heading, chunk.anchor) for chunk in chunks_of(content)] == [
        ("Title", None),
        ("Title > Closed", "closed"),
        ("Title > C#", None),
    ]


def test_a_route_of_a_single_page_app_is_not_broken_by_an_anchor():
    assert cited_url("https://a.test/#/guide", "intro") == "https://a.test/#/guide"
    assert cited_url("https://a.test/#/guide", "/guide?id=intro") == "https://a.test/#/guide?id=intro"


def test_ids_change_only_with_their_text():
    def ids(first, document=DOCUMENT):
        content = of_html(f"<h2>One</h2><p>{first}</p><h2>Two</h2><p>Same.</p><h2>Two</h2><p>Same.</p>")
        return [each["id"] for each in chunk_entries(document, content)]

    before, after = ids("Old."), ids(SENTENCE * 100, DOCUMENT._replace(id="other", name="Renamed", version=2))
    assert len(set(before)) == 3
    assert set(before) & set(after) == set(before[1:])
    assert not set(before) & set(ids("Old.", DOCUMENT._replace(key="docs.test/b")))


def test_code_that_fits_is_never_cut_even_within_a_list_or_a_quote():
    code = "\n\n".join(f"line {number} of the code" for number in range(70))
    block = f"<p>{SENTENCE * 30}</p><pre>{code}</pre>"
    markdown = of_html(f"{block}<ul><li>{block}</li><li>{block}</li></ul><blockquote>{block}</blockquote>").markdown
    assert [found for text in texts(markdown) for found in code_in(text)] == [f"{code}\n"] * 4


def test_code_over_the_limit_is_cut_between_lines_and_fenced_again():
    code = "".join(f"print({number})\n" for number in range(900))
    found = texts(f"## Listing\n\n```python\n{code}```")
    assert found[0].startswith("## Listing\n\n```python\n")
    assert all("```python\n" in text and text.endswith("\n```") for text in found)
    assert "".join(piece for text in found for piece in code_in(text)) == code


def test_a_long_table_is_cut_between_rows_and_repeats_its_header():
    header = "| Name | Meaning |\n| --- | --- |\n"
    rows = [f"| row {number} | {SENTENCE * (42 if number == 7 else 2)}|" for number in range(60)]
    found = texts(header + "\n".join(rows))
    assert all(text.startswith(header) for text in found)
    assert [row for text in found for row in text.removeprefix(header).split("\n")] == rows


def test_a_long_paragraph_is_cut_after_sentences_and_never_in_a_link():
    found = texts("See [a. b. c. d. e](https://docs.test/x) now. " * 200)
    assert len(found) > 1
    assert all(text.startswith("See [") and text.endswith("now. ") for text in found)


def test_a_signature_stays_with_its_description():
    found = texts("\n\n".join(f"**`function_{number}()`**\n\n{SENTENCE * 15}" for number in range(5)))
    assert [text[:17] for text in found] == [f"**`function_{number}()`*" for number in range(5)]


PIECES = ["\n", "\n\n", "# h", "```", "~~~~", "> ", "- ", "  ", "| a |", "| --- |", "**", "=", "x" * 700, "語。" * 400]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_is_kept_whole_and_within_the_limit(markdown):
    kept = iter("".join(texts(markdown)))
    assert all(letter in kept for letter in re.findall(r"\w", markdown))
