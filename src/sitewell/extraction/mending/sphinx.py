"""Sphinx sets a footnote's number apart from its text."""

from turbohtml import Element, Text


def mend(root: Element) -> None:
    for label in root.select("aside > span.label"):
        if (paragraph := next((node for node in label.next_siblings if isinstance(node, Element)), None)) is not None:
            paragraph.insert(0, Text(f"{label.extract().text} "))
