"""TypeDoc sets signatures as prose, and lays them out as lists."""

from turbohtml import Element, Text


def mend(root: Element) -> None:
    for layout in root.select("ul.tsd-signatures"):
        layout.tag = "div"
    for signature in root.select(".tsd-signature"):
        signature.tag = "dt"
        signature.add_class("sig")
    for badge in root.select("code.tsd-tag"):
        badge.insert_after(Text(" "))
