// One of the API's lists, with its loading, empty and failed states. The markup is `listing` in controls.html.
import { messageOf } from "./actions.js";
import { api } from "./api.js";
import { arrange, find } from "./dom.js";

const MOST_AT_ONCE = 1000;
const TYPING_MS = 200;
const FOCUSABLE = "a, button, summary";

export const BUSY_MS = 1000;
export const IDLE_MS = 15_000;

export class Listing {
  #parts;
  #options;
  #rows = new Map();
  #wanted;
  #round = 0;
  #timer;

  /**
   * `row(item)` makes an element, which is made anew when its item changes, unless it has an `update(item)`.
   * `keep(item)` may leave some out. `onLoad(list)` may give the milliseconds after which to load the list again.
   */
  constructor(name, { within, ...options }) {
    const root = find(`[data-listing=${name}]`, within);
    const parts = ["rows", "filled", "empty", "loading", "failure", "more"];
    this.#parts = Object.fromEntries(parts.map((part) => [part, find(`[data-${part}]`, root)]));
    this.#options = { key: (item) => item.id, keep: () => true, step: 100, ...options };
    this.#wanted = this.#options.step;
    find("button", this.#parts.failure).addEventListener("click", () => this.refresh());
    this.#parts.more.addEventListener("click", () => {
      this.#wanted += this.#options.step;
      this.refresh();
    });
  }

  filter(params) {
    this.#options.params = params;
    this.#wanted = this.#options.step;
    return this.refresh();
  }

  /** The form's fields filter the list. They are kept in the address, so that Back and reload find them again. */
  filterBy(form) {
    const given = new URLSearchParams(location.search);
    const read = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    let typing;
    for (const field of form.elements) field.value = given.get(field.name) || field.defaultValue || "";
    this.#options.params = read();
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", () => {
      history.replaceState(null, "", `${location.pathname}?${new URLSearchParams(read())}`.replace(/\?$/, ""));
      clearTimeout(typing);
      typing = setTimeout(() => this.filter(read()), TYPING_MS);
    });
    return this;
  }

  async refresh() {
    const [round, { loading, failure }] = [++this.#round, this.#parts];
    clearTimeout(this.#timer);
    const list = await this.#load().catch((error) => ({ problem: messageOf(error) }));
    if (round !== this.#round) return;
    loading.hidden = true;
    failure.hidden = !list.problem;
    failure.firstChild.textContent = list.problem ?? "";
    if (list.items) this.#show(list);
    const wait = list.problem ? IDLE_MS : this.#options.onLoad?.(list);
    if (wait) this.#timer = setTimeout(() => whenVisible(() => this.refresh()), wait);
  }

  async #load() {
    const { path, params } = this.#options;
    let list = { items: [] };
    do {
      const limit = Math.min(this.#wanted - list.items.length, MOST_AT_ONCE);
      const part = await api.get(path, { ...params, limit, after: list.next });
      list = { ...part, items: [...list.items, ...part.items] };
    } while (list.next && list.items.length < this.#wanted);
    return { ...list, items: list.items.filter(this.#options.keep) };
  }

  #show({ items, next }) {
    const { rows, filled, empty, more } = this.#parts;
    const [before, focused] = [this.#rows, document.activeElement];
    const [focusedKey, { node: focusedRow } = {}] = [...before].find(([, { node }]) => node.contains(focused)) ?? [];
    this.#rows = new Map(
      items.map((item, number) => {
        const key = this.#options.key(item, number);
        return [key, this.#rowFor(item, before.get(key))];
      }),
    );
    arrange(
      rows,
      [...this.#rows.values()].map(({ node }) => node),
    );
    if (focusedRow && !focusedRow.isConnected) {
      const at = [...focusedRow.querySelectorAll(FOCUSABLE)].indexOf(focused);
      const heir = this.#rows.get(focusedKey)?.node.querySelectorAll(FOCUSABLE)[at];
      (heir ?? find("main")).focus({ preventScroll: true });
    }
    filled.hidden = !items.length;
    empty.hidden = items.length > 0;
    more.hidden = !next;
  }

  #rowFor(item, known) {
    const json = JSON.stringify(item);
    if (known?.json === json) return known;
    if (!known?.node.update) return { json, node: this.#options.row(item) };
    known.node.update(item);
    return { json, node: known.node };
  }
}

export function whenVisible(action) {
  if (document.hidden) document.addEventListener("visibilitychange", action, { once: true });
  else action();
}
