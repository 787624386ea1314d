// A table body that holds only the rows in view, so its cost does not grow with the list.
import { arrange, el } from "./dom.js";

const SPARE_ROWS = 8; // So that Tab always finds a next row.

/** One that keeps to its line, as every row has the same height. */
export const clippedCell = (text, title) => el("td", {}, el("span", { class: "clipped", title }, text));

export class WindowedRows {
  #body;
  #scroller;
  #makeRow;
  #items = [];
  #rows = new Map();
  #spacers = [0, 1].map(() => el("tr", { "aria-hidden": "true", class: "spacer" }));

  /** `makeRow(item)` gives a `tr`, which may have an `update()`. */
  constructor(table, makeRow) {
    this.#body = table.tBodies[0];
    this.#scroller = table.parentElement;
    this.#makeRow = makeRow;
    this.#scroller.addEventListener("scroll", () => this.#draw(), { passive: true });
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(this.#scroller);
  }

  show(items) {
    this.#items = items;
    this.#body.parentElement.setAttribute("aria-rowcount", items.length + 1);
    this.#draw();
  }

  #draw() {
    const height = Number.parseFloat(getComputedStyle(this.#body).getPropertyValue("--row-height"));
    const count = Math.ceil(this.#scroller.clientHeight / height) + 2 * SPARE_ROWS;
    const top = Math.floor(this.#scroller.scrollTop / height) - SPARE_ROWS;
    const first = Math.max(0, Math.min(top, this.#items.length - count));
    const items = this.#items.slice(first, first + count);
    this.#rows = new Map(items.map((item) => [item, this.#rows.get(item) ?? this.#makeRow(item)]));
    const [rows, [above, below]] = [[...this.#rows.values()], this.#spacers];
    for (const [number, row] of rows.entries()) {
      row.setAttribute("aria-rowindex", first + number + 2);
      row.update?.();
    }
    above.style.height = `${first * height}px`;
    below.style.height = `${(this.#items.length - first - items.length) * height}px`;
    arrange(this.#body, [above, ...rows, below]);
  }
}
