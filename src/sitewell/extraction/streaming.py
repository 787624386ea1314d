"""React streams the slow parts of a page at its end, hidden, with a script that moves each into place."""

from turbohtml import Comment, Document, Element

_MOST_PARTS = 5_000


def put_in_place(document: Document) -> None:
    places = {template.attr("id"): template for template in document.select("template[id]")}
    for part in document.select('[id^="S:"]')[:_MOST_PARTS] if places else ():
        number = (part.attr("id") or "").removeprefix("S:")
        if (place := places.pop(f"B:{number}", None)) is not None:
            _remove_fallback(place)
        else:
            place = places.pop(f"P:{number}", None)
        if place is not None and place.parent is not None and part not in place.ancestors:
            place.replace_with(*part.extract().children, Comment(""))


def _remove_fallback(place: Element) -> None:
    """What shows while the part loads ends at a comment; other boundaries may open and close within it."""
    depth = 0
    for count, node in enumerate(place.next_siblings):
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
        if depth < 0:
            for _ in range(count):
                next(place.next_siblings).extract()
            return
