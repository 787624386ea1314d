import pytest
from converting import SITE, URL, content_of, markdown_of

from sitewell.page import Heading

MATHJAX = '<script src="/mathjax/tex-chtml.js"></script>'


@pytest.mark.parametrize(
    "text", ["snake_case and 2 * 3", "if x < 0 && y > 1", r"C:\Users\me", "a[0] (b) #1 + $5 | ~10%", "*.py", "AT&T!"]
)
def test_harmless_punctuation_gets_no_backslash(text):
    assert markdown_of(f"<p>{text.replace('&', '&amp;').replace('<', '&lt;')}</p>") == text


@pytest.mark.parametrize(
    ("html", "markdown", "text"),
    [
        ("a<b> bold </b><i>it</i> <del>old</del>", "a **bold** *it* ~~old~~", "a bold it old"),
        ("one<br>two<br><br>three", "one  \ntwo\n\nthree", "one\ntwo\n\nthree"),
        ("2<sup>31</sup> H<sub>2</sub>O", "2<sup>31</sup> H<sub>2</sub>O", "2^31 H2O"),
        ('<span class="name">id</span><span class="type">string</span>', "id string", "id string"),
        (
            '<span class="cap">O</span><span class="rest">nce</span><span class="rest">over</span>',
            "Onceover",
            "Onceover",
        ),
        ("soft\xadly\xa0said", "softly said", "softly said"),
        ('<a href="../a b(1).html#x">go</a>', f"[go]({SITE}/a%20b%281%29.html#x)", "go"),
        ('<a href="#x"><code>f()</code></a>', f"[`f()`]({URL}#x)", "f()"),
        ('<a href="javascript:go()">go</a> <a href="http://[">on</a>', "go on", "go on"),
        ('a<span class="sr-only">hidden</span><svg><path/></svg><script>y</script>', "a", "a"),
    ],
)
def test_inline_markup(html, markdown, text):
    content = content_of(f"<p>{html}</p>")
    assert (content.markdown, content.text) == (markdown, text)


def test_links_follow_the_base_and_can_be_left_out():
    html, head = '<a href="a">go</a>', '<base href="/v2/">'
    assert markdown_of(html, head) == f"[go]({SITE}/v2/a)"
    content = content_of(html, head, include_links=False)
    assert (content.markdown, content.links) == ("go", (f"{SITE}/v2/a",))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<ol start=9><li>a<ul><li>b</ul><li>c</ol>", "9. a\n   - b\n10. c"),
        ("<ul><li>a</li><ul><li>b</li></ul></ul>", "- a\n  - b"),
        ("<ul><li><p>a<p>b<li>c</ul>", "- a\n\n  b\n\n- c"),
        (
            "<ul><li><input type=checkbox disabled checked> a<li><input type=checkbox disabled>b</ul>",
            "- [x] a\n- [ ] b",
        ),
        ("<dl><dt>Term<dd>Meaning<dt><code>-v</code><dd><p>Talks</dl>", "**Term**\n\nMeaning\n\n**`-v`**\n\nTalks"),
        (
            '<dl><dt class="sig"><em>class </em><span>Box</span>(<em>*a</em>)<a class="headerlink" href="#b">¶</a>'
            "<dd>Holds.</dl>",
            "**`class Box(*a)`**\n\nHolds.",
        ),
        ("<details><summary>Free?</summary>Yes.</details>", "**Free?**\n\nYes."),
        (
            "<button aria-expanded=false>Is it free?</button><div>Yes.</div><button>Copy</button>",
            "**Is it free?**\n\nYes.",
        ),
        ("<blockquote><p>a<p>b</blockquote><hr><p>c</p><hr>", "> a\n>\n> b\n\n---\n\nc"),
    ],
)
def test_blocks(html, expected):
    assert markdown_of(html) == expected


@pytest.mark.parametrize(
    ("html", "alert"),
    [
        ('<div class="admonition warning"><p class="admonition-title">Warning</p><p>Text</p></div>', "WARNING"),
        ('<div class="tip"><h3 class="title">Tip</h3><p>Text</p></div>', "TIP"),
        ('<div class="theme-admonition alert alert--danger"><p>Text</p></div>', "CAUTION"),
        ('<div class="tip custom-block"><p class="custom-block-title">TIP</p><p>Text</p></div>', "TIP"),
        ('<div class="markdown-alert markdown-alert-important"><p>Text</p></div>', "IMPORTANT"),
        ('<div class="callout" data-callout-type="warning">Text</div>', "WARNING"),
        ('<div class="confluence-information-macro confluence-information-macro-tip">Text</div>', "TIP"),
        ('<dl class="section note"><dt>Note</dt><dd>Text</dd></dl>', "NOTE"),
        ("<blockquote><p><b>Note:</b></p><p>Text</p></blockquote>", "NOTE"),
    ],
)
def test_alerts(html, alert):
    content = content_of(html)
    assert (content.markdown, content.text) == (f"> [!{alert}]\n> Text", "Text")


