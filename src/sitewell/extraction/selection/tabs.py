"""Puts each tab's label at the head of its panel, since Markdown shows every panel at once."""

from turbohtml import Element, Text

# The bar, a label within it, and a panel beside it.
_TAB_SETS = (
    ("[role=tablist]", "[role=tab]", "[role=tabpanel]"),
    ("div.tabbed-labels", "label", "div.tabbed-block"),
    ("div.vp-code-group > div.tabs", "label", "div.blocks > div"),
    ("ul.nav-tabs", "a, button", ".tab-pane"),
    ("div.w-tab-menu", ".w-tab-link", ".w-tab-pane"),
)
_ANY_BAR = ", ".join(bar for bar, _, _ in _TAB_SETS)
_LEVELS_APART = 4
_MOST_BARS = 500  # Each may search the whole page for its panels.


def label_panels(root: Element) -> None:
    taken: set[Element] = set()
    # Inner sets go first, so that an outer one is left with its own panels.
    for bar in reversed(root.select(_ANY_BAR)[:_MOST_BARS]):
        for kind, label_selector, panel_selector in _TAB_SETS:
            if bar.matches(kind) and (labels := bar.select(label_selector)):
                pairs = _pairs(labels, _panels_near(bar, panel_selector, taken))
                for label, panel in pairs:
                    panel.insert(0, Element("dt", {}, [Text(label.text)]))
                    panel.attrs["role"] = "tabpanel"  # So that it is known for one when its tab has gone.
                    taken.add(panel)
                if pairs and bar.select_one(panel_selector) is None:
                    bar.extract()
                    break
                for label, _ in pairs:
                    label.extract()


def _panels_near(bar: Element, selector: str, taken: set[Element]) -> list[Element]:
    holder: object = bar
    for _ in range(_LEVELS_APART + 1):
        if not isinstance(holder, Element):
            break
        if panels := [panel for panel in holder.select(selector) if panel not in taken]:
            return panels
        holder = holder.parent
    return []


def _pairs(labels: list[Element], panels: list[Element]) -> list[tuple[Element, Element]]:
    by_id = {panel.attr("id"): panel for panel in panels if panel.attr("id")}
    named = [(label, by_id[name]) for label in labels if (name := label.attr("aria-controls")) in by_id]
    if named:
        return named
    if len(panels) >= len(labels):
        return list(zip(labels, panels[-len(labels) :], strict=True))
    # Only the chosen panel is in the page.
    return list(zip([label for label in labels if label.attr("aria-selected") == "true"], panels, strict=False))
