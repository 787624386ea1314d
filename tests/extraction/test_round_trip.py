"""Any text survives the trip through Markdown, as markdown-it-py reads it back."""

from html import escape

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from markdown_it.token import Token

from sitewell.extraction.settings import Settings
from sitewell.extraction.webpages import read_fragment
from sitewell.page import Content

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
URL = "https://site.test/"
seeded = settings(max_examples=250, derandomize=True, database=None, deadline=None)

TROUBLE = [*"\\`*_~<>&[]()!#-+=|:.$%^@/\"' \n1aé語“€"]
TROUBLE += ["**", "```", "---", "1.", "&amp;", "<b>", "](", "[x]", "%s", "a@b.c"]
# Browsers show neither control characters nor soft hyphens and zero-width spaces.
CHARACTERS = st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\xad\u200b\ufeff")
texts = st.lists(st.one_of(*[st.sampled_from(TROUBLE)] * 6, CHARACTERS), max_size=10).map("".join)
words = texts.filter(str.split)


def wrapped(tag: str, inner: tuple[str, str]) -> tuple[str, str]:
    return f'<{tag} href="/to">{inner[0]}</{tag}>', inner[1]


# Inline HTML, and the text that it shows.
leaves = st.one_of(
    texts.map(lambda text: (escape(text), text)),
    texts.map(lambda text: (f"<code>{escape(text)}</code>", text)),
    st.just(("<br>", " ")),
)
phrases = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.builds(wrapped, st.sampled_from(["b", "i", "del", "a", "span"]), inner),
        st.lists(inner, min_size=2, max_size=4).map(lambda parts: tuple(map("".join, zip(*parts, strict=True)))),
    ),
    max_leaves=6,
).filter(lambda phrase: phrase[1].split())


def converted(html: str) -> Content:
    return read_fragment(html, URL, Settings())


def shown(inline: Token) -> str:
    pieces = (
        " " if child.type == "hardbreak" or (child.type, child.content) == ("html_inline", "<br>") else child.content
        for child in inline.children or ()
        if child.type != "html_inline" or child.content == "<br>"
    )
    return " ".join("".join(pieces).split())


def read_back(html: str) -> tuple[set[str], list[str]]:
    """The kinds of block, and the text of each."""
    tokens = READER.parse(converted(html).markdown)
    kinds = {token.tag or token.type for token in tokens if token.type != "inline"}
    return kinds, [shown(token) for token in tokens if token.type == "inline"]


def spaced(text: str) -> str:
    return " ".join(text.split())


@seeded
@given(phrases)
def test_in_a_paragraph(phrase):
    kinds, blocks = read_back(f"<p>{phrase[0]}</p>")
    assert (kinds, " ".join(blocks)) == ({"p"}, spaced(phrase[1]))


@seeded
@given(phrases)
def test_as_plain_text(phrase):
    assert spaced(converted(f"<p>{phrase[0]}</p>").text) == spaced(phrase[1])


@seeded
@given(phrases)
def test_in_a_heading(phrase):
    assert read_back(f"<h2>{phrase[0]}</h2>") == ({"h2"}, [spaced(phrase[1])])


@seeded
@given(phrases, words)
def test_in_a_cell(phrase, name):
    _, cells = read_back(f"<table><tr><th>{escape(name)}<th>b<tr><td>{phrase[0]}<td>d</table>")
    assert cells == [spaced(name), "b", spaced(phrase[1]), "d"]


@seeded
@given(words, words, st.sampled_from(["ul", "ol"]))
def test_in_list_items(first, second, tag):
    html = f"<{tag}><li>{escape(first)}<{tag}><li>{escape(second)}</{tag}></{tag}>"
    assert read_back(html) == ({tag, "li", "p"}, [spaced(first), spaced(second)])


@seeded
@given(words, words)
def test_in_a_link(label, query):
    content = converted(f'<a href="/p?{escape(query.replace("#", ""))}">x{escape(label)}</a>')
    inline = READER.parse(content.markdown)[1]
    assert [child.type for child in inline.children] == ["link_open", "text", "link_close"]
    assert shown(inline) == spaced(f"x{label}")
    assert READER.normalizeLinkText(inline.children[0].attrs["href"]).startswith(f"{URL}p?")


@seeded
@given(
    st.lists(texts | st.sampled_from(["\t", "    "])).map("".join),
    st.sampled_from(["{}", "<ol><li><p>Step</p>{}</ol>", "<blockquote>{}</blockquote>", '<div class="note">{}</div>']),
)
def test_in_a_code_block(middle, around):
    code = f"a{middle}z"
    tokens = READER.parse(converted(around.format(f"<pre>{escape(code)}</pre>")).markdown)
    assert [token.content for token in tokens if token.type == "fence"] == [f"{code}\n"]
