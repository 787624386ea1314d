// An import's row in the list of sources.
import { attempt, toast } from "../kit/actions.js";
import { api, BASE, pageOf } from "../kit/api.js";
import { confirmDeletion } from "../kit/dialogs.js";
import { button, el, fill, icon, say } from "../kit/dom.js";
import { moreMenu } from "../kit/menu.js";
import { shortUrl } from "../kit/urls.js";
import { capitalized, counted, facts, moment, number, sourceBadge } from "../kit/words.js";
import { editImport } from "./import-dialog.js";

export function importRow(first, refresh) {
  let item;
  const path = `${BASE}/imports/${first.id}`;
  const nameOf = ({ payload }) => payload.urls.map(shortUrl).join(", ");
  const askToDelete = () =>
    confirmDeletion(
      "Delete this import?",
      `“${nameOf(item)}” is deleted, with its log-in, its schedule and the documents that no other source holds.`,
      async () => {
        await api.delete(path);
        await refresh();
        toast("The import was deleted.");
      },
    );
  const viewCrawl = () => location.assign(pageOf(`crawls/${item.crawl_id}`));
  const actions = el(
    "div",
    { class: "row-actions" },
    button("Run now", () => attempt(() => api.post(`${path}/run`).then(refresh))),
    button("Edit", () => attempt(() => editImport(item.id, refresh))),
    moreMenu(nameOf(first), () => [
      [{ label: "View latest crawl", run: viewCrawl, disabled: !item.crawl_id }],
      [{ label: "Delete", run: askToDelete, danger: true }],
    ]),
  );
  const [title, summary, problem] = [
    ["div", "title-line"],
    ["p", "facts"],
    ["p", "why"],
  ].map(([tag, style]) => el(tag, { class: style }));
  const about = el("div", { class: "about" }, title, summary, problem);
  const emblem = el("span", { class: "emblem" }, icon("import"));
  const row = el("li", { class: "card" }, el("div", { class: "row-head" }, emblem, about, actions));
  row.update = (latest) => {
    item = latest;
    fill(title, el("h3", { class: "name" }, nameOf(item)), sourceBadge(item));
    fill(summary, factsOf(item));
    say(problem, item.error && capitalized(item.error));
  };
  row.update(first);
  return row;
}

function factsOf({ counts, last_success_at, schedule_id, next_run_at }) {
  return facts(
    `${counted(counts.indexed, "page")} indexed`,
    counts.failed && el("span", { class: "removed" }, `${number(counts.failed)} stale`),
    counts.gone && `${number(counts.gone)} gone`,
    last_success_at && ["Synced ", moment(last_success_at)],
    next_run_at ? ["Next run ", moment(next_run_at)] : schedule_id ? "Paused" : "Does not repeat",
  );
}
