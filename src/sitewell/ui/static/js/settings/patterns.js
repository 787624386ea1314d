// Which addresses are kept, and which are never requested. The markup is `patterns` in dialogs/fields.html.
import { Chips } from "./chips.js";

export class Patterns {
  #filter;
  #exclude;

  constructor(within) {
    this.#filter = new Chips("filter", within, { areSelectors: false });
    this.#exclude = new Chips("exclude", within, { areSelectors: false });
  }

  write({ filter, exclude }) {
    this.#filter.values = filter;
    this.#exclude.values = exclude;
  }

  read() {
    return { filter: this.#filter.values, exclude: this.#exclude.values };
  }
}
