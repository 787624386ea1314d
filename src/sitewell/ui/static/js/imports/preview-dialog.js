// Which pages an import would keep, and which it would leave out.
import { messageOf } from "../kit/actions.js";
import { api, BASE } from "../kit/api.js";
import { openDialog } from "../kit/dialogs.js";
import { el, find, say } from "../kit/dom.js";
import { hostOf, pathOf, shortUrl } from "../kit/urls.js";
import { clippedCell, WindowedRows } from "../kit/windowed-rows.js";
import { badge, capitalized, counted, whyLeftOut } from "../kit/words.js";

const MOST_PAGES = 200;
const STOPS = {
  page_limit: "The site has more: raise Max pages under Advanced settings to get them.",
  request_limit: "It stopped at its limit of requests.",
  timeout: "A preview looks for 20 seconds, so the site has more pages.",
  depth_limit: "Some links lay beyond the depth limit.",
};

const dialog = find("#import-preview");
const [summary, problem, loading, picker] = ["[data-summary]", "[data-problem]", "[data-loading]", ".picker"].map(
  (selector) => find(selector, dialog),
);
const rows = new WindowedRows(find("table", dialog), pageRow);
let request;
let host;

export async function previewImport(payload) {
  request?.abort();
  request = new AbortController();
  const { signal } = request;
  [loading.hidden, picker.hidden] = [false, true];
  openDialog(dialog);
  const failed = (error) => ({ error: messageOf(error), pages: [], skipped: [] });
  const { pages, skipped, stopped_by, error } = await api
    .post(`${BASE}/imports/preview`, payload, signal)
    .catch(failed);
  if (signal.aborted) return;
  [loading.hidden, picker.hidden] = [true, !pages.length && !skipped.length];
  say(problem, error && capitalized(error));
  const why = pages.length >= MOST_PAGES ? "A preview reads no further." : (STOPS[stopped_by] ?? "");
  summary.textContent = `${counted(pages.length, "page")} would be kept. ${why}`;
  host = hostOf(payload.urls[0]);
  picker.querySelector(".scroller").scrollTop = 0;
  rows.show([...pages, ...skipped]);
}

function pageRow(page) {
  const { url, title, reason, detail } = page;
  return el(
    "tr",
    {},
    el("td", {}, badge(reason ? "left out" : "kept")),
    clippedCell(hostOf(url) === host ? pathOf(url) : shortUrl(url), url),
    clippedCell(reason ? whyLeftOut(page) : title, detail),
  );
}

dialog.addEventListener("close", () => dialog.open || request.abort());
