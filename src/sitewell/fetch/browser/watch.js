// Runs before a page's own scripts, and tells when the page has finished changing.
const QUIET_MS = 100;
const POLL_MS = 25;
const LONGEST_WORK_TIMER_MS = 2000;
const REPEATS_OF_A_CLOCK = 2;
const WAITING =
  /^\W*(loading|please wait|one moment|chargement|cargando|wird geladen|読み込み中|加载中)([^.…]{0,30}(\.{2,}|…)|\.)?$/i;

const later = window.setTimeout.bind(window);
const pause = (ms) => new Promise((resolve) => later(resolve, ms));
const work = new Set();
const alive = new Set();
const repeats = new Map();
const links = new Set();

for (const name of ["setTimeout", "setInterval"]) {
  const original = window[name].bind(window);
  window[name] = (action, ms = 0, ...rest) => {
    if (typeof action !== "function") return original(action, ms, ...rest);
    const id = original(function () {
      work.delete(id);
      if (name === "setTimeout") alive.delete(id);
      action.apply(this, rest);
    }, ms);
    alive.add(id);
    // A timer that is set again and again is a clock or a poll, and would never let the page be ready.
    const kind = `${ms} ${Function.prototype.toString.call(action).length}`;
    repeats.set(kind, (repeats.get(kind) ?? 0) + 1);
    if (name === "setTimeout" && ms <= LONGEST_WORK_TIMER_MS && repeats.get(kind) <= REPEATS_OF_A_CLOCK) work.add(id);
    return id;
  };
}
for (const name of ["clearTimeout", "clearInterval"]) {
  const original = window[name].bind(window);
  window[name] = (id) => {
    work.delete(id);
    alive.delete(id);
    original(id);
  };
}
for (const name of ["WebSocket", "EventSource", "Worker"]) {
  window[name] = new Proxy(window[name], {
    construct(...call) {
      alive.add(name);
      return Reflect.construct(...call);
    },
  });
}
window.open = (url) => {
  if (url) links.add(URL.parse(url, document.baseURI)?.href ?? "");
  return null;
};

function* roots(root = document) {
  yield root;
  for (const element of root.querySelectorAll("*")) if (element.shadowRoot) yield* roots(element.shadowRoot);
}

function everywhere(selector) {
  return [...roots()].flatMap((root) => [...root.querySelectorAll(selector)]);
}

function size() {
  return [...roots()].reduce((sum, root) => sum + ((root.body ?? root).textContent?.length ?? 0), 0);
}

// "blank" or "spinner" while the page has nothing to read, otherwise null.
function lack() {
  const main = document.querySelector("main, [role=main]") ?? document.body;
  if (!main || main.querySelector("iframe, frame")) return null;
  let hasSpinner = false;
  const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const text = node.data.trim();
    const aside = "script, style, noscript, nav, header, footer, h1, [hidden]";
    if (!text || node.parentElement.closest(aside)) continue;
    if (!WAITING.test(text)) return null;
    hasSpinner ||= node.parentElement.checkVisibility();
  }
  if ([...roots()].slice(1).some((root) => root.querySelector("p, li, td, pre"))) return null;
  return hasSpinner ? "spinner" : "blank";
}

// Resolves once the page has shown nothing new for a moment. A state that it was in before is not new.
async function quiet(mostMs) {
  const states = new Set();
  const end = performance.now() + mostMs;
  for (let since = performance.now(); performance.now() < Math.min(since + QUIET_MS, end); await pause(POLL_MS)) {
    const state = `${document.getElementsByTagName("*").length} ${document.body?.textContent.length}`;
    if (!states.has(state) || work.size) since = performance.now();
    states.add(state);
  }
  return { lack: lack(), mayChange: alive.size > 0 };
}

async function parsed() {
  while (document.readyState === "loading") await pause(POLL_MS / 5);
}
