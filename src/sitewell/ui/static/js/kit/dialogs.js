// Opening dialogs, and the small ones that every page has.
import { messageOf, onSubmit } from "./actions.js";
import { fill, find, outsideLink, say } from "./dom.js";

const [confirmDialog, renameDialog, textDialog] = ["#confirm", "#rename", "#page-text"].map((id) => find(id));
const nameField = find("input", renameDialog);
let onAnswer;
let textRequest;

export function openDialog(dialog, title) {
  if (title) find("h2", dialog).textContent = title;
  for (const problem of dialog.querySelectorAll("[data-problem]")) say(problem, "");
  dialog.dispatchEvent(new Event("opening"));
  dialog.showModal();
  find(".dialog-body", dialog).scrollTop = 0;
}

export const confirmDeletion = (title, message, action) => confirm({ title, message, label: "Delete" }, action);

export function confirm({ title, message, label }, action) {
  find("[type=submit]", confirmDialog).textContent = label;
  find("[data-message]", confirmDialog).textContent = message;
  onAnswer = action;
  openDialog(confirmDialog, title);
  find("[data-cancel]", confirmDialog).focus();
}

export function askForName({ title, name, help, required = true }, action) {
  Object.assign(nameField, { value: name, required });
  find(".help", renameDialog).textContent = help;
  onAnswer = () => action(nameField.value.trim());
  openDialog(renameDialog, title);
  nameField.select();
}

/** `read` takes an abort signal and gives `{title, markdown, error}`. */
export async function showText(heading, url, read) {
  const [about, text, loading, problem] = ["[data-about]", "pre", "[data-loading]", "[data-problem]"].map((selector) =>
    find(selector, textDialog),
  );
  textRequest?.abort();
  textRequest = new AbortController();
  const { signal } = textRequest;
  fill(about, outsideLink(url));
  say(text, "");
  loading.hidden = false;
  openDialog(textDialog, heading);
  const page = await read(signal).catch((error) => ({ error: messageOf(error) }));
  if (signal.aborted) return;
  loading.hidden = true;
  if (page.title) find("h2", textDialog).textContent = `${heading}: ${page.title}`;
  say(text, page.markdown);
  say(problem, page.error && !page.markdown ? page.error : "");
}

for (const dialog of [confirmDialog, renameDialog]) {
  onSubmit(find("form", dialog), async ({ close }) => {
    await onAnswer();
    close();
  });
}
textDialog.addEventListener("close", () => textDialog.open || textRequest.abort());
document.addEventListener("click", ({ target }) => target.closest("[data-close]")?.closest("dialog").close());
