"""Where documentation generators put a page's content, and what they put around and inside it."""

from collections.abc import Callable
from typing import NamedTuple

from turbohtml import Document, Element

from sitewell.extraction.generators import doxygen, rewrites


class Generator(NamedTuple):
    name: str
    content: str
    boilerplate: str = ""
    sign: str = ""  # Needed where `content` alone could match a page made some other way.
    rewrite: Callable[[Element], None] | None = None


GENERATORS = (
    Generator(
        "Sphinx",
        "div.document div.body[role=main], div.document[role=main], article#furo-main-content, article.bd-article,"
        " div.bodywrapper > div.body",
        "a.viewcode-back, span.viewcode-link, div.rst-footer-buttons",
        rewrite=rewrites.sphinx,
    ),
    Generator(
        "DocBook",
        "body",
        "div.navheader, div.navfooter",
        "body > div.navheader, body > div.navfooter",
        rewrites.docbook,
    ),
    Generator("DocBook within a site", "div.navheader ~ div:not(.navfooter)", "", "div.navfooter", rewrites.docbook),
    Generator(
        "DocBook as one page",
        "body > div.book, body > div.article, body > div.refentry",
        sign="meta[name=generator][content^=DocBook]",
        rewrite=rewrites.docbook,
    ),
    Generator("MkDocs Material", "article.md-content__inner", "a.md-content__button, .md-source-file, .md-feedback"),
    Generator("MkDocs", "div.col-md-9[role=main], div.row-fluid > div#main-content.span12"),
    Generator("Docusaurus", "div.theme-doc-markdown"),
    Generator("VitePress", "main div.vp-doc", "span.lang"),
    Generator("VuePress", "div.theme-default-content"),
    Generator("Starlight", "main", "footer", "div.sl-markdown-content"),
    Generator(
        "Nextra",
        "article.nextra-content > main",
        ".nextra-callout > [class*=select-none], main > div:last-child:has(> a[title]), main > div:has(> time)",
        rewrite=rewrites.nextra,
    ),
    Generator("Antora", "article.doc", "nav.pagination, aside.toc", rewrite=rewrites.asciidoctor),
    Generator(
        "Asciidoctor",
        "div#header > h1, div#header > h2, div#header > .sectionbody, div#content, div#footnotes",
        "div#toc",
        "meta[name=generator][content^=Asciidoctor]",
        rewrites.asciidoctor,
    ),
    Generator(
        "AsciiDoc",
        "div#header, div#content, div#footnotes",
        "div#toc",
        "meta[name=generator][content^='AsciiDoc ']",
        rewrites.asciidoctor,
    ),
    Generator(
        "Mintlify",
        "div#content-area",
        "#pagination, #page-context-menu, .feedback-toolbar, footer",
        "div#content-area div.mdx-content",
    ),
    Generator("GitBook", "main > header, main > header + div", sign="meta[name=generator][content^=GitBook]"),
    Generator("HonKit", "div.page-inner section.normal"),
    Generator("Just the Docs", "div#main-content.main-content > main"),
    Generator("Hugo Book", "div.book-page > article.markdown"),
    Generator("Quarto", "main#quarto-document-content", "div.toc-actions"),
    Generator("GitHub", "article.markdown-body.entry-content"),
    Generator(
        "Zendesk",
        "h1.article-title, div.article-body",
        sign="section.article-info div.article-body",
    ),
    Generator("Docsy", "div.td-content", ".td-page-meta, .feedback--title, .feedback--question, .feedback--response"),
    Generator("docsify", "article.markdown-section", ".docsify-pagination-container"),
    Generator("mdBook", "div.page-wrapper main", "div.buttons", "div#menu-bar.menu-bar, div#mdbook-menu-bar"),
    Generator("Hugo Relearn", "main#R-body-inner article", "footer.footline"),
    Generator(
        "rustdoc",
        "body.rustdoc section#main-content, div.rustdoc section#main-content",
        "a.srclink, a.src, .out-of-band, summary.hideme, .notable-traits, rustdoc-toolbar, a.test-arrow, div.tooltip",
        rewrite=rewrites.rustdoc,
    ),
    Generator(
        "Doxygen",
        "div.header div.headertitle, div.contents",
        "div.toc, span.permalink, div.dynheader, td.mdescLeft, div.levels, span.arrow, span.icona, div.qindex,"
        " div.ingroups, img[src$='closed.png'], div#nav-path, address.footer",
        "div.header div.headertitle",
        doxygen.rewrite,
    ),
    Generator("Javadoc", "main[role=main]", "div.table-tabs", "div.flex-content > main, div.topNav", rewrites.javadoc),
    Generator("TypeDoc", "div.col-content", "section.tsd-index-group", "div.tsd-page-title", rewrites.typedoc),
    Generator("Node.js", "div#apicontent", "a.srclink, input.js-flavor-selector"),
    Generator(
        "MediaWiki",
        "h1#firstHeading, div#mw-content-text",
        ".navbox, .navbar, #toc, .printfooter, .noprint, .mw-cite-backlink",
        "div#mw-content-text",
    ),
    Generator("Confluence", "h1#title-text, div#main-content.wiki-content", "", "div#main-content.wiki-content"),
)


def generated_content(document: Document) -> list[Element]:
    """The content of a page that a known generator made, without its boilerplate; otherwise nothing."""
    for generator in GENERATORS:
        if generator.sign and not _is_present(document, generator.sign):
            continue
        if roots := outermost(_select(document, generator.content)):
            for root in roots:
                if generator.boilerplate:
                    root.remove(generator.boilerplate)
                if generator.rewrite:
                    generator.rewrite(root)
            return roots
    return []


def _is_present(document: Document, selectors: str) -> bool:
    return any(document.select_one(selector) is not None for selector in selectors.split(", "))


def _select(document: Document, selectors: str) -> list[Element]:
    # A lone selector is looked up in an index of tags; a list of them walks the whole tree.
    found = [elements for selector in selectors.split(", ") if (elements := document.select(selector))]
    if not found or found.count(found[0]) == len(found):
        return found[0] if found else []
    return document.select(selectors)  # For their order.


def outermost(elements: list[Element]) -> list[Element]:
    if len(elements) < 2:
        return elements
    chosen = set(elements)
    return [element for element in elements if chosen.isdisjoint(element.ancestors)]
