// From typed URLs to a new connector, or to more pages for one that exists.
import { onEnter, onSubmit, toast } from "../kit/actions.js";
import { api, BASE, ExplainedError } from "../kit/api.js";
import { openDialog } from "../kit/dialogs.js";
import { find, say } from "../kit/dom.js";
import { place } from "../kit/menu.js";
import { pageKey, shortUrl, siteOf, typedUrls, webUrl } from "../kit/urls.js";
import { counted, number, whyUrlSkipped } from "../kit/words.js";
import { hasSecrets } from "../settings/access.js";
import { previewPage } from "../settings/reading.js";
import { LinkDetection } from "./link-detection.js";
import { PageTable } from "./page-table.js";
import { PageTree } from "./page-tree.js";
import { openSettings } from "./settings-dialog.js";
import { openSkipped } from "./skipped-dialog.js";

const PROBLEMS_NAMED = 3;
const NOT_ADDED =
  "What you typed is not in the list yet. Choose Add page or Add page and subpages, or clear the field.";

const dialog = find("#website");
const [name, typed, warning] = ["name", "typed", "warning"].map((each) => find(`#website-${each}`));
const [urlForm, gearForm, skippedButton] = ["#website-urls", "#link-detection", "#open-skipped"].map((id) => find(id));
const [addPage, addSubpages, finishForm] = ["#add-page", "#add-subpages", "#website-finish"].map((id) => find(id));
const detection = new LinkDetection(gearForm);
const table = new PageTable(find("#website-pages"), (url) => previewPage(url, requestOf(draft)));
// By source, and under undefined for a new one. Only Cancel and Finish end a draft.
const drafts = new Map();
let draft = null;

const requestOf = ({ settings, sites, source }) => ({ settings, sites, source_id: source?.id });

/** With a source, the pages are added to it. */
export async function openWebsite(source, onSaved) {
  if (!drafts.has(source?.id)) {
    const settings = source?.settings ?? (await api.get(`${BASE}/sources/defaults`));
    const fields = { name: "", typed: "", detection: settings.link_detection };
    drafts.set(source?.id, { source, settings, sites: [], tree: new PageTree(), fields });
  }
  switchTo(drafts.get(source?.id));
  Object.assign(draft, { onSaved }, source && { settings: source.settings, sites: source.sites });
  find("#website-naming").hidden = find("#open-settings").hidden = name.disabled = Boolean(source);
  openDialog(dialog, source ? `Add links to ${source.name}` : "Add a Website connector");
  (source ? typed : name).focus();
  draw();
}

function switchTo(next) {
  if (next === draft) return;
  if (draft) {
    draft.search?.abort();
    draft.fields = { name: name.value, typed: typed.value, detection: detection.read() };
  }
  draft = next;
  name.value = draft.fields.name;
  typed.value = draft.fields.typed;
  typed.removeAttribute("aria-invalid");
  say(warning, "");
  detection.write(draft.fields.detection);
}

function discard(ended) {
  ended.search?.abort();
  if (drafts.get(ended.source?.id) === ended) drafts.delete(ended.source?.id);
}

function draw() {
  const { length } = draft.tree.skipped;
  table.show(draft.tree, Boolean(draft.source));
  skippedButton.hidden = !length;
  find(".count", skippedButton).textContent = number(length);
}

const placeGear = () => requestAnimationFrame(() => place(gearForm, typed));

function linkDetection() {
  const settings = detection.read();
  if (gearForm.checkValidity()) return settings;
  gearForm.showPopover();
  gearForm.reportValidity();
  return null;
}

/** Secrets are for the sites that were listed when they were given. A further one is added in Settings. */
function noteSites(urls) {
  const { source, settings, sites } = draft;
  if (source || (hasSecrets(settings) && sites.length)) return;
  draft.sites = [...new Set([...sites, ...urls.map((url) => new URL("/", url).href)])];
}

async function discover(urls, subpages, link_detection) {
  const searching = Object.assign(draft, { search: new AbortController() });
  noteSites(urls);
  const body = { urls, subpages, ...link_detection, ...requestOf(draft) };
  table.say(subpages ? `Looking for subpages, for up to ${link_detection.timeout} seconds…` : "Checking…");
  typed.readOnly = true;
  try {
    return await api.post(`${BASE}/sources/discover`, body, searching.search.signal);
  } finally {
    searching.search = null;
    typed.readOnly = false;
    draw();
  }
}

