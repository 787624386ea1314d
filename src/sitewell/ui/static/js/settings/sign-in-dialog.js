// New credentials for an import or a website whose log-in has lapsed.
import { onSubmit } from "../kit/actions.js";
import { api, changedFields } from "../kit/api.js";
import { openDialog } from "../kit/dialogs.js";
import { find } from "../kit/dom.js";
import { Access } from "./access.js";

const dialog = find("#renew");
const form = find("form", dialog);
const access = new Access(form);
let subject;

/** `path` is the source's or the import's in the API. */
export async function renewAccess(path, onSaved) {
  const saved = await api.get(path);
  const { settings, sites, urls } = saved.payload ?? saved;
  const firstUrl = (urls ?? sites)[0];
  form.reset();
  access.write(settings, sites);
  subject = { path, onSaved, firstUrl, settings: access.read(firstUrl), sites: access.sites };
  openDialog(dialog);
}

onSubmit(form, async ({ close }) => {
  const { path, onSaved, firstUrl, settings, sites } = subject;
  const edits = changedFields(settings, access.read(firstUrl));
  if (!form.reportValidity()) return;
  await api.patch(path, { settings: edits, ...changedFields({ sites }, { sites: access.sites }) });
  await onSaved();
  close();
});
