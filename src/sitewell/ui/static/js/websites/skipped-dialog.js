// The links that discovery set aside, from which the user takes some back.
import { onSubmit } from "../kit/actions.js";
import { openDialog } from "../kit/dialogs.js";
import { el, find } from "../kit/dom.js";
import { pathOf, shortUrl } from "../kit/urls.js";
import { clippedCell, WindowedRows } from "../kit/windowed-rows.js";
import { counted, number, whyLeftOut } from "../kit/words.js";

const STATES = { known: "In the connector already", removed: "You deleted this page" };

const dialog = find("#skipped");
const [filters, adding, tickAll] = ["#skipped-filters", "#skipped-add", "thead input"].map((each) =>
  find(each, dialog),
);
const rows = new WindowedRows(find("table", dialog), linkRow);
const ticked = new Set();
let links = [];
let onAdd;

export function openSkipped(skipped, add) {
  [links, onAdd] = [skipped, add];
  ticked.clear();
  filters.reset();
  openDialog(dialog);
  draw();
}

function draw(note = "") {
  find("[data-summary]", dialog).textContent =
    `${note}${number(ticked.size)} of ${counted(links.length, "link")} selected`;
  find("[type=submit]", adding).disabled = !ticked.size;
  tickAll.checked = ticked.size === links.length;
  tickAll.indeterminate = ticked.size > 0 && !tickAll.checked;
  rows.show(links);
}

function setTicks(some, isTicked, note) {
  for (const link of some) ticked[isTicked ? "add" : "delete"](link);
  draw(note);
}

function linkRow(link) {
  const { url, detail, found_on, state } = link;
  const onchange = () => setTicks([link], tick.checked);
  const tick = el("input", { type: "checkbox", "aria-label": `Select ${shortUrl(url)}`, onchange });
  const row = el(
    "tr",
    {},
    el("td", { class: "tick" }, tick),
    clippedCell(shortUrl(url), url),
    clippedCell(STATES[state] ?? whyLeftOut(link), detail),
    clippedCell(found_on ? pathOf(found_on) : "Typed by you", found_on),
  );
  row.update = () => {
    tick.checked = ticked.has(link);
  };
  return row;
}

filters.addEventListener("submit", (event) => {
  event.preventDefault();
  const [part, ending] = ["part", "ending"].map((name) => filters.elements[name].value.trim().toLowerCase());
  const endsRight = (text) => [text, text.split(/[?#]/)[0]].some((each) => each.endsWith(ending));
  const fits = (text) => (part && text.includes(part)) || (ending && endsRight(text));
  const matches = links.filter(({ url }) => fits(url.toLowerCase()) || fits(shortUrl(url).toLowerCase()));
  setTicks(matches, true, `${counted(matches.length, "match", "matches")}. `);
});
tickAll.addEventListener("change", () => setTicks(links, tickAll.checked));
onSubmit(adding, ({ close }) => {
  close();
  onAdd(links.filter((link) => ticked.has(link)));
});
