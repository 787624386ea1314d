// Start date, time, repeat and zone. What the user chose stays; when that moment has passed, the first run moves.
import { changedFields } from "../kit/api.js";
import { el, fill, find } from "../kit/dom.js";
import {
  browserOffset,
  comingStart,
  dayAfter,
  describeCalendar,
  describeDate,
  hasBegun,
  isKnownZone,
  isOffset,
  nowIn,
  OFFSETS,
  SLOTS,
  zoneLabel,
  zoneOf,
} from "./calendar.js";

const fieldset = find("#import-calendar");
const { startDate, time, repeat, zone } = fieldset.elements;
const [zoneButton, zoning] = [find("#select-timezone"), find("#import-zoning")];
let slots = SLOTS;
let saved;
// Kept apart from the fields, so that they come back when a zone or a date allows them again.
let wanted;

/** Without a config: today, at nine or the next free slot, at the browser's offset. */
export function writeCalendar(config, isSaved) {
  const chosenZone = config ? zoneOf(config) : browserOffset();
  saved = isSaved ? config : null;
  wanted = {
    date: config?.startDate ?? nowIn(chosenZone).date,
    time: config?.time ?? "09:00",
    isTimeFixed: Boolean(config),
    isDateSaved: isSaved,
  };
  slots = [...new Set([...SLOTS, wanted.time])].sort();
  repeat.value = config?.repeat ?? "weekday";
  offerZones(chosenZone);
  showZoning(false);
  draw();
}

export const readCalendar = () => ({ startDate: startDate.value, time: time.value, ...rhythm() });

/** Of a saved schedule. The date that is shown for it follows from its start, and is no edit. */
export function calendarEdits() {
  const { startDate: shownDate, ...rest } = readCalendar();
  const edits = changedFields(saved, rest);
  const isMoved = !wanted.isDateSaved || (edits.time && !hasBegun(saved));
  return isMoved && shownDate !== saved.startDate ? { ...edits, startDate: shownDate } : edits;
}

export function showCalendar(isShown) {
  fieldset.hidden = fieldset.disabled = !isShown;
  draw();
}

const rhythm = () => ({ repeat: repeat.value, [isOffset(zone.value) ? "utcOffset" : "timezone"]: zone.value });

function draw() {
  const now = nowIn(zone.value);
  const left = slots.filter((slot) => slot > now.time);
  startDate.min = left.length ? now.date : dayAfter(now.date);
  let date = wanted.date === now.date ? startDate.min : wanted.date;
  if (wanted.isTimeFixed && date) date = comingStart({ startDate: wanted.date, time: wanted.time, ...rhythm() });
  if (startDate.value !== date) startDate.value = date; // Setting it anew would upset someone who is typing it.
  const offered = date === now.date && !wanted.isDateSaved ? left : slots;
  if (offered.join() !== [...time.options].map((option) => option.value).join()) {
    time.replaceChildren(...offered.map((slot) => new Option(slot)));
  }
  time.value = offered.includes(wanted.time) ? wanted.time : offered[0];
  find("#import-summary").textContent = startDate.validity.valid && date ? summary() : "";
}

function summary() {
  const config = readCalendar();
  const first = `${saved ? "Next" : "First"} run on ${describeDate(comingStart(config))}.`;
  return `${describeCalendar(config)}. ${saved && config.repeat === "hour" ? "" : first}`;
}

function offerZones(chosen) {
  const all = [...new Set([...OFFSETS, "UTC", ...zone.dataset.places.split(" ").filter(isKnownZone), chosen])];
  const group = (label, zones) => el("optgroup", { label }, ...zones.map((each) => new Option(zoneLabel(each), each)));
  const named = all.filter((each) => !isOffset(each));
  fill(zone, group("Fixed offset", all.filter(isOffset)), group("Named zone", named)).value = chosen;
}

function showZoning(isShown) {
  zoning.hidden = !isShown;
  zoneButton.setAttribute("aria-expanded", isShown);
  if (isShown) zone.focus();
}

fieldset.addEventListener("change", ({ target }) => {
  if (target === startDate) Object.assign(wanted, { date: startDate.value, isTimeFixed: false, isDateSaved: false });
  if (target === time || target === zone) Object.assign(wanted, { time: time.value, isTimeFixed: true });
  if (target === time && !wanted.isDateSaved) wanted.date = startDate.value;
  draw();
});
// The dialog may have stood open for a while.
time.addEventListener("focus", draw);
zoneButton.addEventListener("click", () => showZoning(zoning.hidden));
