// The advanced settings, of a connector that is being made or of one that exists.
import { onSubmit } from "../kit/actions.js";
import { changedFields } from "../kit/api.js";
import { openDialog } from "../kit/dialogs.js";
import { find } from "../kit/dom.js";
import { Access } from "../settings/access.js";
import { previewPage, Reading } from "../settings/reading.js";
import { LinkDetection } from "./link-detection.js";

const dialog = find("#settings");
const form = find("form", dialog);
const detectionFields = find("#settings-link-detection");
const [access, reading, detection] = [new Access(form), new Reading(form, tryOn), new LinkDetection(detectionFields)];
let subject;

/**
 * `save` gets all the settings and the sites, and then only what the user changed of them.
 * Without a `sourceId`, the caller has its own fields for finding subpages.
 */
export function openSettings({ settings, sites, sourceId, trialUrl, save }) {
  form.reset();
  access.write(settings, sites);
  reading.write(settings, trialUrl);
  detection.write(settings.link_detection);
  detectionFields.hidden = detectionFields.disabled = !sourceId;
  subject = { sourceId, firstUrl: trialUrl, save };
  subject.before = read();
  openDialog(dialog);
}

function read() {
  const link_detection = subject.sourceId && detection.read();
  const settings = { ...access.read(subject.firstUrl), ...reading.read(), ...(link_detection && { link_detection }) };
  return { settings, sites: access.sites };
}

function tryOn(url) {
  const { settings, sites } = read();
  if (!form.reportValidity()) return;
  // Before any page is listed, the secrets can only be meant for this one.
  previewPage(url, { settings, sites: sites.length || subject.sourceId ? sites : [url], source_id: subject.sourceId });
}

onSubmit(form, async ({ close }) => {
  const [{ before, save }, after] = [subject, read()];
  if (!form.reportValidity()) return;
  await save(after, { ...changedFields(before, after), settings: changedFields(before.settings, after.settings) });
  close();
});
