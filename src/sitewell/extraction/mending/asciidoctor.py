"""Asciidoctor, which Antora runs too, writes the notes on a listing as a table, and captions as plain text."""

from turbohtml import Element


def mend(root: Element) -> None:
    for table in root.select("div.colist > table"):
        notes = table.select(":scope > tbody > tr > td:last-child")
        for note in notes:
            note.tag = "li"
        table.replace_with(Element("ol", {}, notes))
    for caption in root.select("div.title"):
        caption.tag = "dt"
