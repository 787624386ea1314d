// Scrolling and clicking, one round at a time. The caller waits for the page between rounds.
const MOST_CLICKS_A_ROUND = 200;
const STEPS_A_ROUND = 10;

const pressed = new WeakSet();
const leadAway = new Set();
let home = null;
let largest = 0;

const place = () => location.pathname + (/^#!?\//.test(location.hash) ? location.hash : "");
const isAway = () => home !== null && place() !== home;
const frame = () => Promise.race([new Promise(requestAnimationFrame), pause(100)]).then(() => pause(0));

function hasGrown() {
  const before = largest;
  largest = Math.max(largest, size());
  return noteLinks() || largest > before;
}

// Apps often scroll a panel rather than the window.
function scroller() {
  const spare = (element) => element.scrollHeight - element.clientHeight;
  const panels = everywhere("body *").filter(
    (element) => spare(element) > 0 && /auto|scroll/.test(getComputedStyle(element).overflowY),
  );
  const candidates = [document.scrollingElement, ...panels].filter((element) => spare(element) > 0);
  return candidates.sort((a, b) => b.clientWidth - a.clientWidth)[0] ?? document.scrollingElement;
}

// Each of these two says whether it did anything.
async function scroll(how) {
  const panel = scroller();
  const from = panel.scrollTop;
  const grew = hasGrown();
  for (let step = 0; step < (how === "step" ? STEPS_A_ROUND : 1); step++) {
    const before = panel.scrollTop;
    panel.scrollBy({ top: how === "step" ? panel.clientHeight * 0.9 : panel.scrollHeight, behavior: "instant" });
    await frame();
    noteLinks();
    if (panel.scrollTop === before) break;
  }
  return grew || panel.scrollTop > from;
}

// What a click on it would seem to do, for the caller to judge.
function described(element) {
  const target = element.closest("a[href], button, [role=button], [role=menuitem], summary") ?? element;
  const labels = [target.innerText, target.value, target.ariaLabel, target.title, target.querySelector("img")?.alt];
  const isLink = typeof target.href === "string" && !/^(#(?!!?\/)|$)/.test(target.getAttribute("href"));
  const formAddress = target.type === "submit" && target.form?.getAttribute("action");
  return JSON.stringify([
    labels.filter((label) => typeof label === "string").map((label) => label.trim().slice(0, 100)),
    isLink ? target.href : (formAddress && URL.parse(formAddress, document.baseURI)?.href) || "",
    target.dataset.method ?? target.dataset.turboMethod ?? "",
    target.matches("[aria-expanded], [role=tab], summary"),
  ]);
}

// Such a form orders, subscribes or deletes, whatever its button says.
function postsForm(element) {
  const button = element.closest("button, input") ?? element.closest("label")?.control;
  const method = button?.getAttribute("formmethod") ?? button?.form?.getAttribute("method");
  return /^(submit|image)$/.test(button?.type) && Boolean(button.form) && method?.toLowerCase() === "post";
}

function targets(selector) {
  return [...new Set(everywhere(selector).map(described))];
}

// `harmless` is null, or those of `targets` that may be pressed.
async function press({ selector, harmless }) {
  const mayPress = (element) => !postsForm(element) && (!harmless || harmless.includes(described(element)));
  home ??= place();
  if (isAway()) return false;
  remember();
  const grew = hasGrown();
  const shown = everywhere(selector).filter(
    (element) => element.checkVisibility() && !element.disabled && !leadAway.has(element.outerHTML) && mayPress(element),
  );
  const closed = shown.filter((element) => !element.matches("[aria-expanded=true], details[open] > summary"));
  const fresh = closed.filter((element) => !pressed.has(element));
  const due = fresh.length || !grew ? fresh : closed;
  for (const element of due.slice(0, MOST_CLICKS_A_ROUND)) {
    if (!mayPress(element)) continue; // An earlier click may have changed it.
    const markup = element.outerHTML;
    pressed.add(element);
    element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true, view: window }));
    await pause(0);
    noteLinks();
    if (isAway()) {
      links.add(location.href);
      leadAway.add(markup);
      // Going back past the start of this page would unload it.
      if (navigation.canGoBack && navigation.entries()[navigation.currentEntry.index - 1].sameDocument) history.back();
      break;
    }
  }
  return due.length > 0;
}

// The root stands for whatever scrolls on this page.
async function scrollScreens(element, screens) {
  const panel = element === document.documentElement ? scroller() : element;
  panel.scrollBy({ top: screens * panel.clientHeight, behavior: "instant" });
  await frame();
}

// The user's actions have one tab, so what would open another opens here.
function stayInThisTab() {
  for (const element of everywhere("[target], [formtarget]")) {
    for (const name of ["target", "formtarget"]) {
      if (/^_(blank|new)$/i.test(element.getAttribute(name))) element.setAttribute(name, "_self");
    }
  }
}
