"""What a reader sees or can unfold is kept, with its meaning. What no reader can see is left out."""

import re

import pytest
from converting import SITE, content_of, markdown_of, page

from sitewell.page import Term
from sitewell.search.chunking.chunks import chunks_of

OPENING = (
    "<p>This page explains one part of the product in enough words to count as a real page. It covers set-up, daily"
    " use and the limits that an operator has to know.</p>"
)
FRAMES = {
    "scored": "<header><nav><a href='/'>Home</a></nav></header><main><h1>Plans</h1>{}</main><footer>Acme</footer>",
    "generated": "<div class='theme-doc-markdown'><h1>Plans</h1>{}</div>",
}
ANSWER = "<p>KeptAnswer, from the billing page.</p>"

# Every word that starts with "Kept" must come out, and none that starts with "Gone".
SEEN_AND_UNSEEN = {
    "clicked heading": f"<div><h3 onclick='show()'>KeptPlans</h3><div style='display:none'>{ANSWER}</div></div>",
    "question": f"<div><b>KeptQuestion?</b><div class='hidden'>{ANSWER}</div></div>",
    "headings of an accordion": f"<h3>KeptOne</h3><div hidden>{ANSWER}</div><h3>KeptTwo</h3><div hidden>KeptToo.</div>",
    "heading and its box": f"<div><h4>KeptShipping</h4><div hidden>{ANSWER}</div></div>",
    "label": f"<div><label for=c>KeptReturns</label><div hidden>{ANSWER}</div></div>",
    "cookie table": "<h2>KeptUse</h2><div class='cookie-table'><table><tr><th>Name<tr><td>KeptSid</table></div>",
    "shown on scrolling": f"<div class='wow fadeInUp' style='visibility: hidden'>{ANSWER}</div>",
    "definition": "<dl><dt>KeptTerm</dt><dd hidden>KeptAnswer is here.</dd></dl>",
    "answer in a nav": f"<div class='faq-item'><h3>KeptQuestion?</h3><nav class='w-dropdown-list'>{ANSWER}</nav></div>",
    "target of a link": f"<p><a href='#rest'>KeptLink</a> has it.</p><p>So.</p><div id='rest' hidden>{ANSWER}</div>",
    "rows": "<table><tr><th>A<th>B<tr><td>1<td>2<tr hidden><td>KeptRow<td>3</table><button>Show all rows</button>",
    "read more": "<p>It starts <span style='display:none'>KeptRest.</span></p><button>Read more</button>",
    "question on a button": f"<div><button><span>KeptQuestion?</span></button><div x-show='open'>{ANSWER}</div></div>",
    "wide screens": f"<div class='hidden md:block'>{ANSWER}</div><div class='d-none d-lg-flex'><p>KeptToo.</p></div>",
    "aria-hidden": "<p>It costs <span class='sr-only'>GoneWords</span><span aria-hidden='true'>KeptPrice</span>.</p>",
    "twins": "<p>It is <span class='sr-only'>KeptOnce</span><span aria-hidden='true'>KeptOnce</span> here.</p>",
    "field": "<p>Use <input readonly value='KeptHost'> or <select><option>KeptOne<option>KeptTwo</select> now.</p>",
    "field to copy": "<p>Paste this:</p><textarea readonly>KeptKey</textarea><p>Then save it.</p>",
    "form": "<form><input value='GoneName'><input type=hidden value='GoneToken'></form>",
    "class that hides": "<div class='d-none'>GoneRecord 4471</div><p class='is-hidden'>GoneToo</p>",
    "inline style": "<p style='visibility: hidden'>GoneOne</p><p style='position:absolute;left:-9999px'>GoneTwo</p>",
    "own style sheet": "<style>.x{display:none} .y{display:none} .y.on{display:block}</style>"
    "<p class='x'>GoneRecord here.</p><p class='y'>KeptStep comes next.</p>",
    "hidden under one heading": "<h2>KeptOrders</h2><div hidden>GoneRecord</div><p>They ship in two days.</p>",
    "table about paging": "<table><tr><th>Field<th>Meaning<tr><td><a href='#n'>Next</a><td>KeptOne"
    "<tr><td><a href='#p'>Previous</a><td>KeptTwo</table>",
    "prose named like a pager": "<div class='pagination'><p>KeptProse: every list comes in pages of fifty records,"
    " and each page has the address of the next.</p></div><p>That is all there is to it.</p>",
}


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("case", SEEN_AND_UNSEEN)
def test_what_can_be_seen_stays_and_the_rest_goes(frame, case):
    html = SEEN_AND_UNSEEN[case]
    markdown = page(FRAMES[frame].format(OPENING + html)).markdown
    assert re.findall(r"(?:Kept|Gone)\w+", markdown) == list(dict.fromkeys(re.findall(r"Kept\w+", html)))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("Each <button>workspace</button> has one.", "Each workspace has one."),
        ("Then press <button>Save changes</button>", "Then press Save changes"),
        ("<button aria-expanded=false>変更できますか？</button>", "**変更できますか？**"),
        ("<button>Contact sales</button><button>Copy code</button>", "Contact sales"),
        ("Click <img src=g.png alt=Settings> or <svg><title>Help</title></svg>.", "Click Settings or Help."),
        ("Press <span class=material-icons>settings</span> twice.", "Press settings twice."),
        ("<ul><li><i class='fa fa-check'></i> A<li><svg class='lucide lucide-x'></svg>B</ul>", "- ✓ A\n- ✗ B"),
        ("<a href=/a><i class='fa fa-times'></i> Leave</a>", f"[Leave]({SITE}/a)"),
        ("Now <span style='text-decoration: line-through'>$90</span> $60", "Now ~~$90~~ $60"),
        ("<b>Now <s>$90</s> $60</b>", "**Now <del>$90</del> $60**"),
        ("<span class='line-through'>90 €</span>60 €", "<del>90 €</del>60 €"),
        ("<p><ruby>住<rt>じゅう</rt></ruby><ruby>民<rt>みん</rt></ruby>です。</p>", "住民です。 (住民: じゅうみん)"),
        ("<span class=c1>Instal</span><span class='c1 c7'>lation</span>", "Installation"),
        ("<span class=name>保存</span><span class=type>文件</span>", "保存文件"),
        ("<div class='flex gap-2'><code>limit</code><span>integer</span></div>", "`limit` integer"),
        ("<div style='white-space: pre-line'>One\nTwo</div>", "One  \nTwo"),
        ("<div data-code-lang=sh><code style='white-space: pre'>cd /\n  ls</code></div>", "```sh\ncd /\n  ls\n```"),
        ("<pre><div><div>Python</div><button>Copy</button></div><code>x = 1</code></pre>", "```python\nx = 1\n```"),
        ("<ol type=A start=3><li>c<li>d</ol>", "- C. c\n- D. d"),
        ("<ol style='list-style-type: lower-roman' start=4><li>d</ol>", "- iv. d"),
        ("<ol><li value=14>a<li>b</ol>", "14. a\n15. b"),
        ("<ol><li>a<li value=5>b</ol>", "- 1\\. a\n- 5\\. b"),
        ("<ol reversed><li>b<li>a</ol>", "- 2\\. b\n- 1\\. a"),
        ("<svg><text>Sign</text><foreignObject><div>Pay</div></foreignObject></svg>", "Sign · Pay"),
        (
            "<iframe src='//www.youtube.com/embed/a' title=Tour></iframe>",
            "[Video: Tour](https://www.youtube.com/embed/a)",
        ),
        ("<video controls><source src=/a.mp4>No video.</video><iframe src=/ad></iframe>", f"[Video]({SITE}/a.mp4)"),
    ],
)
def test_meaning(html, expected):
    assert markdown_of(html) == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<td aria-hidden=true></td>", ""),
        ("<td hidden>x</td>", ""),
        ("<td><svg aria-hidden=true></svg><span class=visually-hidden>No</span></td>", "No"),
        ("<td><i class='fa fa-check' aria-hidden=true></i></td>", "✓"),
        ("<td><svg><use href='#icon-cross'/></svg></td>", "✗"),
        ("<td><i class='bi bi-check-lg'></i> 5 GB</td>", "✓ 5 GB"),
        ("<td><span aria-hidden=true>✓</span></td>", "✓"),
        ("<td><i class='icon icon-minus'></i></td>", "–"),
        ("<td class=yes></td>", "✓"),
    ],
)
def test_a_cell_keeps_its_place_and_its_sign(cell, expected):
    table = f"<table><tr><th>Feature<th>Free<th>Team<tr><td>Log</td>{cell}<td>Yes</table>"
    assert f"| Log | {expected} | Yes |" in page(FRAMES["scored"].format(OPENING + table)).markdown


