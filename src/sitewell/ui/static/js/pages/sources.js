import { importRow } from "../imports/import-row.js";
import { attempt } from "../kit/actions.js";
import { BASE } from "../kit/api.js";
import { find } from "../kit/dom.js";
import { BUSY_MS, IDLE_MS, Listing } from "../kit/listing.js";
import { withMenu } from "../kit/menu.js";
import { sourceRow } from "../websites/source-row.js";
import { openWebsite } from "../websites/website-dialog.js";

const refresh = () => sources.refresh();
const addWebsite = () => openWebsite(null, refresh);
const sources = new Listing("sources", {
  path: `${BASE}/sources`,
  row: (source) => sourceRow(source, refresh),
  onLoad: ({ items }) =>
    items.some(({ status, counts }) => status === "updating" || counts.pending) ? BUSY_MS : IDLE_MS,
});

const imports = new Listing("imports", {
  path: `${BASE}/imports`,
  row: (item) => importRow(item, () => imports.refresh()),
  onLoad: ({ items }) => (items.some(({ status }) => status === "updating") ? BUSY_MS : IDLE_MS),
});

withMenu(find("#add-connector"), () => [[{ label: "Website", picture: "sources", run: addWebsite }]]);
find("#add-first-website").addEventListener("click", () => attempt(addWebsite));
refresh();
imports.refresh();
