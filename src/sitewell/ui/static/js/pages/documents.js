import { api, BASE } from "../kit/api.js";
import { actionsCell, statusCell, titleCell } from "../kit/documents.js";
import { el, find } from "../kit/dom.js";
import { Listing } from "../kit/listing.js";
import { moment } from "../kit/words.js";

const documents = new Listing("documents", { path: `${BASE}/documents`, row: documentRow });

function documentRow(item) {
  const remove = () => api.delete(`${BASE}/documents/${item.id}`);
  return el(
    "tr",
    {},
    titleCell(item),
    statusCell(item.stale ? { ...item, status: "stale" } : item),
    el("td", { class: "quiet optional" }, `v${item.version}`),
    el("td", { class: "quiet" }, moment(item.checked_at)),
    actionsCell(item, { remove, onChange: () => documents.refresh() }),
  );
}

documents.filterBy(find("#filters")).refresh();
