// Import from web: once now or on a schedule. It also edits an import or a schedule.
import { onSubmit, toast } from "../kit/actions.js";
import { api, BASE, changedFields, pageOf, SCHEDULES, slug } from "../kit/api.js";
import { openDialog } from "../kit/dialogs.js";
import { find } from "../kit/dom.js";
import { Access, hasSecrets } from "../settings/access.js";
import { Patterns } from "../settings/patterns.js";
import { previewPage, Reading } from "../settings/reading.js";
import { calendarEdits, readCalendar, showCalendar, writeCalendar } from "./calendar-fields.js";
import { previewImport } from "./preview-dialog.js";
import { checkUrls, focusUrls, markRefused, readUrls, writeUrls } from "./start-urls.js";

const SWITCHES = ["useSitemap", "documentParser", "extractImages", "respectRobotsTxt", "samePath", "prune"];
const LIMITS = ["maxDepth", "maxPages"];
const NUMBERS = ["timeout", "maxRetry", ...LIMITS];
const BLANK = { urls: [""], settings: {}, sites: [] };

const dialog = find("#import");
const form = find("form", dialog);
const fields = form.elements;
const [access, patterns, reading] = [new Access(form), new Patterns(form), new Reading(form, tryOn)];
// What the dialog is open for: `before` is the payload that it opened with, and an edit has an `importId`.
let subject;
// What was typed for a new import outlives a slip of the Escape key, and an edit of something else.
let draft = null;

export function openImport(isRecurring) {
  write(BLANK);
  subject = { before: read() };
  if (draft) write(draft.payload);
  writeCalendar(draft?.config, false);
  show("Import from web", isRecurring || Boolean(draft?.config));
}

/** `section` names the part of the dialog to unfold. */
export async function editImport(importId, onSaved, section) {
  const { payload, schedule_id: scheduleId } = await api.get(`${BASE}/imports/${importId}`);
  const schedule = scheduleId && (await api.get(`${SCHEDULES}/${scheduleId}`));
  write(payload);
  subject = { before: read(), importId, scheduleId, onSaved };
  writeCalendar(schedule?.config, Boolean(schedule));
  show(schedule ? "Edit schedule" : "Edit import", Boolean(schedule));
  if (section) find(`[data-section=${section}]`, form).open = true;
}

function write(payload) {
  form.reset();
  for (const section of form.querySelectorAll("details")) section.open = false;
  writeUrls(payload.urls);
  for (const name of SWITCHES) fields[name].checked = payload[name] ?? fields[name].defaultChecked;
  for (const name of NUMBERS) fields[name].value = payload[name] ?? fields[name].defaultValue;
  for (const name of LIMITS) fields[`${name}Limited`].checked = payload[name] !== null;
  patterns.write(payload);
  access.write(payload.settings, payload.sites);
  reading.write(payload.settings, payload.urls[0]);
  find("[data-has-secrets]", form).hidden = !hasSecrets(payload.settings);
  followSwitches();
}

function read() {
  const urls = readUrls();
  const payload = { urls, ...patterns.read(), settings: { ...access.read(urls[0]), ...reading.read() } };
  for (const name of SWITCHES) payload[name] = fields[name].checked;
  for (const name of NUMBERS) payload[name] = fields[name].disabled ? null : fields[name].valueAsNumber;
  return { ...payload, sites: access.sites };
}

/** Only what the user changed, so that nothing else is overwritten. Null if a field is wrong. */
function edits() {
  const [{ before }, after] = [subject, read()];
  if (!checkUrls() || !form.reportValidity()) return null;
  return { ...changedFields(before, after), settings: changedFields(before.settings, after.settings) };
}

function show(title, isRecurring) {
  fields.recurring.checked = isRecurring;
  fields.recurring.disabled = Boolean(subject.scheduleId);
  followRecurring();
  openDialog(dialog, title);
  focusUrls();
}

function followRecurring() {
  const action = fields.recurring.checked ? "Create schedule" : "Run Crawl";
  find("[type=submit]", form).textContent = subject.importId ? "Save" : action;
  showCalendar(fields.recurring.checked);
}

function followSwitches() {
  for (const name of LIMITS) fields[name].disabled = !fields[`${name}Limited`].checked;
  const limit = fields.maxPages.disabled ? "No page limit" : `Stops at ${fields.maxPages.value} pages`;
  find("[data-limit]", form).textContent = limit;
}

function tryOn(url) {
  const [{ settings, sites }, { importId }] = [read(), subject];
  if (!form.reportValidity()) return;
  const ownSites = readUrls().length ? readUrls() : [url];
  previewPage(url, { settings, sites: sites.length || importId ? sites : ownSites, import_id: importId });
}

async function create(payload) {
  if (fields.recurring.checked) {
    await api.post(SCHEDULES, { knowledgeBase: slug, config: readCalendar(), payload });
    return pageOf("schedules");
  }
  return pageOf(`crawls/${(await api.post(`${BASE}/imports`, payload)).crawl_id}`);
}

async function save({ importId, scheduleId, onSaved }, payload) {
  const [isRecurring, config] = [fields.recurring.checked, scheduleId ? calendarEdits() : readCalendar()];
  if (scheduleId) {
    const isEdited = Object.keys(payload).length > 1 || Object.keys(payload.settings).length > 0;
    await api.patch(`${SCHEDULES}/${scheduleId}`, { config, payload: isEdited ? payload : undefined });
  } else {
    const saved = await api.patch(`${BASE}/imports/${importId}`, payload);
    // Removals that were accepted for one run must not be for all.
    const repeated = { ...saved.payload, acceptRemovals: false };
    if (isRecurring) await api.post(SCHEDULES, { knowledgeBase: slug, config, payload: repeated });
  }
  await onSaved();
  toast(isRecurring ? "The schedule was saved." : "Saved. The new settings hold from the next run.");
}

onSubmit(form, async ({ close }) => {
  const [own, payload] = [subject, edits()];
  if (!payload) return;
  try {
    if (own.importId) await save(own, payload);
    else location.assign(await create(payload));
  } catch (error) {
    markRefused(error.message);
    throw error;
  }
  own.isOver = true;
  close();
});
find("#preview-import").addEventListener("click", () => {
  const payload = edits();
  if (payload) previewImport({ ...payload, urls: payload.urls ?? readUrls(), importId: subject.importId });
});
fields.recurring.addEventListener("change", followRecurring);
form.addEventListener("input", followSwitches);
find("[data-section=parts]", form).addEventListener("toggle", () => {
  fields.trial_url.value ||= readUrls()[0] ?? "";
});
find("[data-cancel]", dialog).addEventListener("click", () => {
  subject.isOver = true;
});
dialog.addEventListener("close", () => {
  if (subject.importId || dialog.open) return;
  const config = fields.recurring.checked && fields.startDate.validity.valid ? readCalendar() : undefined;
  draft = subject.isOver ? null : { payload: read(), config };
});
