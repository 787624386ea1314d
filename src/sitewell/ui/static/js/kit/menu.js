// A button's menu, worked by mouse or by arrow keys.
import { attempt } from "./actions.js";
import { el, icon, iconButton } from "./dom.js";

const GAP = 6;

/** Below the anchor and ending where it ends, or above it if only that has room. It scrolls rather than cover it. */
export function place(popover, anchor) {
  const box = anchor.getBoundingClientRect();
  const [above, below] = [box.top - 2 * GAP, innerHeight - box.bottom - 2 * GAP];
  const isBelow = popover.scrollHeight < below || below >= above;
  popover.style.maxHeight = `${isBelow ? below : above}px`;
  popover.style.top = `${isBelow ? box.bottom + GAP : box.top - popover.offsetHeight - GAP}px`;
  popover.style.left = `${Math.max(GAP, box.right - popover.offsetWidth)}px`;
}

/** `groups()` gives lists of `{label, run, picture?, checked?, disabled?, danger?}`, with a rule between lists. */
export function withMenu(opener, groups) {
  opener.setAttribute("aria-haspopup", "menu");
  opener.setAttribute("aria-expanded", "false");
  opener.addEventListener("click", (event) => {
    if (opener.popoverTargetElement?.matches(":popover-open")) return; // The browser shuts it.
    event.preventDefault();
    open(opener, groups());
  });
  return opener;
}

export const moreMenu = (subject, groups) => withMenu(iconButton("more", `More actions for ${subject}`), groups);

function open(opener, groups) {
  const label = opener.getAttribute("aria-label") ?? opener.textContent;
  const menu = el("div", { class: "popover menu", popover: "auto", role: "menu", "aria-label": label });
  const shut = () => {
    menu.hidePopover();
    opener.focus();
  };
  for (const [number, group] of groups.entries()) {
    menu.append(...(number ? [el("hr")] : []), ...group.map((choice) => item(choice, shut)));
  }
  const items = [...menu.querySelectorAll("button:enabled")];
  menu.addEventListener("keydown", (event) => {
    const at = items.indexOf(document.activeElement);
    const next = { ArrowDown: (at + 1) % items.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (event.key === "Tab") shut();
    if (next === undefined) return;
    event.preventDefault();
    items.at(next).focus();
  });
  const [follow, listening] = [() => place(menu, opener), new AbortController()];
  menu.addEventListener("toggle", ({ newState }) => {
    opener.setAttribute("aria-expanded", newState === "open");
    if (newState === "open") return;
    listening.abort();
    menu.remove();
  });
  for (const move of ["scroll", "resize"]) addEventListener(move, follow, { signal: listening.signal });
  opener.closest("main, header").append(menu);
  opener.popoverTargetElement = menu;
  menu.showPopover();
  follow();
  items[0].focus();
}

function item({ label, run, picture, checked, disabled, danger }, shut) {
  const attributes = {
    type: "button",
    class: danger && "destructive",
    role: checked === undefined ? "menuitem" : "menuitemradio",
    "aria-checked": checked?.toString(),
    tabindex: -1,
    disabled,
    onclick: () => {
      shut();
      attempt(run);
    },
  };
  return el("button", attributes, picture && icon(picture), el("span", {}, label), checked && icon("check"));
}
