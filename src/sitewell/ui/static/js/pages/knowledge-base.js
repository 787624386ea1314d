// The head of each of a knowledge base's pages.
import { openImport } from "../imports/import-dialog.js";
import { toast } from "../kit/actions.js";
import { api, BASE, slug } from "../kit/api.js";
import { askForName, confirmDeletion } from "../kit/dialogs.js";
import { el, find } from "../kit/dom.js";
import { withMenu } from "../kit/menu.js";

const DOWNLOAD_MS = 60_000;

const heading = find("#base h1");

function rename() {
  const help = "Its links and its slug in the API stay the same.";
  askForName({ title: "Rename knowledge base", name: heading.textContent, help }, async (name) => {
    heading.textContent = (await api.patch(BASE, { name })).name;
  });
}

/** Not by a plain link, which would show a refusal as JSON. */
async function download() {
  toast("The export is being made.");
  const href = URL.createObjectURL(await api.file(`${BASE}/export`));
  el("a", { href, download: `${slug}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

function askToDelete() {
  const message = `“${heading.textContent}” is deleted with its documents, sources and schedules. This cannot be undone.`;
  confirmDeletion("Delete this knowledge base?", message, async () => {
    await api.delete(BASE);
    location.assign("/");
  });
}

withMenu(find("#base-menu"), () => [
  [
    { label: "Rename", run: rename },
    { label: "Export as Markdown", run: download },
  ],
  [{ label: "Delete", run: askToDelete, danger: true }],
]);
for (const opener of document.querySelectorAll("[data-import]")) {
  opener.addEventListener("click", () => openImport(opener.dataset.import === "recurring"));
}
