// The pages that a connector is about to get, and the links that were set aside. No DOM.
import { pageKey, siteOf } from "../kit/urls.js";

export class PageTree {
  #top = { children: [], depth: -1 };
  #pages = new Map();
  #skipped = new Map();
  #ownSites = new Set();

  get pages() {
    return below(this.#top);
  }

  get visible() {
    return below(this.#top, (page) => page.isOpen);
  }

  get skipped() {
    return [...this.#skipped.values()];
  }

  has(url) {
    return this.#pages.has(pageKey(url));
  }

  /** Takes in a reply of `discover`, and gives the number of its pages that were here already. */
  merge({ pages, skipped }) {
    let known = 0;
    const isSelected = this.#isChoosing;
    const take = (found, parent) => {
      const old = this.#pages.get(pageKey(found.url));
      const page = old ?? this.#add(found, parent, parent.url, isSelected);
      if (old) known++;
      for (const child of found.children) take(child, page);
    };
    for (const found of pages) take(found, this.#top);
    for (const { url } of [...pages, ...skipped.filter((link) => !link.found_on)]) this.#ownSites.add(siteOf(url));
    for (const link of skipped) if (!this.has(link.url)) this.#skipped.set(pageKey(link.url), link);
    return known;
  }

  addBack(links) {
    const isSelected = this.#isChoosing;
    for (const link of links) {
      const parent = (link.found_on && this.#pages.get(pageKey(link.found_on))) || this.#top;
      this.#add(link, parent, link.found_on, isSelected);
      for (let above = parent; above; above = above.parent) above.isOpen = true;
    }
  }

  select(isSelected, group = this.#top) {
    for (const page of [group, ...below(group)]) page.isSelected = isSelected && page !== this.#top;
  }

  /** To the top level, just after the group that it was in. */
  moveOut(page) {
    let group = page;
    while (group.parent !== this.#top) group = group.parent;
    page.parent.children.splice(page.parent.children.indexOf(page), 1);
    this.#top.children.splice(this.#top.children.indexOf(group) + 1, 0, page);
    settle(this.#top);
  }

  removeGroup(group) {
    const doomed = new Set([group, ...below(group)]);
    this.#remove((page) => doomed.has(page));
  }

  removeSelected() {
    this.#remove((page) => page.isSelected);
  }

  /** What the API takes: the ticked pages, or all if none is. */
  chosen() {
    const all = this.pages;
    const chosen = new Set(all.some((page) => page.isSelected) ? all.filter((page) => page.isSelected) : all);
    return [...chosen].map((page) => {
      let above = page.parent;
      while (above && !chosen.has(above)) above = above.parent;
      // A stranger's page keeps the one that it came from.
      const parent = above?.url ?? (this.#ownSites.has(siteOf(page.url)) ? null : page.foundOn);
      return { url: page.url, parent, restore: page.state === "removed" };
    });
  }

  /** Once a page is ticked, only ticked ones count. What is added from then on must arrive ticked. */
  get #isChoosing() {
    return this.pages.some((page) => page.isSelected);
  }

  #add({ url, title, state }, parent, foundOn, isSelected) {
    const depth = parent.depth + 1;
    const page = { url, title, state, parent, foundOn, depth, children: [], isOpen: depth === 0, isSelected };
    parent.children.push(page);
    this.#pages.set(pageKey(url), page);
    this.#skipped.delete(pageKey(url));
    return page;
  }

  /** Subpages that stay take the place of a page that goes. */
  #remove(goes) {
    const survivors = (page) => {
      page.children = page.children.flatMap(survivors);
      if (!goes(page)) return [page];
      this.#pages.delete(pageKey(page.url));
      return page.children;
    };
    this.#top.children = this.#top.children.flatMap(survivors);
    settle(this.#top);
  }
}

export function below(group, enters = () => true, found = []) {
  for (const page of group.children) {
    found.push(page);
    if (enters(page)) below(page, enters, found);
  }
  return found;
}

function settle(parent) {
  for (const page of parent.children) settle(Object.assign(page, { parent, depth: parent.depth + 1 }));
}
