"""What a manual's page holds, found with the standard library's parser and none of Sitewell's code.

Each manual is described by the elements that its generator puts the content and the menus in.
"""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import NamedTuple


class Layout(NamedTuple):
    """Each entry is `tag`, `tag.class`, `.class`, `tag#id` or `tag[role]`."""

    content: tuple[str, ...]
    menus: tuple[str, ...]
    controls: tuple[str, ...] = ()  # Inside content, but no part of a heading or of code.


LAYOUTS = {
    "postgresql": Layout(("body",), ("div.navheader", "div.navfooter")),
    "python": Layout(
        ("div[main]",),
        ("div.related", "div.sphinxsidebar", "div.mobile-nav", "div.footer"),
        ("a.headerlink", ".linenos"),
    ),
    "mkdocs": Layout(("div[main]",), ("div.navbar", "div.modal", "footer"), ("a.headerlink",)),
    "nodejs": Layout(
        ("div#apicontent",), ("div#column2", "header", "details#toc", "div#toc"), ("a.mark", "a.srclink", "button")
    ),
    "rust": Layout(
        ("main", "body.rustdoc"),
        ("nav", "div#menu-bar", "div.sub-container"),
        ("button", ".out-of-band", ".notable-traits", "summary.hideme", "pre.line-numbers", "a.test-arrow"),
    ),
    "eigen": Layout(
        ("div.contents",),
        ("div#top", "div#nav-path", "div.summary", "div.toc", "address.footer"),
        ("span.permalink", "span.lineno", "div.ttc"),
    ),
    "java": Layout(("main",), ("header", "footer", "nav")),
    "git": Layout(("body",), ("div#footer", "div#toc", "div.toc")),
}

_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}


@dataclass
class Node:
    tag: str
    names: frozenset[str]
    children: list["Node | str"] = field(default_factory=list)

    def is_one_of(self, entries: tuple[str, ...]) -> bool:
        return not self.names.isdisjoint(entries)


@dataclass
class Truth:
    code: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    menu_phrases: set[str] = field(default_factory=set)  # Those that the rest of the page does not hold.


class _Tree(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.open = [Node("", frozenset())]
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        classes = (values.get("class") or "").split()
        names = {tag, f"{tag}#{values.get('id')}", f"{tag}[{values.get('role')}]"}
        node = Node(tag, frozenset(names | {f"{start}.{name}" for name in classes for start in (tag, "")}))
        self.open[-1].children.append(node)
        if tag not in _VOID:
            self.open.append(node)

    def handle_endtag(self, tag: str) -> None:
        depths = [depth for depth, node in enumerate(self.open) if node.tag == tag]
        if depths:
            del self.open[depths[-1] :]

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)


def truth_of(html: str, layout: Layout) -> Truth:
    truth, menus = Truth(), []

    def visit(node: Node, in_content: bool) -> None:
        if node.is_one_of(layout.menus):
            menus.append(node)
        elif node.is_one_of(layout.controls):
            pass
        elif in_content and (node.tag == "pre" or node.is_one_of(("div.fragment",))):
            truth.code += filter(None, map(trimmed, _listings(node, layout)))
        elif in_content and node.tag in _HEADINGS and not _is_alert_title(node, layout):
            truth.headings += filter(None, [squeezed(_text(node, layout.controls))])
        else:
            for child in _elements(node):
                visit(child, in_content or node.is_one_of(layout.content))

    root = _Tree(html.replace("\r\n", "\n")).open[0]
    visit(root, False)
    rest = squeezed(_text(root, (*layout.menus, "head")))
    phrases = {squeezed(line) for menu in menus for line in _phrases(menu)}
    truth.menu_phrases = {phrase for phrase in phrases if re.search(r"\w{2}", phrase) and phrase not in rest}
    return truth


def trimmed(code: str) -> str:
    """Blank lines at the ends, and the kind of space, are the only differences that do not count."""
    return re.sub(r"\A(?:[ \t]*\n)+", "", code.replace("\xa0", " ")).rstrip()


def squeezed(text: str) -> str:
    return "".join(text.replace("\u200b", "").split())


def _elements(node: Node) -> list[Node]:
    return [child for child in node.children if isinstance(child, Node)]


def _is_alert_title(heading: Node, layout: Layout) -> bool:
    """DocBook names its notes with a heading, which a GFM alert says with its marker."""
    names = ("Note", "Tip", "Important", "Warning", "Caution")
    return heading.is_one_of(("h3.title",)) and _text(heading, layout.controls) in names


def _listings(block: Node, layout: Layout) -> list[str]:
    children = _elements(block)
    if block.tag == "div":
        return ["\n".join(_text(line, layout.controls) for line in children if line.is_one_of(("div.line",)))]
    dialects = [
        child
        for child in children
        if child.is_one_of(("code.mjs", "code.cjs", "code.language-mjs", "code.language-cjs"))
    ]
    return [_text(each, layout.controls) for each in (dialects if len(dialects) > 1 else [block])]


def _text(node: Node, without: tuple[str, ...]) -> str:
    text = ""
    for child in node.children:
        if isinstance(child, str):
            text += child
        elif child.tag == "br":
            text += "\n"
        elif not child.is_one_of((*without, "script", "style")):
            inner = _text(child, without)
            if child.tag in ("div", "p") and inner:  # A browser gives it lines of its own.
                inner = "\n" * (text[-1:] not in ("", "\n")) + inner.removesuffix("\n") + "\n"
            text += inner
    return text


def _phrases(node: Node) -> list[str]:
    """The text of each link, and each run of text outside links."""
    if node.tag == "a":
        return [_text(node, ())]
    if node.tag in ("script", "style"):
        return []
    return [phrase for child in node.children for phrase in ([child] if isinstance(child, str) else _phrases(child))]
