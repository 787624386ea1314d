// The knowledge base's webhook and connectors. Each kind's dialog is drawn from the server's own model of it.
import { attempt, onSubmit, toast } from "../kit/actions.js";
import { api, BASE, changedFields, ExplainedError, pageOf } from "../kit/api.js";
import { confirm, openDialog } from "../kit/dialogs.js";
import { button, el, fill, find, icon, say } from "../kit/dom.js";
import { BUSY_MS, IDLE_MS, Listing } from "../kit/listing.js";
import { withMenu } from "../kit/menu.js";
import { badge, capitalized, destinationName, facts, moment } from "../kit/words.js";

const dialogs = new Map([...document.querySelectorAll("[data-kind]")].map((form) => [form.dataset.kind, form]));
const refresh = () => destinations.refresh();
const destinations = new Listing("destinations", {
  path: `${BASE}/destinations`,
  key: ({ kind, target }) => `${kind} ${target}`,
  row: destinationRow,
  onLoad: ({ items }) => (items.some((each) => each.retrying || each.in_sync === false) ? 3 * BUSY_MS : IDLE_MS),
});
let before;

const bodyOf = (kind, fields) => (kind === "webhook" ? { webhook: fields } : { data_connectors: { [kind]: fields } });
const fieldsOf = (form) => [...form.elements].filter((field) => field.name);

function read(form) {
  const typed = (field) => (field.type === "checkbox" ? field.checked : field.value.trim() || null);
  return Object.fromEntries(fieldsOf(form).map((field) => [field.name, typed(field)]));
}

/** A secret is shown empty, so one that is left alone is not sent, and stays. */
const editsIn = (form) => bodyOf(form.dataset.kind, changedFields(before, read(form)));

async function edit(kind) {
  const [form, base] = [dialogs.get(kind), await api.get(BASE)];
  const saved = kind === "webhook" ? base.webhook : base.data_connectors?.[kind];
  const hasFlags = saved && Object.values(saved).includes(true); // Without any, the defaults hold.
  form.reset();
  for (const field of fieldsOf(form)) {
    if (field.type === "password") {
      field.required = !saved && "needed" in field.dataset;
      field.placeholder = saved ? "Unchanged" : "";
    } else if (field.type === "checkbox") {
      if (hasFlags) field.checked = saved[field.name];
    } else if (saved) field.value = saved[field.name] ?? "";
  }
  before = Object.fromEntries(
    fieldsOf(form).map(({ name }) => [name, saved?.[name] === "" ? null : (saved?.[name] ?? null)]),
  );
  say(find("[data-result]", form), "");
  openDialog(form.closest("dialog"), destinationName(kind));
}

async function test(body) {
  const [outcome] = (await api.post(`${BASE}/destinations/test`, body)).items;
  return outcome;
}

function destinationRow(first) {
  let destination;
  const { kind, target } = first;
  const result = el("p", { role: "status" });
  const testSaved = async () => {
    Object.assign(result, { className: "why", textContent: "Testing…" });
    const { ok, message } = await test(bodyOf(kind, {})).finally(() => result.replaceChildren());
    Object.assign(result, { className: `why ${ok ? "added" : "removed"}`, textContent: message });
  };
  const retry = async () => {
    await Promise.all(destination.crawl_ids.map((id) => api.post(`/crawls/${id}/deliveries/retry`)));
    toast("Trying again.");
    await refresh();
  };
  const askToRemove = () => {
    const message = `${target} hears of no more changes, and what it is still owed is dropped.`;
    confirm({ title: "Remove this destination?", message, label: "Remove" }, async () => {
      await api.patch(BASE, bodyOf(kind, null));
      await refresh();
    });
  };
  const retryButton = button("Retry now", () => attempt(retry));
  const own = [
    button("Test", () => attempt(testSaved)),
    button("Edit", () => attempt(() => edit(kind))),
    button("Remove", askToRemove),
  ];
  const state = el("div");
  const actions = el("div", { class: "row-actions" }, retryButton, own);
  const emblem = el("span", { class: "emblem" }, icon("delivery"));
  const row = el("li", { class: "card row-head" }, emblem, el("div", { class: "about" }, state, result), actions);
  row.update = (latest) => {
    destination = latest;
    retryButton.hidden = !destination.crawl_ids.length;
    for (const each of own) each.hidden = !destination.own;
    fill(state, aboutDestination(destination));
  };
  row.update(first);
  return row;
}

/** Only a vector store has `in_sync`. It follows the whole knowledge base, so it has no `crawl_ids`. */
function aboutDestination({ kind, target, own, status, error, failing_since, crawl_ids, in_sync }) {
  const name = el("h3", { class: "name" }, destinationName(kind));
  const state = { true: "in sync", false: "updating" }[in_sync] ?? "no failures";
  const about = facts(
    target,
    !own && "Set on a schedule or an import, through the API",
    failing_since && ["Failing since ", moment(failing_since)],
    crawl_ids.length && el("a", { href: pageOf(`crawls/${crawl_ids.at(-1)}`) }, "Details"),
  );
  return [
    el("div", { class: "title-line" }, name, badge(status === "failing" ? status : state)),
    el("p", { class: "facts" }, about),
    error && el("p", { class: "why" }, capitalized(error)),
  ];
}

for (const form of dialogs.values()) {
  const result = find("[data-result]", form);
  form.addEventListener("input", () => say(result, ""));
  onSubmit(form, async ({ submitter, close }) => {
    say(result, "");
    // The server takes a webhook without any flag for one with the usual ones.
    if (form.dataset.kind === "webhook" && !find(":checked", form))
      throw new ExplainedError("Choose something for it to hear of.");
    if ("test" in submitter.dataset) {
      const { ok, message } = await test(editsIn(form));
      result.className = `notice ${ok ? "good" : "bad"}`;
      return say(result, message);
    }
    await api.patch(BASE, editsIn(form));
    close();
    await refresh();
    toast("The destination was saved.");
  });
}
withMenu(find("#add-destination"), () => [
  [...dialogs.keys()].map((kind) => ({ label: destinationName(kind), run: () => edit(kind) })),
]);
refresh();
