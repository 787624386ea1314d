// A list of CSS selectors or of patterns, shown as chips, with a field that adds to it.
import { onEnter } from "../kit/actions.js";
import { el, fill, find, iconButton } from "../kit/dom.js";

const KINDS = {
  tag: { example: "article", selector: (text) => text.replace(/^<|>$/g, "") },
  class: { example: "content", selector: (text) => text.replace(/\s*\.?(\S+)/g, (_, name) => `.${CSS.escape(name)}`) },
  id: { example: "app", selector: (text) => `#${CSS.escape(text.replace(/^#/, ""))}` },
  selector: { example: "div.docs > section", selector: (text) => text },
};

export class Chips {
  #list;
  #field;
  #kind;
  #options;
  #values = [];

  /** `makeRoom(values, added)` gives the values that stay when the user adds one. */
  constructor(name, within, { areSelectors = true, makeRoom = (values) => values } = {}) {
    const root = find(`[data-chips=${name}]`, within);
    [this.#list, this.#field, this.#kind] = ["ul", "input", "select"].map((tag) => find(tag, root));
    this.#options = { areSelectors, makeRoom };
    const add = () => this.commit() || this.#field.reportValidity();
    onEnter(this.#field, add);
    find("[data-add]", root)?.addEventListener("click", add);
    root.addEventListener("input", () => this.#freshen());
  }

  /** With what is still being typed. Check the form's validity afterwards. */
  get values() {
    this.commit();
    return this.#values;
  }

  set values(values) {
    this.#field.value = "";
    this.#freshen();
    this.#show(values ?? []);
  }

  /** Makes a chip of what is typed. If that is no selector, marks the field invalid and gives false. */
  commit() {
    const { areSelectors, makeRoom } = this.#options;
    const text = this.#field.value.trim();
    if (!text) return true;
    const value = areSelectors ? KINDS[this.#kind?.value ?? "tag"].selector(text) : text;
    if (areSelectors && !isSelector(value)) {
      this.#field.setCustomValidity("This is not a tag or a CSS selector.");
      return false;
    }
    this.values = [...new Set([...makeRoom(this.#values, value), value])];
    return true;
  }

  #freshen() {
    this.#field.setCustomValidity("");
    if (this.#kind) this.#field.placeholder = KINDS[this.#kind.value].example;
  }

  #show(values) {
    this.#values = values;
    const chip = (value) => {
      const remove = () => {
        this.#show(this.#values.filter((each) => each !== value));
        this.#field.focus();
      };
      return el("li", {}, el("code", {}, value), iconButton("close", `Remove ${value}`, remove));
    };
    fill(this.#list, values.map(chip));
  }
}

function isSelector(text) {
  try {
    document.createDocumentFragment().querySelector(text);
    return true;
  } catch {
    return false;
  }
}
