// Elements are built node by node, so crawled text is never parsed as HTML.
const SVG = "http://www.w3.org/2000/svg";

export const find = (selector, within = document) => within.querySelector(selector);

/** `on…` attributes are listeners. Attributes and children that are null or false are left out. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS(SVG, tag));
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#icon-${name}`);
  return fill(svg, use);
}

export const button = (label, onclick, style = "compact") =>
  el("button", { type: "button", class: style, onclick }, label);

export function iconButton(name, label, onclick) {
  const attributes = { type: "button", class: "plain square compact", "aria-label": label, title: label, onclick };
  return el("button", attributes, icon(name));
}

/** Only http and https addresses become links. */
export function outsideLink(url, text = url) {
  if (!/^https?:\/\//i.test(url)) return el("span", {}, text);
  return el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

/** Shows the text, or hides the element when there is none. */
export function say(element, text) {
  element.textContent = text || "";
  element.hidden = !text;
}

/** Makes `nodes` the children of `parent`. Those already in place are not touched, so they keep the focus. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}
