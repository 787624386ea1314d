"""Bytes to text, and to a tree."""

import re

import turbohtml
import turbohtml.detect  # Registers the whatwg-* codecs.
from turbohtml import Document, Element, Node, SelectorSyntaxError

from sitewell.errors import OptionError, PageError
from sitewell.extraction.settings import RawPage
from sitewell.media import Kind

_MOST_TAGS = 1_000_000
_MOST_NOSCRIPTS = 20
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf-?16))([\w-]+)""")
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|a|div|span|p|i|b|em|code|pre)(\s[^<>]*)?/>")


def parse(source: RawPage) -> Document:
    refuse_if_too_intricate(source.body)
    document = _parse(source)
    _close_doubled_noscripts(document)
    return document


def _close_doubled_noscripts(document: Document) -> None:
    """To a browser that runs scripts, the first `</noscript>` closes them all. This parser would wait for another."""
    for inner in document.select("noscript noscript")[:_MOST_NOSCRIPTS]:
        holder: Element = inner
        rest: list[Node] = []
        while isinstance(parent := holder.parent, Element) and parent.closest("noscript") is not None:
            rest += holder.next_siblings
            holder = parent
        holder.insert_after(*rest)


def _parse(source: RawPage) -> Document:
    if isinstance(source.body, str) or source.kind is Kind.XHTML:
        return _parse_text(decode(source), source.kind)
    return _parse_bytes(source.body, source.charset or _declared_in_xml(source.body))


def refuse_if_too_intricate(html: bytes | str) -> None:
    if len(html) > _MOST_TAGS and (html.count("<") if isinstance(html, str) else html.count(b"<")) > _MOST_TAGS:
        raise PageError(f"it is too intricate: more than {_MOST_TAGS:,} tags")


def decode(source: RawPage) -> str:
    if isinstance(source.body, str):
        return _without_half_characters(source.body)
    encoding = encoding_of(source.body, source.kind, source.charset)
    return source.body.decode(f"whatwg-{encoding}", "replace").removeprefix("\ufeff")


def encoding_of(body: bytes, kind: Kind, charset: str | None) -> str:
    """The parser sniffs as a browser does. It is shown a declaration only where the format gives that a meaning."""
    if kind is Kind.SITEMAP:
        body, charset = body[:3], _declared_in_xml(body) or "utf-8"  # Only a byte order mark says otherwise.
    elif kind in (Kind.HTML, Kind.XHTML):
        charset = charset or _declared_in_xml(body)
    else:
        body = body.replace(b"<", b" ")
    return _parse_bytes(body, charset).encoding or "utf-8"


def link_encoding(source: RawPage, document: Document) -> str | None:
    """That of the page as it was served. Text that a browser has read brings it along as its `charset`."""
    if isinstance(source.body, str):
        return source.charset
    return encoding_of(source.body, source.kind, source.charset) if source.kind is Kind.XHTML else document.encoding


def _declared_in_xml(body: bytes) -> str | None:
    declared = _XML_ENCODING.match(body)
    return declared[1].decode() if declared else None


def check_selector(field: str, selector: str) -> None:
    try:
        turbohtml.parse("").select(selector)
    except SelectorSyntaxError:
        raise OptionError(field, f"{selector!r} is not a valid CSS selector") from None


def _without_half_characters(text: str) -> str:
    try:
        text.encode("utf-16")  # Ten times quicker than a search.
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def _parse_text(html: str, kind: Kind) -> Document:
    if kind is Kind.XHTML:  # To an HTML parser, `<script/>` opens a script that swallows the page.
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    return turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)


def _parse_bytes(body: bytes, label: str | None) -> Document:
    try:
        return turbohtml.parse(
            body, encoding=label, detect_encoding=True, positions=False, allow_declarative_shadow_roots=False
        )
    except LookupError:  # Browsers ignore a label that they do not know.
        return _parse_bytes(body, None)
