// What needs the user, each with the button that puts it right.
import { editImport } from "../imports/import-dialog.js";
import { attempt, toast } from "../kit/actions.js";
import { api, BASE, pageOf } from "../kit/api.js";
import { confirm } from "../kit/dialogs.js";
import { button, el, icon } from "../kit/dom.js";
import { sentence, sourceName, whyRunSkipped } from "../kit/words.js";
import { renewAccess } from "../settings/sign-in-dialog.js";

const GRAVE = ["signed_out", "held_removals", "failed"];
const TITLES = {
  signed_out: (name) => `Sitewell cannot sign in to ${name}`,
  held_removals: (name) => `Most of ${name} failed or vanished`,
  failed: (name) => `The last sync of ${name} failed`,
  failed_pages: (name) => `Some pages of ${name} failed`,
  cut_short: (name) => `Only a part of ${name} was read`,
  overdue: (name) => `The sync of ${name} is overdue`,
  skipped: (name) => `The last sync of ${name} was skipped`,
  stale: () => "Some documents are stale",
  deliveries: () => "Deliveries are failing",
};

const isImport = (source) => source.kind === "import";
const pathTo = (source) => `${BASE}/${isImport(source) ? "imports" : "sources"}/${source.id}`;
const link = (text, place) => el("a", { href: pageOf(place) }, text);

export function sync(source, isAccepted = false) {
  return isImport(source)
    ? api.post(`${pathTo(source)}/run`, { acceptRemovals: isAccepted })
    : api.post(`${pathTo(source)}/update`, { accept_removals: isAccepted });
}

export function problemRow({ kind, message }, source, refresh) {
  const title = TITLES[kind]?.(source && sourceName(source)) ?? "Something needs a look";
  const why = kind === "skipped" ? whyRunSkipped(message) : sentence(message);
  const about = el("div", { class: "about" }, el("h3", { class: "name" }, title), el("p", { class: "why" }, why));
  const emblem = el("span", { class: `emblem ${GRAVE.includes(kind) ? "bad" : "warn"}` }, icon("alert"));
  const actions = el("div", { class: "row-actions" }, remedies(kind, source, refresh));
  return el("li", { class: "row-head" }, emblem, about, actions);
}

function remedies(kind, source, refresh) {
  if (kind === "stale") return [link("See which", "documents?status=failed")];
  if (kind === "deliveries") return [link("See why", "delivery")];
  const action = (label, run, style = "compact") => button(label, () => attempt(run), style);
  const syncNow = (isAccepted) => sync(source, isAccepted).then(refresh);
  const tryAgain = action("Try again", () => syncNow(false));
  const details = source.crawl_id && link("Details", `crawls/${source.crawl_id}`);
  const askToAccept = () => {
    const message =
      "Accept only if the site really changed. Sitewell reads it again, and the pages that have vanished leave " +
      "search and your assistants' answers. If the site is only having a bad day, cancel and try again later.";
    confirm({ title: "Accept the removals?", message, label: "Accept" }, async () => {
      await syncNow(true);
      toast("The site is being read again.");
    });
  };
  const renew = () => renewAccess(pathTo(source), () => syncNow(false));
  const raise = () => editImport(source.id, () => syncNow(false), "advanced");
  const own = {
    signed_out: [action("Update log-in", renew, "compact primary")],
    held_removals: [tryAgain, action("Accept removals", askToAccept, "compact primary")],
    failed_pages: [action("Retry failed", () => api.post(`${pathTo(source)}/retry`).then(refresh))],
    cut_short: [action("Raise the limit", raise)],
  };
  return [details, ...(own[kind] ?? [tryAgain])];
}
