// The page as HTML, the way that it is shown: shadow trees in place, and chosen frames written in.
const VOID = /^(area|base|br|col|embed|frame|hr|img|input|link|meta|source|track|wbr)$/;
const RAW = /^(script|style)$/;

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;");
const framed = new Map();
let fullest = null;

function shownChildren(node) {
  const assigned = node.assignedNodes?.() ?? [];
  return assigned.length ? assigned : [...(node.shadowRoot ?? node).childNodes];
}

function flattened(node, absolute) {
  if (node.nodeType === Node.TEXT_NODE) return RAW.test(node.parentNode.localName) ? node.data : escaped(node.data);
  if (node.nodeType !== Node.ELEMENT_NODE || node.localName === "noscript") return "";
  if (framed.has(node)) return framed.get(node);
  const inside = shownChildren(node).map((child) => flattened(child, absolute)).join("");
  if (node.localName === "slot") return inside;
  const attributes = [...node.attributes].map(({ name, value }) => {
    const isAddress = absolute && /^(href|src)$/.test(name);
    return ` ${name}="${escaped((isAddress && URL.parse(value, document.baseURI)?.href) || value)}"`;
  });
  // A parser drops the first line break of a <pre>.
  const start = `<${node.localName}${attributes.join("")}>${node.localName === "pre" ? "\n" : ""}`;
  return VOID.test(node.localName) ? start : `${start}${inside}</${node.localName}>`;
}

function noteLinks() {
  const before = links.size;
  for (const link of everywhere("a[href]")) if (typeof link.href === "string") links.add(link.href);
  return links.size > before;
}

function now() {
  const root = document.documentElement;
  const isPlain = !framed.size && [...roots()].length === 1;
  return { html: `<!doctype html>${isPlain ? root.outerHTML : flattened(root)}`, url: location.href, size: size() };
}

// Clicks can close what they opened, or lead elsewhere, so the fullest state is the one that is read.
function remember() {
  if (!fullest || size() >= fullest.size) fullest = now();
}

function capture() {
  if (!isAway()) remember();
  return { ...fullest, links: [...links] };
}

function captureAsFrame() {
  const part = document.querySelector("main, [role=main]") ?? document.body;
  noteLinks();
  const inside = part ? shownChildren(part).map((child) => flattened(child, true)) : [];
  return { html: `<div>${inside.join("")}</div>`, links: [...links] };
}

// Without being asked, a frame is read when it is large and the page around it says little.
function isNeeded(frame) {
  const { width, height } = frame.getBoundingClientRect();
  const main = document.querySelector("main, [role=main]") ?? document.body;
  return width >= 300 && height >= 150 && main.innerText.length < 500;
}

function writeIn(frame, captured) {
  framed.set(frame, captured.html);
  for (const link of captured.links) links.add(link);
}

// Resolves once a screenshot would show the images and fonts, those below the fold too.
async function pictures(mostMs) {
  const images = everywhere("img");
  for (const image of images) image.loading = "eager";
  const loaded = Promise.allSettled([document.fonts.ready, ...images.map((image) => image.decode())]);
  await Promise.race([loaded, pause(mostMs)]);
}
