"""Where documentation generators put a page's content, and what they put around and inside it."""

from typing import NamedTuple

from turbohtml import Document, Element


class Generator(NamedTuple):
    name: str
    content: str
    furniture: str = ""
    sign: str = ""  # Needed where `content` alone could match a page made some other way.


GENERATORS = (
    Generator(
        "Sphinx",
        "div.body[role=main], div.document[role=main], article#furo-main-content, article.bd-article",
        "a.viewcode-back, span.viewcode-link, div.rst-footer-buttons",
    ),
    Generator(
        "DocBook",
        "body",
        "div.navheader, div.navfooter",
        "body > div.navheader, body > div.navfooter",
    ),
    Generator("MkDocs Material", "article.md-content__inner", "a.md-content__button, .md-source-file, .md-feedback"),
    Generator("MkDocs", "div.col-md-9[role=main]"),
    Generator("Docusaurus", "div.theme-doc-markdown"),
    Generator("VitePress", "main div.vp-doc", "span.lang"),
    Generator("VuePress", "div.theme-default-content"),
    Generator("Starlight", "main", "footer", "div.sl-markdown-content"),
    Generator("Antora", "article.doc", "nav.pagination"),
    Generator("Docsy", "div.td-content", ".td-page-meta, .feedback--title, .feedback--question, .feedback--response"),
    Generator("docsify", "article.markdown-section", ".docsify-pagination-container"),
    Generator("mdBook", "div#page-wrapper main, div#mdbook-page-wrapper main", "div.buttons"),
    Generator(
        "rustdoc",
        "body.rustdoc section#main-content",
        "a.srclink, a.src, .out-of-band, summary.hideme, .notable-traits, rustdoc-toolbar, a.test-arrow, div.tooltip",
    ),
    Generator(
        "Doxygen",
        "div.header div.headertitle, div.contents",
        "div.toc, span.permalink, div.dynheader, td.mdescLeft, div.levels, span.arrow, div.qindex",
        "div.header div.headertitle",
    ),
    Generator("Javadoc", "main[role=main]", "div.table-tabs", "div.flex-content > main, div.topNav"),
    Generator("Node.js", "div#apicontent", "a.srclink, a.mark, input.js-flavor-selector"),
    Generator(
        "MediaWiki",
        "h1#firstHeading, div#mw-content-text",
        ".navbox, #toc, .printfooter, .noprint, .mw-cite-backlink",
        "div#mw-content-text",
    ),
    Generator("Confluence", "h1#title-text, div#main-content.wiki-content", "", "div#main-content.wiki-content"),
)


def generated_content(document: Document) -> list[Element]:
    """The content of a page that a known generator made, without its furniture; otherwise nothing."""
    for generator in GENERATORS:
        if generator.sign and document.select_one(generator.sign) is None:
            continue
        if roots := outermost(document.select(generator.content)):
            for root in roots if generator.furniture else ():
                root.remove(generator.furniture)
            return roots
    return []


def outermost(elements: list[Element]) -> list[Element]:
    if len(elements) < 2:
        return elements
    chosen = set(elements)
    return [element for element in elements if chosen.isdisjoint(element.ancestors)]
