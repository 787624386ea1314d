// Connect an assistant: a key that can only read this knowledge base, and the settings that hold it.
import { attempt, onSubmit, toast } from "../kit/actions.js";
import { api, slug } from "../kit/api.js";
import { openDialog } from "../kit/dialogs.js";
import { button, el, find } from "../kit/dom.js";
import { askToDeleteKey, keyName } from "../kit/keys.js";
import { IDLE_MS, Listing } from "../kit/listing.js";
import { moment } from "../kit/words.js";

const [newDialog, madeDialog] = [find("#new-assistant"), find("#made-assistant")];
const [form, made] = [find("form", newDialog), find("form", madeDialog).elements];
const assistants = new Listing("assistants", {
  path: "/keys",
  step: 1000,
  keep: (key) => key.read_only && !key.expired && key.knowledge_bases?.includes(slug),
  row: assistantRow,
  onLoad: () => IDLE_MS,
});

function assistantRow(key) {
  const name = keyName(key);
  const askToDelete = () => askToDeleteKey(key, assistants);
  const use = key.last_used_at ? ["Last used ", moment(key.last_used_at)] : "Has not connected yet";
  const about = el("div", { class: "about" }, el("h3", { class: "name" }, name), el("p", { class: "facts" }, use));
  return el("li", { class: "row-head" }, about, !key.current && button("Disconnect", askToDelete));
}

async function copy() {
  made.settings.select();
  // Over plain http, a browser has only the older way.
  await (navigator.clipboard?.writeText(made.settings.value) ?? Promise.reject()).catch(() =>
    document.execCommand("copy"),
  );
  toast("Copied.");
}

find("#connect-assistant").addEventListener("click", () => openDialog(newDialog));
onSubmit(form, async ({ close }) => {
  const { key } = await api.post("/keys", {
    name: form.elements.label.value,
    read_only: true,
    knowledge_bases: [slug],
  });
  const server = { type: "http", url: `${location.origin}/mcp`, headers: { Authorization: `Bearer ${key}` } };
  close();
  form.reset();
  made.settings.value = JSON.stringify({ mcpServers: { [slug]: server } }, null, 2);
  made.address.value = server.url;
  made.key.value = key;
  openDialog(madeDialog);
  await assistants.refresh();
});
find("[data-copy]", madeDialog).addEventListener("click", () => attempt(copy));
madeDialog.addEventListener("close", () => madeDialog.open || find("form", madeDialog).reset());
assistants.refresh();
