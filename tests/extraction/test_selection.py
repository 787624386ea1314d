"""What is kept of a page that no known generator made."""

import os
import re
import subprocess
import sys
import time

import pytest

from sitewell.extraction.html.parsing import parse
from sitewell.extraction.reading import read
from sitewell.extraction.selection.context import in_context
from sitewell.extraction.selection.features import describe
from sitewell.extraction.selection.forest import MOST_TREES, TOP, Forest, Tree
from sitewell.extraction.selection.model import shipped_model
from sitewell.extraction.selection.scoring import cut_into_blocks
from sitewell.extraction.settings import RawPage, Settings

OPENING = (
    "<p>A backup copies every table to the bucket that you name, and can run while the database is in use."
    " It takes a few minutes for most teams, and nothing is locked in the meantime.</p>"
)
CLOSING = (
    "<p>When the copy is complete, the old snapshots are removed, starting with the oldest. You can restore any"
    " of those that remain, into the same database or into a new one.</p>"
)
LINKS = "".join(f'<li><a href="/{name}">Menu{name}</a></li>' for name in ("Home", "Pricing", "Blog", "Contact"))
FRAMES = {
    "semantic": f"<header><nav><ul>{LINKS}</ul></nav></header><main><article>{{}}</article></main>"
    f"<footer><ul>{LINKS}</ul><p>© 2026 Acme Ltd. All rights reserved.</p></footer>",
    "classes": f'<div class="menu"><ul>{LINKS}</ul></div><div class="wrap"><div class="sidebar"><ul>{LINKS}</ul></div>'
    '<div class="content">{}</div></div><div class="footer">© 2026 Acme Ltd. All rights reserved.</div>',
    "nameless": f"<div><ul>{LINKS}</ul></div><div>{{}}</div><div>© 2026 Acme Ltd. All rights reserved.</div>",
    "table": f"<table><tr><td><ul>{LINKS}</ul></td><td>{{}}</td></tr></table><p>© 2026 Acme Ltd.</p>",
}

# Every word that starts with "Kept" must come out.
STRUCTURES = {
    "listing": '<div class="highlight"><pre>KeptOne --all\nKeptTwo</pre></div>',
    "listing of divs": '<div class="fragment"><div class="line">KeptOne();</div><div class="line">}</div>'
    '<div class="line"><a href="/f">KeptTwo</a>();</div></div>',
    "methods named like a pager": '<ul><li><a href="#n">Next</a> KeptOne</li><li><a href="#p">KeptTwo</a></li></ul>'
    '<p><a href="/n">Next.js KeptThree</a></p>',
    "table": '<table><tr><th>KeptName</th><th>Size</th></tr><tr><td><a href="/a">KeptOne</a></td><td>1</td></tr>'
    '<tr><td><a href="/b">KeptTwo</a></td><td>2</td></tr></table>',
    "table without a header": f"<table><tr><td>KeptOne</td><td><div>{OPENING * 6}</div></td></tr>"
    '<tr><td><a href="/b">KeptTwo</a></td><td><div><a href="/c">KeptThree</a></div></td></tr></table>',
    "table of roles": '<div role="table"><div role="row"><div role="cell">KeptOne</div><div role="cell">1</div></div>'
    '<div role="row"><div role="cell"><a href="/b">KeptTwo</a></div><div role="cell">2</div></div></div>',
    "steps": f'<ol><li><div>KeptOne {OPENING}</div></li><li><div><a href="/login">KeptTwo</a></div></li>'
    "<li><div>Next, KeptThree.</div></li></ol>",
    "links": '<h2>KeptReading</h2><ul><li><a href="/a">KeptOne</a></li><li><a href="/b">KeptTwo</a></li></ul>',
    "terms": '<dl><dt><a href="#a">KeptOne</a></dt><dd><div>KeptTwo</div></dd><dt>KeptThree</dt><dd>Off.</dd></dl>',
    "warning": '<aside class="admonition warning"><p class="admonition-title">KeptOne</p><p>KeptTwo.</p></aside>',
    "callout": '<div class="callout"><div><strong>KeptOne</strong></div><div><a href="/a">KeptTwo</a></div></div>',
    "tabs": '<div><div role="tablist"><button role="tab">KeptLinux</button><button role="tab">KeptWindows</button>'
    '</div><div role="tabpanel"><p>KeptOne</p></div><div role="tabpanel" hidden><p>KeptTwo</p></div></div>',
    "details": "<details><summary>KeptOne?</summary><div><p>KeptTwo.</p></div></details>",
    "accordion": '<div><button aria-expanded="false" aria-controls="a">Why KeptOne?</button>'
    '<div id="a" hidden><p>KeptTwo.</p></div></div>',
    "ids like boilerplate": '<section id="cookies"><h2>KeptCookies</h2><p>KeptOne is set at login.</p></section>'
    '<section id="pagination"><h2>KeptPagination</h2><p>KeptTwo gives the next page.</p></section>',
    "headings in wrappers": '<div class="heading"><h2>KeptOne</h2><a href="#one">#</a></div><h3>KeptTwo</h3>',
    "figure": '<figure><img src="/a.png" alt="KeptOne"><figcaption>KeptTwo</figcaption></figure>',
}

