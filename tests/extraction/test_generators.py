"""Each page is cut down to what tells its generator, with MENU wherever the generator puts what is not content."""

import pytest
from converting import SITE, page
from turbohtml import parse

from sitewell.extraction.generators.table import generated_content

TEXT = "<h1>Title</h1><p>Text</p>"
PAGES = {
    "Sphinx": f'<div class="document"><div class="body" role="main">{TEXT}</div><div>MENU</div></div>',
    "DocBook": f'<div class="navheader">MENU</div>{TEXT}<div class="navfooter">MENU</div>',
    "MkDocs Material": f'<article class="md-content__inner"><a class="md-content__button">MENU</a>{TEXT}</article>',
    "Docusaurus": f'<article><div>MENU</div><div class="theme-doc-markdown">{TEXT}</div></article>',
    "Starlight": f'<main><div class="sl-markdown-content">{TEXT}</div><footer>MENU</footer></main>',
    "Nextra": f'<article class="nextra-content"><main>{TEXT}<div><a title="Next">MENU</a></div></main></article>',
    "mdBook": f'<div class="page-wrapper"><div id="menu-bar" class="menu-bar">MENU</div><main>{TEXT}</main></div>',
    "docs.rs": f'<div class="rustdoc"><section id="main-content"><a class="src">MENU</a>{TEXT}</section></div>',
    "Doxygen": '<div class="header"><div class="summary">MENU</div><div class="headertitle"><div class="title">Title'
    '</div></div></div><div class="contents"><div class="toc">MENU</div>Text</div>',
    "MediaWiki": '<h1 id="firstHeading">Title</h1><div>MENU</div><div id="mw-content-text">Text'
    '<span class="mw-editsection">MENU</span><div class="navbox">MENU</div></div>',
    "Zendesk": '<h1 class="article-title">Title</h1><section class="article-info"><div class="article-body">Text</div>'
    "<div>MENU</div></section>",
    "Confluence": '<h1 id="title-text">Title</h1><div>MENU</div><div id="main-content" class="wiki-content">Text</div>',
}


@pytest.mark.parametrize("generator", PAGES)
def test_only_the_content_is_kept(generator):
    assert page(PAGES[generator]).markdown == "# Title\n\nText"


@pytest.mark.parametrize("html", [f'<div id="page-wrapper"><main>{TEXT}', f'<div class="body" role="main">{TEXT}'])
def test_common_names_are_not_taken_for_a_generator(html):
    assert generated_content(parse(html)) == []


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            '<div class="navheader"></div><div class="toc"><dl><dt><a href="/a">A</a><dd><dl><dt>B</dl></dl></div>',
            f"- [A]({SITE}/a)\n  - B",
        ),
        (
            '<div class="document" role="main"><aside><span class="label">[1]</span><p>Note</p></aside></div>',
            "[1] Note",
        ),
        (
            '<body class="rustdoc"><section id="main-content"><section><span class="since rightside" title="Since 1.0">'
            '1.0</span><h4 class="code-header">fn <a href="#f">f</a>&lt;T&gt;()<span class="where">where T: Copy',
            "#### `fn f<T>() where T: Copy`\n\nSince 1.0",
        ),
        (
            '<div class="header"><div class="headertitle"></div></div><div class="contents"><h2 class="memtitle">go()'
            '</h2><div class="memproto"><table><tr><td>int go<td>(<td>int<td><em>a</em><td>)</table></div></div>',
            "### go()\n\n`int go(int a)`",
        ),
        (
            '<div class="flex-content"><main role="main"><div class="summary-table"><div class="table-header">Type'
            '</div><div class="table-header">Method</div><div>int</div><div>size()</div></div>',
            "| Type | Method |\n| --- | --- |\n| int | size() |",
        ),
        (
            '<article class="doc"><div class="colist"><table><tr><td><b>1</b><td>Opens<tr><td><b>2</b><td>Closes',
            "1. Opens\n2. Closes",
        ),
    ],
    ids=["DocBook contents", "Sphinx footnote", "rustdoc method", "Doxygen member", "Javadoc summary", "Antora notes"],
)
def test_markup_that_means_more_than_its_tags(html, expected):
    assert page(html).markdown == expected