async function addTyped({ submitter }) {
  if (draft.search) return;
  say(find("[data-problem]", finishForm), "");
  const [lines, link_detection] = [typedUrls(typed.value), linkDetection()];
  if (!link_detection) return;
  say(warning, "");
  const bad = lines.filter((line) => !webUrl(line));
  typed.setAttribute("aria-invalid", bad.length > 0);
  if (!lines.length) throw new ExplainedError("Type or paste a URL first.");
  if (bad.length) throw new ExplainedError(listed(bad.map((line) => `“${line}” is not a web address.`)));

  // A page that is listed may still have subpages that are not.
  const withSubpages = submitter === addSubpages;
  const unseen = lines.map(webUrl).filter((url) => withSubpages || !draft.tree.has(url));
  const urls = [...new Map(unseen.map((url) => [pageKey(url), url])).values()];
  const found = urls.length ? await discover(urls, withSubpages, link_detection) : { pages: [], skipped: [] };
  const duplicates = lines.length - urls.length + draft.tree.merge(found);
  const unread = found.skipped.filter((link) => !link.found_on && link.reason !== "filter");
  const removed = found.skipped.filter((link) => link.state === "removed").length;
  const warnings = [
    duplicates && `Skipped ${counted(duplicates, "URL")} already in the list.`,
    removed && `Skipped links has ${counted(removed, "page")} that you removed before.`,
    found.timed_out && "Time ran out. The pages found so far are listed, and the others are under Skipped links.",
  ];
  say(warning, warnings.filter(Boolean).join(" "));
  typed.value = draft.unread = unread.map((link) => link.url).join("\n");
  if (found.pages.length) name.value ||= siteOf(found.pages[0].url);
  draw();
  if (unread.length)
    throw new ExplainedError(`${listed(unread.map(whyUnread))} Skipped links lets you add a URL anyway.`);
}

const whyUnread = ({ url, reason, detail }) =>
  `${shortUrl(url)}: ${whyUrlSkipped(reason)}${detail ? ` (${detail})` : ""}.`;

function listed(problems) {
  const more = problems.length - PROBLEMS_NAMED;
  return problems.slice(0, PROBLEMS_NAMED).join(" ") + (more > 0 ? ` And ${number(more)} more.` : "");
}

async function finish() {
  const own = draft;
  const [pages, link_detection] = [own.tree.chosen(), linkDetection()];
  if (!link_detection) return;
  if (own.isSaving) throw new ExplainedError("It is still being saved.");
  if (own.search) throw new ExplainedError("Pages are still being looked for. Finish when they are listed.");
  if (typed.value.trim() && typed.value !== own.unread) throw new ExplainedError(NOT_ADDED);
  if (!pages.length) throw new ExplainedError("Add at least one page first.");
  own.isSaving = true;
  try {
    await save(own, pages, link_detection);
  } finally {
    own.isSaving = false;
  }
  discard(own);
  if (draft === own) dialog.close();
  await own.onSaved();
}

async function save({ source, settings, sites }, pages, link_detection) {
  if (source) {
    const { added, left_out } = await api.post(`${BASE}/sources/${source.id}/pages`, { pages });
    const known = pages.length - added - left_out.length;
    const notes = [
      `Added ${counted(added, "page")}.`,
      known && `Skipped ${number(known)} already in the connector.`,
      left_out.length && `Left out ${number(left_out.length)} that you deleted.`,
    ];
    toast(notes.filter(Boolean).join(" "));
  } else {
    await api.post(`${BASE}/sources`, { name: name.value, pages, sites, settings: { ...settings, link_detection } });
  }
}

onSubmit(urlForm, addTyped);
onSubmit(finishForm, finish);
onEnter(typed, (event) => urlForm.requestSubmit(event.ctrlKey || event.metaKey ? addPage : addSubpages));
onEnter(name, () => typed.focus());
gearForm.addEventListener("beforetoggle", placeGear);
addEventListener("resize", placeGear);
skippedButton.addEventListener("click", () =>
  openSkipped(draft.tree.skipped, (links) => {
    draft.tree.addBack(links);
    draw();
    if (skippedButton.hidden) typed.focus();
  }),
);
find("#open-settings").addEventListener("click", () => {
  const trialUrl = draft.tree.pages[0]?.url ?? webUrl(typedUrls(typed.value)[0] ?? "") ?? undefined;
  const keep = ({ settings, sites }) => Object.assign(draft, { settings: { ...draft.settings, ...settings }, sites });
  openSettings({ settings: draft.settings, sites: draft.sites, trialUrl, save: keep });
});
find("[data-cancel]", dialog).addEventListener("click", () => discard(draft));