BOILERPLATE = {
    "pager": '<div class="pager"><a href="/a">Gone before</a> <a href="/b">Gone after</a></div>',
    "nameless pager": '<div><a href="/a">« Previous: Gone</a> | <a href="/b">Next: Gone too »</a></div>',
    "pager of cards": '<div><a href="/a"><div>Previous</div><div>Gone before</div></a>'
    '<a href="/b"><div>Next</div><div>Gone after</div></a></div>',
    "pager in a table": '<table><tr><td><a href="/a">Prev</a></td><td><a href="/">Gone up</a></td>'
    '<td><a href="/b">Next</a></td></tr></table>',
    "pager with titles": '<table><tr><td><a href="/a">Prev</a></td><td><a href="/b">Next</a></td></tr>'
    "<tr><td>Gone before</td><td>Gone after</td></tr></table>",
    "pager by rel": '<p><a rel="prev" href="/a">Gone before</a> <a rel="next" href="/b">Gone after</a></p>',
    "menu": '<nav><a href="/a">Gone</a> <a href="/b">Gone too</a></nav>',
    "breadcrumbs": '<ol class="breadcrumb"><li><a href="/">Gone</a></li><li>Backups</li></ol>',
    "cookie banner": '<div id="cookie-banner"><p>Gone: we use cookies to improve your visit, and to measure how the'
    " site is used. By going on, you agree to this.</p><button>Accept</button></div>",
    "dialog": '<div role="dialog"><h2>Gone</h2><p>Join our list, and hear about every release first.</p></div>',
    "feedback": "<div><p>Was this page helpful? Gone</p><button>Yes</button><button>No</button></div>",
    "hidden text": '<p style="display: none">Gone, as no reader is ever shown this sentence.</p>',
}


def markdown_of(body: str, settings: Settings | None = None) -> str:
    html = f"<!doctype html><title>Backups | Acme</title><body>{body}"
    return read(RawPage(html, url="https://example.test/backups"), settings or Settings()).content.markdown


@pytest.mark.parametrize("frame", FRAMES)
def test_the_text_stays_and_the_frame_goes(frame: str) -> None:
    markdown = markdown_of(FRAMES[frame].format(f"<h1>Backups</h1>{OPENING}{CLOSING}"))
    assert markdown.startswith("# Backups\n\nA backup copies")
    assert markdown.endswith("into a new one.")


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("after", [CLOSING, "<p>Done.</p>"], ids=["amid the text", "near the end"])
def test_structure_is_kept_whole(frame: str, structure: str, after: str) -> None:
    html = STRUCTURES[structure]
    page = FRAMES[frame].format(f"<h1>Backups</h1>{OPENING * 3}{html}{after}")
    markdown = markdown_of(page, Settings(image_links=True))
    assert [word for word in re.findall(r"Kept\w+", html) if word not in markdown] == []
    assert "Menu" not in markdown


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("boilerplate", BOILERPLATE)
@pytest.mark.parametrize("text", [OPENING * 3 + CLOSING, "<p>Soon.</p>"], ids=["long page", "tiny page"])
def test_boilerplate_beside_the_text_goes(frame: str, boilerplate: str, text: str) -> None:
    markdown = markdown_of(FRAMES[frame].format(f"<h1>Backups</h1>{text}{BOILERPLATE[boilerplate]}"))
    assert "Gone" not in markdown
    assert markdown.endswith(("into a new one.", "Soon."))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", ""),
        ("Hello", "Hello"),
        ("<p>One.</p><p>Two.</p>", "One.\n\nTwo."),
        ("<div><div>One</div><div>Two</div></div><div>Three</div>", "One\n\nTwo\n\nThree"),
        ("<h1>Moved</h1>See <a href='/new'>here</a>.", "# Moved\n\nSee [here](https://example.test/new)."),
        ("<h1>Files</h1><ul><li><a href='/a'>A</a></ul>", "# Files\n\n- [A](https://example.test/a)"),
        ("<pre>make all</pre>", "```\nmake all\n```"),
        ("<p>設定ファイルを保存します。</p><p>以上です。</p>", "設定ファイルを保存します。\n\n以上です。"),
    ],
)
def test_a_tiny_page_comes_out_whole(body: str, expected: str) -> None:
    assert markdown_of(body) == expected


