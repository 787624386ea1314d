"""DocBook writes its lists of links as definition lists, and its plain lists as tables."""

from turbohtml import Element


def mend(root: Element) -> None:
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
