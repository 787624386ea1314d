// The table of pages in the website dialog.
import { button, el, find, iconButton } from "../kit/dom.js";
import { hostOf, pathOf, shortUrl } from "../kit/urls.js";
import { WindowedRows } from "../kit/windowed-rows.js";
import { badge, counted, number } from "../kit/words.js";
import { below } from "./page-tree.js";

const STATES = { new: "new", known: "known", removed: "removed before" };

export class PageTable {
  #root;
  #rows;
  #preview;
  #tree;
  #tickAll;
  #marksNew;

  constructor(root, preview) {
    this.#root = root;
    this.#preview = preview;
    this.#rows = new WindowedRows(find("table", root), (page) => this.#row(page));
    this.#tickAll = find("thead input", root);
    this.#tickAll.onchange = this.#changing(() => this.#tree.select(this.#tickAll.checked));
    find("[data-delete-selected]", root).onclick = this.#changing(() => this.#tree.removeSelected());
  }

  /** For a connector that has pages already, each is marked as new or not. */
  show(tree, marksNew = this.#marksNew) {
    [this.#tree, this.#marksNew] = [tree, marksNew];
    const { pages } = tree;
    const ticked = pages.filter((page) => page.isSelected).length;
    const total = counted(pages.length, "page");
    const hint = pages.length > 1 ? ". Tick some to index only those." : "";
    const known = pages.filter((page) => page.state === "known" && (page.isSelected || !ticked)).length;
    const share = `${ticked ? `${number(ticked)} of ` : ""}${total} will be indexed`;
    this.say(known ? `${share}, of which the connector has ${number(known)} already` : share + (ticked ? "" : hint));
    this.#tickAll.checked = ticked > 0 && ticked === pages.length;
    this.#tickAll.indeterminate = ticked > 0 && ticked < pages.length;
    find("[data-delete-selected]", this.#root).disabled = !ticked;
    find("[data-empty]", this.#root).hidden = pages.length > 0;
    this.#rows.show(tree.visible);
  }

  say(text) {
    find("[data-summary]", this.#root).textContent = text;
  }

  #changing(change) {
    return ({ currentTarget: control }) => {
      const [row, place] = [control.closest("tr"), control.closest("tr")?.sectionRowIndex];
      const body = row?.parentElement;
      change();
      this.show(this.#tree);
      // A control that has just gone hands the focus to the row that took its place.
      if (!control.checkVisibility() || control.disabled) {
        (body?.rows[place]?.querySelector("input") ?? this.#tickAll).focus({ preventScroll: true });
      }
    };
  }

  #row(page) {
    const [tree, name] = [this.#tree, shortUrl(page.url)];
    const select = this.#changing(() => tree.select(tick.checked, page));
    const fold = this.#changing(() => Object.assign(page, { isOpen: !page.isOpen }));
    const moveOut = this.#changing(() => tree.moveOut(page));
    const removeGroup = this.#changing(() => tree.removeGroup(page));

    const tick = el("input", { type: "checkbox", "aria-label": `Select ${name}`, onchange: select });
    const arrow = iconButton("right", `Subpages of ${name}`, fold);
    const size = el("span", { class: "count" });
    const title = el("span", { class: "clipped", title: page.title }, page.title || name);
    const mark = (this.#marksNew || page.state === "removed") && badge(STATES[page.state]);
    const branch = el("div", { class: "branch" }, arrow, title, size, mark);
    const address = button("", () => this.#preview(page.url), "link clipped");
    const move = iconButton("move", `Move ${name} out of its group`, moveOut);
    const actions = el("td", { class: "actions" }, move, iconButton("trash", `Delete ${name}`, removeGroup));
    const row = el("tr", {}, el("td", { class: "tick" }, tick), el("td", {}, branch), el("td", {}, address), actions);
    address.title = `Preview ${page.url}`;
    row.update = () => {
      const subpages = below(page);
      tick.checked = page.isSelected;
      tick.indeterminate = !page.isSelected && subpages.some((each) => each.isSelected);
      row.style.setProperty("--depth", page.depth);
      arrow.setAttribute("aria-expanded", page.isOpen);
      arrow.hidden = size.hidden = !subpages.length;
      size.textContent = number(subpages.length);
      address.textContent = page.depth && hostOf(page.url) === hostOf(page.parent.url) ? pathOf(page.url) : name;
      move.hidden = !page.depth;
    };
    return row;
  }
}