@pytest.mark.parametrize("frame", FRAMES)
def test_a_tiny_page_in_a_frame_comes_out_whole(frame: str) -> None:
    markdown = markdown_of(FRAMES[frame].format("<h1>Hours</h1><div><p>Mon to Fri</p><p>9 to 5</p></div><p>Ring.</p>"))
    assert markdown == "# Hours\n\nMon to Fri\n\n9 to 5\n\nRing."


def test_a_copy_for_another_screen_size_goes() -> None:
    text = f"<h2>Copies</h2>{OPENING}{CLOSING}"
    markdown = markdown_of(f'<h1>Backups</h1><div class="wide">{text}</div><div class="narrow">{text}</div>')
    assert (markdown.count("Copies"), markdown.count("A backup copies")) == (1, 1)


@pytest.mark.parametrize("label", ["<h2>Option {}</h2>", "<pre>backup --level {}</pre>"])
def test_what_a_manual_repeats_stays(label: str) -> None:
    markdown = markdown_of("<h1>Backups</h1>" + "".join(label.format(number) + OPENING for number in range(5)))
    assert markdown.count("A backup copies") == 5


def test_text_for_readers_without_scripts_is_used_when_there_is_no_other() -> None:
    assert "old snapshots" in markdown_of(f'<div id="app"></div><noscript>{OPENING * 2}{CLOSING}</noscript>')
    assert "Turn on" not in markdown_of(f"<noscript>Turn on JavaScript.</noscript>{OPENING}")


def test_include_selectors_win_over_the_model() -> None:
    page = FRAMES["semantic"].format(OPENING)
    markdown = markdown_of(page, Settings(include_selectors=("footer",)))
    assert "MenuPricing" in markdown
    assert "A backup" not in markdown


@pytest.mark.slow
def test_the_same_html_gives_the_same_markdown_in_any_process() -> None:
    page = FRAMES["classes"].format(OPENING + "".join([*STRUCTURES.values(), *BOILERPLATE.values()]))
    script = "import sys, sitewell; print(ascii(sitewell.extract(sys.stdin.buffer.read().decode()).markdown))"
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], input=page.encode(), env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    "filling",
    [
        pytest.param("<div>" * 50_000, id="deep"),
        pytest.param("<div>word " * 50_000, id="deep with text"),
        pytest.param("<div hidden class='pager'>word " * 20_000, id="deep boilerplate"),
        pytest.param("<table><tr><td>word" * 10_000, id="deep tables"),
        pytest.param("<a href=/a>link</a> " * 100_000, id="many links"),
        pytest.param("<div><a href=/a>link</a></div>" * 60_000, id="many blocks"),
        pytest.param(f"<div class='{'name ' * 100_000}'>" + "<p>word</p>" * 5_000, id="long class"),
    ],
)
@pytest.mark.slow
def test_a_monstrous_page_takes_seconds_at_most(filling: str) -> None:
    started = time.process_time()
    assert "A backup copies" in markdown_of(f"<h1>Backups</h1>{OPENING}{filling}")
    assert time.process_time() - started < 10


def test_a_forest_adds_up_the_leaves_that_each_block_reaches() -> None:
    leaves = bytes([0] * 64 + [10] * 64 + [20] * 64 + [30] * 64)
    forest = Forest([Tree([(0, 5), (1, TOP - 1)], leaves)] * 2, scale=0.1, bias=-2, width=2)
    chances = forest.chances([bytes([5, 6, 0, TOP]), bytes([TOP - 1, 0, TOP, TOP])])
    assert chances == pytest.approx([0.119, 0.5, 0.881, 0.982], abs=0.001)


def test_the_model_was_trained_on_these_features() -> None:
    document = parse(RawPage(FRAMES["semantic"].format("".join(STRUCTURES.values()))))
    layout, hints = cut_into_blocks(document, document.select("body")[0])
    model = shipped_model()
    description = describe(layout, hints, model.vocabulary)
    context = in_context(layout, description, model.first.chances(description.columns))
    for forest, columns in ((model.first, description.columns), (model.second, context)):
        assert len(forest.trees) <= MOST_TREES
        assert forest.width == len(columns)
        assert {len(column) for column in columns} == {len(layout.blocks)}
        assert max(map(max, columns)) <= TOP


def test_a_manual_keeps_its_terse_last_chapter() -> None:
    chapters = "".join(f"<div><h2>Part {n}</h2>{OPENING * 4}<pre>backup {n}</pre></div>" for n in range(12))
    summary = "".join(f"<div><h3>Task {n}</h3><pre>$ backup --task {n}</pre></div>" for n in range(6))
    markdown = markdown_of(f"<h1>Backups</h1>{chapters}<div><h2>Quick reference</h2>{summary}</div>")
    assert markdown.count("$ backup --task") == 6
