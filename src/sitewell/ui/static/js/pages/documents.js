import { api, BASE } from "../kit/api.js";
import { actionsCell, statusCell, titleCell } from "../kit/documents.js";
import { el, find } from "../kit/dom.js";
import { Listing } from "../kit/listing.js";
import { moment } from "../kit/words.js";

const TYPING_MS = 200;

const filters = find("#filters");
const documents = new Listing("documents", { path: `${BASE}/documents`, row: documentRow });
const { part, status } = filters.elements;
const applyFilters = () => documents.filter({ contains: part.value, status: status.value });
let typing;

function documentRow(item) {
  const remove = () => api.delete(`${BASE}/documents/${item.id}`);
  return el(
    "tr",
    {},
    titleCell(item),
    statusCell(item),
    el("td", { class: "quiet optional" }, `v${item.version}`),
    el("td", { class: "quiet" }, moment(item.fetched_at)),
    actionsCell(item, { remove, onChange: () => documents.refresh() }),
  );
}

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilters, TYPING_MS);
});
applyFilters();
