"""Rewrites as plain HTML the markup of generators that means more than its tags say."""

from turbohtml import Element, Text

_LAYOUT_LISTS = "ul.summary-list, ul.details-list, ul.member-list, ul.block-list, ul.blockList, ul.blockListLast"
_SIGNATURES = "div.member-signature, div.type-signature, div.package-signature, div.module-signature, .memberSignature"


def asciidoctor(root: Element) -> None:
    """Asciidoctor, which Antora runs too, writes the notes on a listing as a table, and captions as plain text."""
    for table in root.select("div.colist > table"):
        notes = table.select(":scope > tbody > tr > td:last-child")
        for note in notes:
            note.tag = "li"
        table.replace_with(Element("ol", {}, notes))
    for caption in root.select("div.title"):
        caption.tag = "dt"


def docbook(root: Element) -> None:
    """DocBook writes its lists of links as definition lists, and its plain lists as tables."""
    tables_of_contents = root.select("div.toc")
    own_names = {element.attr("id") for element in root.select("[id]")} if tables_of_contents else set()
    for contents in tables_of_contents:
        # One that leads only within the page repeats its headings.
        if {(link.attr("href") or "").partition("#")[2] for link in contents.select("a[href]")} <= own_names:
            contents.extract()
        else:
            _as_nested_list(contents)
    for index in root.select("div.indexdiv") + root.select("div.list-of-tables") + root.select("div.list-of-figures"):
        _as_nested_list(index)
    for table in root.select("table.simplelist"):
        if table.select_one("td + td") is None:
            table.replace_with(Element("ul", {}, [_as(cell, "li") for cell in table.select("td")]))


def _as_nested_list(holder: Element) -> None:
    holder.strip_tags("dd")
    for element in holder.select("dl, dt"):
        element.tag = "ul" if element.tag == "dl" else "li"


def _as(element: Element, tag: str) -> Element:
    element.tag = tag
    return element.extract()


def javadoc(root: Element) -> None:
    """Javadoc nests its sections in lists, builds its tables from a CSS grid, and sets signatures as prose."""
    for layout in root.select(_LAYOUT_LISTS):
        layout.tag = "div"
    for signature in root.select(_SIGNATURES):
        signature.tag = "dt"
        signature.add_class("sig")
    for grid in root.select("div.summary-table, div.details-table"):
        _as_table(grid)
    for caption in root.select("div.caption"):
        caption.tag = "dt"
    for ancestor in root.select("div.inheritance div.inheritance"):
        ancestor.tag = "span"
        ancestor.insert_before(Text(" → "))


def _as_table(grid: Element) -> None:
    cells = [child for child in grid if isinstance(child, Element)]
    width = sum(cell.has_class("table-header") for cell in cells)
    if not width:
        return
    for index, cell in enumerate(cells):
        cell.tag = "th" if index < width else "td"
    rows = [Element("tr", {}, cells[start : start + width]) for start in range(0, len(cells), width)]
    grid.replace_with(Element("table", {}, rows))


def nextra(root: Element) -> None:
    """Nextra names the folders of a file tree on buttons."""
    for folder in root.select(".nextra-filetree button"):
        folder.tag = "span"


def rustdoc(root: Element) -> None:
    """rustdoc sets signatures as prose in headings, with their version marks before them."""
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


def sphinx(root: Element) -> None:
    """Sphinx sets a footnote's number apart from its text."""
    for label in root.select("aside > span.label"):
        if (paragraph := next((node for node in label.next_siblings if isinstance(node, Element)), None)) is not None:
            paragraph.insert(0, Text(f"{label.extract().text} "))


def typedoc(root: Element) -> None:
    """TypeDoc sets signatures as prose, and lays them out as lists."""
    for layout in root.select("ul.tsd-signatures"):
        layout.tag = "div"
    for signature in root.select(".tsd-signature"):
        signature.tag = "dt"
        signature.add_class("sig")
    for badge in root.select("code.tsd-tag"):
        badge.insert_after(Text(" "))
