// Dates, times of day and zones, as a schedule writes them. A zone is an offset such as +02:00, or a name. No DOM.
const SLOT_MINUTES = 30;
const DAY_MS = 86_400_000;
const LISTED_ZONES = new Set(Intl.supportedValuesOf("timeZone"));
// Those in use that are not whole hours, in minutes.
const ODD_OFFSETS = [-570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825];

const clock = (minutes) => [Math.floor(minutes / 60), minutes % 60].map((part) => `${part}`.padStart(2, "0")).join(":");
const offsetOf = (minutes) => (minutes < 0 ? "-" : "+") + clock(Math.abs(minutes));
const weekdayOf = (date) => new Date(date).toLocaleDateString("en", { weekday: "long", timeZone: "UTC" });

export const SLOTS = Array.from({ length: (24 * 60) / SLOT_MINUTES }, (_, slot) => clock(slot * SLOT_MINUTES));
export const OFFSETS = [...Array.from({ length: 27 }, (_, hour) => (hour - 12) * 60), ...ODD_OFFSETS]
  .sort((a, b) => a - b)
  .map(offsetOf);

export const isOffset = (zone) => /^[+-]/.test(zone);
export const zoneLabel = (zone) => (isOffset(zone) ? `UTC${zone}` : zone.replaceAll("_", " "));
export const zoneOf = (config) => config.timezone ?? config.utcOffset;
export const browserOffset = () => offsetOf(-new Date().getTimezoneOffset());
export const dayAfter = (date) => new Date(Date.parse(date) + DAY_MS).toISOString().slice(0, 10);

/** What the clocks in a zone show now. */
export function nowIn(zone) {
  const text = isOffset(zone)
    ? new Date(Date.now() - Date.parse(`1970-01-01T00:00${zone}`)).toISOString()
    : new Date().toLocaleString("sv", { timeZone: zone }); // Swedish writes dates the ISO way.
  return { date: text.slice(0, 10), time: text.slice(11, 16) };
}

export function hasBegun(config) {
  const now = nowIn(zoneOf(config));
  return `${config.startDate} ${config.time}` <= `${now.date} ${now.time}`;
}

/** The server's list of zones can be newer than the browser's. */
export function isKnownZone(zone) {
  try {
    return LISTED_ZONES.has(zone) || Boolean(nowIn(zone));
  } catch {
    return false;
  }
}

export const describeDate = (date) =>
  new Date(date).toLocaleDateString("en-GB", { dateStyle: "full", timeZone: "UTC" });

/** The first start that is still to come and keeps a schedule's weekday or day of the month. */
export function comingStart(config) {
  const [{ startDate, time, repeat }, now] = [config, nowIn(zoneOf(config))];
  const isWeekend = (date) => repeat === "weekday" && /^S/.test(weekdayOf(date));
  const mark = { week: weekdayOf, month: (date) => date.slice(8) }[repeat] ?? (() => "");
  let date = [startDate, now.date].sort().at(-1);
  while (mark(date) !== mark(startDate) || isWeekend(date) || (date === now.date && time <= now.time))
    date = dayAfter(date);
  return date;
}

export function describeCalendar(config) {
  const { startDate, time, repeat } = config;
  const day = Number(startDate.slice(8));
  const days =
    { week: `Every ${weekdayOf(startDate)}`, month: `Every month on day ${day}` }[repeat] ?? `Every ${repeat}`;
  const caveat = repeat === "month" && day > 28 ? ", except in shorter months" : "";
  return `${days} ${repeat === "hour" ? "from" : "at"} ${time} (${zoneLabel(zoneOf(config))})${caveat}`;
}
