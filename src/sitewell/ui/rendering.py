"""A document's Markdown as HTML that is safe to show. It runs no script, and loads nothing from its site."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from sitewell import urls

_PART_CHARACTERS = 100_000  # Rendering holds the GIL, so a request does only this much.
_PLAIN_TAG = re.compile(r"<br>|</?su[bp]>")
_ALERT = re.compile(r"\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]")
_FENCE = re.compile(r"^ *(?:```|~~~)", re.M)
_TOP_LEVEL = 3  # Below the knowledge base's name and the document's title.


def parts_of(markdown: str) -> list[str]:
    """Cut between blocks, and outside code unless that is itself too long."""
    parts, fences = [""], 0
    for block in markdown.split("\n\n"):
        if len(parts[-1]) > _PART_CHARACTERS * (1 + fences % 2):
            parts.append("")
        fences += len(_FENCE.findall(block))
        parts[-1] += f"{block}\n\n"
    most = 3 * _PART_CHARACTERS
    return [part[start : start + most] for part in parts for start in range(0, len(part), most)]


def rendered(markdown: str, title: str) -> Markup:
    """A first heading that only repeats the title is left out."""
    tokens = _parser.parse(markdown)
    if tokens and tokens[0].type == "heading_open" and tokens[1].content == title:
        del tokens[:3]
    _fit_the_page(tokens)
    return Markup(_parser.renderer.render(tokens, _parser.options, {}))


def _fit_the_page(tokens: list[Token]) -> None:
    above: list[str] = []  # The document's own levels around this place, which may have gaps.
    for token in tokens:
        if token.type == "heading_open":
            above = [*(tag for tag in above if tag < token.tag), token.tag]
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(_TOP_LEVEL + len(above) - 1, 6)}"
        token.attrs.pop("style", None)
        if token.type == "table_open":
            token.attrs["tabindex"] = 0  # It can scroll.
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
            elif child.type == "text" and (alert := _ALERT.match(child.content)):
                child.content = f"{alert[1].capitalize()}:{child.content[alert.end() :]}"


def _html(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    text = tokens[at].content
    return text if _PLAIN_TAG.fullmatch(text) else str(escape(text))


def _image(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    return str(escape(f"[Image: {tokens[at].content}]" if tokens[at].content else "[Image]"))


def _new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("html_block")
    parser.validateLink = lambda url: urls.is_web(url) or url.startswith("mailto:")  # type: ignore[method-assign]
    parser.add_render_rule("html_inline", _html)
    parser.add_render_rule("image", _image)
    return parser


_parser = _new_parser()
