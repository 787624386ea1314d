"""Doxygen lays each declaration out as a table, and has no heading for the page's title."""

import re

from turbohtml import Element, Text

_LOOSE_PUNCTUATION = re.compile(r"(?<=[(<]) | (?=[,)>(])")
_SIGN_OF_CPP = re.compile(r"\btemplate ?< ?(?:typename|class) |\bstd::\w|\bcout <<")


def rewrite(root: Element) -> None:
    if root.has_class("headertitle") and (title := root.select_one("div.title")) is not None:
        title.tag = "h1"
    for member in root.select("h2.memtitle"):  # It stands under the `h2` that names its kind.
        member.tag = "h3"
    for row in root.select("table.directory tr[style]"):  # Folded until a click.
        del row.attrs["style"]
    for prototype in root.select("div.memproto:not(.memproto *)"):
        labels = [Element("i", {}, [Text(label.text)]) for label in prototype.select("span.mlabel")]
        prototype.remove("span.mlabel")
        words = [piece for label in labels for piece in (Text(", " if label is not labels[0] else " "), label)]
        prototype.replace_with(Element("p", {}, [_declaration([prototype]), *words]))
    for table in root.select("table.memberdecls"):
        table.replace_with(*_members(table), Text(""))
    for name in root.select("td.paramname"):
        name.wrap_children(Element("code"))
    # Doxygen names no language, and leaves uncoloured what is not in the project's own.
    if (coloured := root.select("div.fragment:has(span)")) and _SIGN_OF_CPP.search(root.text):
        for listing in coloured:
            listing.attrs["data-language"] = "cpp"


def _declaration(holders: list[Element]) -> Element:
    for holder in holders:
        for cell in holder.select("td, div"):
            cell.append(Text(" "))
    text = " ".join(" ".join([holder.text for holder in holders]).split())
    return Element("code", {}, [Text(text if "operator" in text else _LOOSE_PUNCTUATION.sub("", text))])


def _members(table: Element) -> list[Element]:
    """The table's headings, each followed by a list of declarations with their summaries."""
    blocks: list[Element] = []
    template: list[Element] = []
    for row in table.select(":scope > tbody > tr"):
        kind = (row.attr("class") or "").partition(":")[0]
        if row.select_one("td.memTemplParams") is not None:
            template = [row]
        elif kind == "memitem" or row.select_one("td.memItemRight") is not None:
            if not blocks or blocks[-1].tag != "ul":
                blocks.append(Element("ul"))
            link, code = row.select_one("td:last-child a[href]"), _declaration([*template, row])
            item = code if link is None else Element("a", {"href": link.attr("href")}, [code])
            blocks[-1].append(Element("li", {}, [item]))
            template = []
        elif kind == "memdesc" and blocks and (last := _last_item(blocks[-1])) is not None:
            for summary in row.select("td.mdescRight"):
                summary.remove('a[href*="#"]:last-of-type:not(.el)')  # "More..."
                last.extend([Text(": "), *summary.children])
        elif row.text.strip():
            blocks.append(Element("div", {}, [child for cell in row.select("td") for child in cell.children]))
    return blocks


def _last_item(block: Element) -> Element | None:
    last = block[-1] if block.tag == "ul" else None
    return last if isinstance(last, Element) else None
