import { attempt, messageOf } from "../kit/actions.js";
import { api, BASE } from "../kit/api.js";
import { changeListing } from "../kit/changes.js";
import { button, el, fill, find, icon, say } from "../kit/dom.js";
import { BUSY_MS, IDLE_MS, whenVisible } from "../kit/listing.js";
import { facts, moment, number, sourceBadge, sourceName, verdictOf } from "../kit/words.js";
import { problemRow, sync } from "../overview/problems.js";

const changes = changeListing(5);
let shown;
let round = 0;
let timer;

function show(status) {
  const { counts, problems, sources } = status;
  const { title, tone, picture } = verdictOf(status);
  const focused = document.activeElement;
  find("#welcome").hidden = sources.length > 0;
  find("#state").hidden = !sources.length;
  fill(find("#verdict-emblem"), icon(picture)).className = `emblem ${tone}`;
  find("#verdict").textContent = title;
  fill(find("#verdict-facts"), timesOf(status));
  const sourceOf = (problem) => sources.find((source) => source.id === problem.source_id);
  const rows = problems.map((problem) => problemRow(problem, sourceOf(problem), refresh));
  fill(find("#problems"), rows).hidden = !rows.length;
  for (const [name, count] of Object.entries(counts)) find(`[data-count=${name}]`).textContent = number(count);
  fill(find("#syncs"), sources.map(sourceRow));
  const recent = Object.entries(status.changes).filter(([, count]) => count);
  const tally = recent.map(([kind, count]) => `${number(count)} ${kind}`).join(", ");
  find("#week").textContent = tally ? `In the last 7 days: ${tally}.` : "Nothing in the last 7 days.";
  if (!focused.isConnected) find("#verdict").focus({ preventScroll: true });
}

const timesOf = ({ last_success_at, next_run_at }) =>
  facts(
    last_success_at ? ["Last good sync ", moment(last_success_at)] : "No good sync on record",
    next_run_at ? ["Next ", moment(next_run_at)] : "None is scheduled",
  );

function sourceRow(source) {
  const title = el(
    "div",
    { class: "title-line" },
    el("h3", { class: "name" }, sourceName(source)),
    sourceBadge(source),
  );
  const about = el("div", { class: "about" }, title, el("p", { class: "facts" }, timesOf(source)));
  const syncNow = button("Sync now", () => attempt(() => sync(source).then(refresh)));
  syncNow.disabled = source.status === "updating";
  return el("li", { class: "row-head" }, about, syncNow);
}

async function refresh() {
  const own = ++round;
  clearTimeout(timer);
  const status = await api.get(`${BASE}/status`).catch((error) => ({ failure: messageOf(error) }));
  if (own !== round) return;
  find("#overview-loading").hidden = true;
  say(find("#overview-problem"), status.failure);
  if (status.failure) {
    // A verdict that cannot be checked must not stay green.
    find("#state").hidden = true;
    shown = null;
  } else if (JSON.stringify(status) !== shown) {
    shown = JSON.stringify(status);
    show(status);
    changes.refresh();
  }
  const isBusy = status.sources?.some((source) => source.status === "updating");
  timer = setTimeout(() => whenVisible(refresh), isBusy ? BUSY_MS : IDLE_MS);
}

refresh();