@pytest.mark.parametrize(
    "body",
    [
        f"<noscript><iframe></iframe><noscript><iframe></iframe></noscript><main>{ANSWER}</main>",
        f"<a href='/'>Acme</a><div role='dialog'>{OPENING}{ANSWER}</div>",
        f"<div><p>Gone: we use cookies.</p>{OPENING * 2}<button>Accept all</button></div><h1>Lists</h1>{ANSWER}",
        f"<div><section><div><h1>Boilers</h1></div><div>{OPENING}</div></section><section><div class='toggle'>"
        f"<div role=button aria-controls=t><a>How long?</a></div><div id=t role=region>{ANSWER}",
    ],
)
def test_no_guess_empties_a_small_page(body):
    assert re.findall(r"(?:Kept|Gone)\w+", page(body).markdown) == ["KeptAnswer"]


@pytest.mark.parametrize(
    "entry",
    [
        "<dl><dt id={0}><code>{0}</code><dd>About {0}.</dl>",
        "<dl><dt class=sig id={0}>{0}<dd>About {0}.</dl>",
        "<dl><dt><a name={0}></a>{0}<dd>About {0}.</dl>",
        "<details id={0}><summary>{0}</summary>About {0}.</details>",
        "<p id={0}><dfn>{0}</dfn></p><p>About {0}.</p>",
    ],
)
def test_an_entry_is_cited_by_its_own_anchor(entry):
    content = content_of(f"<h2 id=options>Options</h2><p>Two.</p>{entry.format('port')}{entry.format('host')}")
    assert content.terms == (Term("port", "port"), Term("host", "host"))
    cited = [(chunk.anchor, chunk.text.rpartition("\n")[2]) for chunk in chunks_of(content)]
    assert cited == [("options", "Two."), ("port", "About port."), ("host", "About host.")]


@pytest.mark.parametrize("link", ["<a href='#/guide?id=set-up' class=anchor>", "<a href='#/guide?id=set-up'>"])
def test_a_heading_in_a_single_page_app_keeps_its_route(link):
    assert content_of(f"<h2 id=set-up>{link}<span>Set up</span></a></h2>").outline[0].anchor == "/guide?id=set-up"


def test_a_page_that_is_hidden_until_its_script_runs_is_read():
    menu = "".join(f"<a href='/{number}'>Another part of the shop</a>" for number in range(60))
    assert "KeptAnswer" in page(f"<nav>{menu}</nav><div hidden><h1>Kettle</h1>{OPENING * 2}{ANSWER}</div>").markdown


def test_a_footer_alone_is_no_content():
    assert page(f"<div id=app></div><footer>{OPENING}</footer>").markdown == ""


def test_the_named_fields_of_a_record_are_words_apart():
    assert markdown_of("<div><span class=api-key>fee</span><span class=api-kind>string</span></div>") == "fee string"