def test_an_alert_keeps_a_title_of_its_own():
    html = '<div class="admonition seealso"><p class="admonition-title">See also</p><p>Text</p></div>'
    assert markdown_of(html) == "> [!NOTE]\n> **See also**\n>\n> Text"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (r'<p>So <span class="math">\(a_1 * b_1\)</span>.</p>', "So $a_1 * b_1$."),
        (r'<div class="arithmatex">\[x^2\]</div>', "$$\nx^2\n$$"),
        (r'<div class="math"><span class="eqno">(1)</span>\[x\]</div>', "$$\nx \\tag{1}\n$$"),
        (
            '<span class="katex"><math><semantics><mi>x</mi><annotation encoding="application/x-tex">\\bar x'
            '</annotation></semantics></math><span class="katex-html">xˉ</span></span>',
            r"$\bar x$",
        ),
        ('<script type="math/tex; mode=display">a < b</script>', "$$\na < b\n$$"),
        (
            "<math><mfrac><mn>1</mn><msqrt><msup><mi>x</mi><mn>2</mn></msup></msqrt></mfrac></math>",
            r"$\frac{1}{\sqrt{x^{2}}}$",
        ),
        ('<img class="formulaInl" alt="$ n^2 $" src="form_1.png">', "$n^2$"),
        (r"<p>So \(a_1 * b_1 * c\) costs $5 or $6.</p>", "So $a_1 * b_1 * c$ costs $5 or $6."),
    ],
)
def test_maths_is_tex(html, expected):
    assert markdown_of(html, MATHJAX) == expected


@pytest.mark.parametrize(
    "html",
    [
        '<img alt="A plan" src="/plan.png">',
        '<img alt="A plan" src="data:image/gif;base64,AA" data-src="../plan.png">',
        '<img alt="A plan" srcset="/small.png 400w, /plan.png 800w">',
        '<picture><source srcset="/plan.png"><img alt="A plan"></picture><img src="/t.gif" width=1 height=1>',
    ],
)
def test_images(html):
    content = content_of(html, image_links=True)
    assert (content.markdown, content.images) == (f"![A plan]({SITE}/plan.png)", (f"{SITE}/plan.png",))
    assert markdown_of(html) == ""


@pytest.mark.parametrize(
    "html",
    [
        "<div role=tablist><button role=tab aria-controls=a>Linux</button><button role=tab aria-controls=b>Mac</button>"
        "</div><div role=tabpanel id=a>apt</div><div role=tabpanel id=b hidden>brew</div>",
        '<div class="tabbed-set"><div class="tabbed-labels"><label>Linux</label><label>Mac</label></div>'
        '<div><div class="tabbed-block">apt</div><div class="tabbed-block">brew</div></div></div>',
        '<ul class="nav-tabs"><li><a href="#a">Linux</a><li><a href="#b">Mac</a></ul>'
        '<div><div class="tab-pane">apt</div><div class="tab-pane">brew</div></div>',
    ],
)
def test_each_tab_follows_its_label(html):
    assert markdown_of(html) == "**Linux**\n\napt\n\n**Mac**\n\nbrew"


@pytest.mark.parametrize(
    "html",
    [
        '<h2 id="set-up">Set up</h2>',
        '<h2 id="id7">Set up<a class="headerlink" href="#set-up">¶</a></h2>',
        '<h2><a class="header" href="#set-up">Set up</a></h2>',
        '<section id="set-up"><div><h2>Set up</h2></div></section>',
        '<h2><a name="set-up"></a>Set up</h2>',
        '<a id="set-up"></a><h2><b>Set</b><br>up</h2>',
        '<div role=heading aria-level=2 id="set-up">Set up</div>',
    ],
)
def test_a_heading_keeps_its_anchor_in_the_outline(html):
    content = content_of(html)
    assert (content.markdown, content.outline) == ("## Set up", (Heading(2, "Set up", "set-up"),))


def test_a_heading_does_not_borrow_the_anchor_of_an_earlier_one():
    outline = content_of('<section id="one"><h2>One</h2><p>Text</p><h3>Two</h3></section>').outline
    assert [heading.anchor for heading in outline] == ["one", None]


def test_what_react_streams_is_put_in_its_place():
    html = (
        '<p>One</p><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>Three</p>'
        '<div hidden id="S:0"><p>Two</p></div>'
    )
    assert markdown_of(html) == "One\n\nTwo\n\nThree"
