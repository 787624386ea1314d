"""Rewrites as plain HTML what a page says with scripts or ARIA roles."""

from turbohtml import Comment, Document, Element

_MOST_PARTS = 5_000

_TABLES = "[role=table], [role=grid]"
_HEADINGS = {str(level): f"h{level}" for level in range(1, 7)}
_CELLS = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}


def place_streamed_parts(document: Document) -> None:
    """React streams the slow parts of a page at its end, hidden, with a script that moves each into place."""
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


def apply_aria_roles(root: Element) -> None:
    """Gives their proper tags to paragraphs, headings and tables that a page builds from other elements."""
    for element in root.select("[role], [data-as]"):
        match element.tag, element.attr("role") or element.attr("data-as"):
            case "span", "p":
                element.tag = "p"
            case "div", "heading":
                element.tag = _HEADINGS.get(element.attr("aria-level") or "", "h2")
            case "div", "table" | "grid":
                _rebuild_table(element)


def _rebuild_table(table: Element) -> None:
    """Tables within its cells are left as plain blocks."""
    rows: dict[Element, list[Element]] = {}
    for cell in table.select("[role]:not(td, th)"):
        row = cell.closest("[role=row]") if cell.attr("role") in _CELLS else None
        if row is not None and row.closest(_TABLES) == table:
            rows.setdefault(row, []).append(cell)
    for inner in table.select(_TABLES):
        del inner.attrs["role"]
    rebuilt = Element("table")
    next(iter(rows), table).insert_before(rebuilt)
    for cells in rows.values():
        for cell in cells:
            cell.tag = _CELLS[cell.attr("role") or ""]
            cell.attrs.update({span: size for span in ("colspan", "rowspan") if (size := cell.attr(f"aria-{span}"))})
        rebuilt.append(Element("tr", {}, cells))


def reveal_addresses(document: Document) -> None:
    """Cloudflare scrambles e-mail addresses with a new key in each reply, and a script restores them."""
    for element in document.select("[data-cfemail]"):
        if address := _unscrambled(element.attr("data-cfemail") or ""):
            element.set_text(address)
            if element.tag == "a":
                element.attrs["href"] = f"mailto:{address}"
    for link in document.select('a[href*="/cdn-cgi/l/email-protection#"]'):
        if address := _unscrambled((link.attr("href") or "").partition("#")[2]):
            link.attrs["href"] = f"mailto:{address}"


def _unscrambled(digits: str) -> str | None:
    try:
        key, *scrambled = bytes.fromhex(digits)
        return bytes(each ^ key for each in scrambled).decode()
    except ValueError:
        return None


def point_red_links_at_articles(document: Document, url: str) -> None:
    """MediaWiki links a missing article to its editor, so adding or deleting one would change all that link to it."""
    red_links = document.select("a.new[href*='redlink=1']")
    if not red_links:
        return
    permalink = document.select_one("a[href*='title='][href*='oldid=']")
    own_name = _wiki_title(permalink) if permalink is not None else ""
    has_short_addresses = own_name and url.endswith(f"/{own_name}")
    for link in red_links:
        long_address = (link.attr("href") or "").partition("&")[0]
        link.attrs["href"] = url.removesuffix(own_name) + _wiki_title(link) if has_short_addresses else long_address


def _wiki_title(link: Element) -> str:
    return (link.attr("href") or "").partition("title=")[2].partition("&")[0]
