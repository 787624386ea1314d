// Start date, time, repeat and zone, which never offer a time that has passed.
import { el, fill, find } from "../kit/dom.js";
import {
  browserOffset,
  comingStart,
  dayAfter,
  describeCalendar,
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
// Kept apart from the field, so that it comes back when a later date is picked.
let wantedTime;

/** Without a config: today, at nine or the next free slot, at the browser's offset. */
export function writeCalendar(config) {
  const chosenZone = config ? zoneOf(config) : browserOffset();
  offerZones(chosenZone);
  showZoning(false);
  wantedTime = config?.time ?? "09:00";
  slots = [...new Set([...SLOTS, wantedTime])].sort();
  startDate.value = config ? comingStart(config) : nowIn(chosenZone).date;
  repeat.value = config?.repeat ?? "weekday";
  offerTimes();
}

export function readCalendar() {
  const zones = isOffset(zone.value) ? { utcOffset: zone.value } : { timezone: zone.value };
  return { startDate: startDate.value, time: time.value, repeat: repeat.value, ...zones };
}

export function showCalendar(isShown) {
  fieldset.hidden = fieldset.disabled = !isShown;
  offerTimes();
}

function offerTimes() {
  const now = nowIn(zone.value);
  const left = slots.filter((slot) => slot > now.time);
  startDate.min = left.length ? now.date : dayAfter(now.date);
  if (startDate.value === now.date) startDate.value = startDate.min;
  const offered = startDate.value === now.date ? left : slots;
  if (offered.join() !== [...time.options].map((option) => option.value).join()) {
    fill(
      time,
      offered.map((slot) => new Option(slot)),
    );
  }
  time.value = offered.includes(wantedTime) ? wantedTime : offered[0];
  find("#import-summary").textContent = startDate.value && describeCalendar(readCalendar());
}

function offerZones(chosen) {
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const all = [...new Set([...OFFSETS, own, ...Intl.supportedValuesOf("timeZone"), chosen])];
  const group = (label, zones) =>
    el(
      "optgroup",
      { label },
      zones.map((each) => new Option(zoneLabel(each), each)),
    );
  const named = all.filter((each) => !isOffset(each));
  fill(zone, group("Fixed offset", all.filter(isOffset)), group("Named zone", named)).value = chosen;
}

function showZoning(isShown) {
  zoning.hidden = !isShown;
  zoneButton.setAttribute("aria-expanded", isShown);
  if (isShown) zone.focus();
}

fieldset.addEventListener("change", ({ target }) => {
  if (target === time) wantedTime = time.value;
  // In a zone further east it may be tomorrow already.
  if (target === zone && startDate.value < nowIn(zone.value).date) startDate.value = nowIn(zone.value).date;
  offerTimes();
});
// The dialog may have stood open for a while.
time.addEventListener("focus", offerTimes);
zoneButton.addEventListener("click", () => showZoning(zoning.hidden));
