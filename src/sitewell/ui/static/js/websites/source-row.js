// A connector's row: its progress, its actions and, expanded, its pages.
import { attempt, toast } from "../kit/actions.js";
import { api, BASE, pageOf } from "../kit/api.js";
import { askForName, confirmDeletion } from "../kit/dialogs.js";
import { actionsCell, statusCell, titleCell } from "../kit/documents.js";
import { button, el, fill, find, icon, say } from "../kit/dom.js";
import { Listing } from "../kit/listing.js";
import { moreMenu, withMenu } from "../kit/menu.js";
import { hostOf } from "../kit/urls.js";
import { capitalized, counted, facts, moment, number, sourceBadge, whyRunSkipped } from "../kit/words.js";
import { openSettings } from "./settings-dialog.js";
import { openWebsite } from "./website-dialog.js";

const REPEATS = ["never", "hourly", "daily", "weekly", "monthly"];

const pathTo = (source) => `${BASE}/sources/${source.id}`;

export function sourceRow(first, refresh) {
  let source = first;
  const { panel, pages } = pagesPanel(source, refresh);
  const expand = () => {
    panel.hidden = !panel.hidden;
    opener.setAttribute("aria-expanded", !panel.hidden);
    if (!panel.hidden) pages.refresh();
  };
  const [name, status, summary] = [el("span"), el("span"), el("p", { class: "facts" })];
  const opener = el("button", { type: "button", "aria-expanded": "false", onclick: expand }, icon("right"), name);
  const progress = el("progress", { "aria-label": "Pages read" });
  const problem = el("p", { class: "why" });
  const title = el("div", { class: "title-line" }, el("h3", { class: "name" }, opener), status);
  const more = moreMenu(source.name, () => otherActions(source, refresh));
  const actions = el(
    "div",
    { class: "row-actions" },
    button("Settings", () => attempt(() => editSettings(source, refresh))),
    button("Add Links", () => attempt(() => openWebsite(source, refresh))),
    withMenu(el("button", { type: "button", class: "compact" }, "Update Websites", icon("down")), () =>
      updateMenu(source, refresh),
    ),
    more,
  );
  const about = el("div", { class: "about" }, title, summary, progress, problem);
  const row = el("li", { class: "card source" }, el("div", { class: "row-head" }, about, actions), panel);
  row.update = (latest) => {
    source = latest;
    const [{ total, pending }, skipped] = [source.counts, source.runs.at(-1)?.skipped];
    name.textContent = source.name;
    more.title = more.ariaLabel = `More actions for ${source.name}`;
    fill(status, sourceBadge(source));
    fill(summary, factsOf(source));
    Object.assign(progress, { max: total || 1, value: total - pending, hidden: source.status !== "updating" });
    const whySkipped = skipped && `The last scheduled update was skipped. ${whyRunSkipped(skipped)}`;
    say(problem, source.error ? capitalized(source.error) : whySkipped);
    if (!panel.hidden) pages.refresh();
  };
  row.update(first);
  return row;
}

function factsOf({ sites, status, counts, repeat, next_run_at, updated_at }) {
  const hosts = [...new Set(sites.filter(Boolean).map(hostOf))];
  const site = hosts.length > 1 ? `${hosts[0]} and ${hosts.length - 1} more` : hosts[0];
  const [isUpdating, total] = [status === "updating", counted(counts.total, "page")];
  return facts(
    site,
    isUpdating
      ? `${number(counts.total - counts.pending)} of ${total} read`
      : `${counted(counts.indexed, "page")} indexed`,
    counts.failed && el("span", { class: "removed" }, `${number(counts.failed)} failed`),
    ...["gone", "skipped"].map((each) => counts[each] && `${number(counts[each])} ${each}`),
    !isUpdating && updated_at && ["Updated ", moment(updated_at)],
    next_run_at && [`${capitalized(repeat)}, next `, moment(next_run_at)],
  );
}

async function editSettings(source, refresh) {
  const { items } = await api.get(`${pathTo(source)}/pages`, { limit: 1 });
  const save = async (_, edits) => {
    await api.patch(pathTo(source), edits);
    await refresh();
    toast("Saved. The new settings hold from the next update.");
  };
  const { settings, sites, id } = source;
  openSettings({ settings, sites, sourceId: id, trialUrl: items[0]?.url, save });
}

function updateMenu(source, refresh) {
  const isUpdating = source.status === "updating";
  const start = (action) => () => api.post(`${pathTo(source)}/${action}`).then(refresh);
  const repeats = REPEATS.map((repeat) => ({
    label: capitalized(repeat),
    checked: repeat === source.repeat,
    run: () => api.patch(pathTo(source), { repeat }).then(refresh),
  }));
  return [
    [{ label: "Now", run: start("update"), disabled: isUpdating }],
    repeats,
    [
      {
        label: "Retry Failed",
        run: start("retry"),
        disabled: isUpdating || !(source.counts.failed + source.counts.gone),
      },
    ],
  ];
}

function otherActions(source, refresh) {
  const rename = () =>
    askForName({ title: "Rename connector", name: source.name, help: "Shown in the list of sources." }, (name) =>
      api.patch(pathTo(source), { name }).then(refresh),
    );
  const askToDelete = () =>
    confirmDeletion(
      "Delete this connector?",
      `“${source.name}” is deleted, with the documents that no other source holds.`,
      () => api.delete(pathTo(source)).then(refresh),
    );
  const viewCrawl = () => location.assign(pageOf(`crawls/${source.crawl_id}`));
  return [
    [
      { label: "Rename", run: rename },
      { label: "View latest crawl", run: viewCrawl, disabled: !source.crawl_id },
    ],
    [{ label: "Delete", run: askToDelete, danger: true }],
  ];
}

function pagesPanel(source, refresh) {
  const [panel, path] = [find("#source-pages").content.firstElementChild.cloneNode(true), `${pathTo(source)}/pages`];
  const onChange = () => Promise.all([pages.refresh(), refresh()]);
  const row = (page) => {
    const remove = () => api.delete(path, { url: page.url });
    const item = { ...page, id: page.document_id };
    return el("tr", {}, titleCell(item), statusCell(item), actionsCell(item, { remove, onChange }));
  };
  const pages = new Listing("pages", { within: panel, path, row, step: 50, key: (page) => page.url });
  find("select", panel).addEventListener("change", ({ target }) => pages.filter({ status: target.value }));
  return { panel, pages };
}
