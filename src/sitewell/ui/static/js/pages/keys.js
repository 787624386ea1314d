import { onSubmit } from "../kit/actions.js";
import { api } from "../kit/api.js";
import { openDialog } from "../kit/dialogs.js";
import { el, find, iconButton } from "../kit/dom.js";
import { askToDeleteKey, keyName } from "../kit/keys.js";
import { Listing } from "../kit/listing.js";
import { facts, moment } from "../kit/words.js";

const [newDialog, madeDialog] = [find("#new-key"), find("#made-key")];
const [form, madeKey] = [find("form", newDialog), find("input", madeDialog)];
const keys = new Listing("keys", { path: "/keys", row: keyRow });

function keyRow(key) {
  const name = keyName(key);
  const askToDelete = () => askToDeleteKey(key, keys);
  const access = key.read_only ? "Read-only" : "Read and write";
  const about = facts(key.name && key.id, access, key.knowledge_bases?.join(", ") ?? "All knowledge bases");
  const expiry = key.expires_at ? moment(key.expires_at) : "Never";
  return el(
    "tr",
    {},
    el("td", { class: "lead" }, el("div", { class: "name" }, name), el("div", { class: "facts" }, about)),
    el("td", { class: "quiet" }, key.expired ? el("span", { class: "badge warn" }, "Expired") : expiry),
    el("td", { class: "quiet" }, key.last_used_at ? moment(key.last_used_at) : "Never"),
    el("td", { class: "quiet" }, key.current ? "Yours" : iconButton("trash", `Delete ${name}`, askToDelete)),
  );
}

find("[data-create]").addEventListener("click", () => openDialog(newDialog));
onSubmit(form, async ({ close }) => {
  const { label, read_only: readOnly, slugs, expires } = form.elements;
  const made = await api.post("/keys", {
    name: label.value,
    read_only: readOnly.checked,
    knowledge_bases: slugs.value.trim() ? slugs.value.split(/[\s,;]+/).filter(Boolean) : null,
    expires_at: expires.value || null,
  });
  close();
  form.reset();
  madeKey.value = made.key;
  openDialog(madeDialog);
  madeKey.select();
  await keys.refresh();
});
madeDialog.addEventListener("close", () => {
  madeKey.value = "";
});
keys.refresh();
