// Import from web: once now or on a schedule. It also edits a schedule.
import { onSubmit, toast } from "../kit/actions.js";
import { api, BASE, pageOf, SCHEDULES, slug } from "../kit/api.js";
import { openDialog } from "../kit/dialogs.js";
import { find } from "../kit/dom.js";
import { readCalendar, showCalendar, writeCalendar } from "./calendar-fields.js";
import { focusUrls, markRefused, readUrls, writeUrls } from "./start-urls.js";

const SWITCHES = ["useSitemap", "documentParser", "extractImages", "respectRobotsTxt"];
const LIMITS = ["maxDepth", "maxPages"];
const NUMBERS = ["timeout", "maxRetry", ...LIMITS];

const dialog = find("#import");
const [form, advanced] = [find("form", dialog), find("details", dialog)];
const fields = form.elements;
let editing = null;
// What was typed outlives a slip of the Escape key.
let hasDraft = false;

export function openImport(isRecurring) {
  if (!hasDraft) write(null);
  [editing, hasDraft] = [null, true];
  fields.recurring.checked ||= isRecurring;
  show("Import from web", "Run Crawl");
}

export function editSchedule(schedule, onSaved) {
  write(schedule);
  [editing, hasDraft] = [{ id: schedule.id, config: readCalendar(), urls: schedule.payload.urls, onSaved }, false];
  show("Edit schedule", "Save");
}

function write(schedule) {
  form.reset();
  advanced.open = false;
  writeUrls(schedule?.payload.urls ?? [""]);
  writeCalendar(schedule?.config);
  if (!schedule) return;
  const { payload } = schedule;
  fields.recurring.checked = true;
  for (const name of SWITCHES) fields[name].checked = payload[name];
  for (const name of NUMBERS) fields[name].value = payload[name] ?? fields[name].defaultValue;
  for (const name of LIMITS) fields[`${name}Limited`].checked = payload[name] !== null;
}

function show(title, action) {
  fields.recurring.disabled = Boolean(editing);
  find("[type=submit]", form).textContent = action;
  showCalendar(fields.recurring.checked);
  followLimitSwitches();
  openDialog(dialog, title);
  focusUrls();
}

function followLimitSwitches() {
  for (const name of LIMITS) fields[name].disabled = !fields[`${name}Limited`].checked;
}

async function send(payload) {
  const config = readCalendar();
  if (editing) {
    // What was not touched is not sent: the first start date stays, and so does a password that a URL was saved with.
    const ifEdited = (value, before) => (JSON.stringify(value) === JSON.stringify(before) ? undefined : value);
    await api.patch(`${SCHEDULES}/${editing.id}`, {
      config: ifEdited(config, editing.config),
      payload: { ...payload, urls: ifEdited(payload.urls, editing.urls) },
    });
    await editing.onSaved();
    toast("The schedule was saved.");
  } else if (fields.recurring.checked) {
    await api.post(SCHEDULES, { knowledgeBase: slug, config, payload });
    location.assign(pageOf("schedules"));
  } else {
    const { crawl_id } = await api.post(`${BASE}/imports`, payload);
    location.assign(pageOf(`crawls/${crawl_id}`));
  }
}

onSubmit(form, async () => {
  const payload = { urls: readUrls() };
  if (!payload.urls) return;
  for (const name of SWITCHES) payload[name] = fields[name].checked;
  for (const name of NUMBERS) payload[name] = fields[name].disabled ? null : fields[name].valueAsNumber;
  await send(payload).catch((error) => {
    markRefused(error.message);
    throw error;
  });
  hasDraft = false;
  dialog.close();
});
fields.recurring.addEventListener("change", () => showCalendar(fields.recurring.checked));
advanced.addEventListener("change", followLimitSwitches);
// The browser can point at a wrong field only if it is in view.
advanced.addEventListener("invalid", () => advanced.setAttribute("open", ""), true);
find("[data-cancel]", dialog).addEventListener("click", () => {
  hasDraft = false;
});
