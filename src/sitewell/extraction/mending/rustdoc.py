"""rustdoc sets signatures as prose in headings, with their version marks before them."""

from turbohtml import Element, Text


def mend(root: Element) -> None:
    for side in root.select(".rightside, span.sub-heading"):
        since = side if side.has_class("since") else side.select_one(".since")
        if since is not None and isinstance(side.parent, Element):
            side.parent.append(Element("p", {}, [Text(since.attr("title") or since.text)]))
        side.extract()
    for header in root.select(".code-header"):
        for clause in header.select(".where, br, div"):
            clause.insert_before(Text(" "))
            clause.insert_after(Text(" "))
        text = header.text
        header.clear()
        header.append(Element("code", {}, [Text(text)]))
    for badge in root.select("span.stab"):
        badge.tag = "i"
        badge.insert_before(Text(" "))
    for table in root.select("div.item-table, ul.item-table"):
        _as_list(table)


def _as_list(table: Element) -> None:
    table.tag = "ul"
    for part in table.select(".item-left, .item-name, .item-right, .desc, .item-right > p"):
        if part.matches(".item-right, .desc") and part.text.strip():
            part.insert_before(Text(": "))
        part.tag = "span"
