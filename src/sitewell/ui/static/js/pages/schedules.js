import { describeCalendar } from "../imports/calendar.js";
import { editImport } from "../imports/import-dialog.js";
import { attempt, toast } from "../kit/actions.js";
import { api, pageOf, SCHEDULES, slug } from "../kit/api.js";
import { confirmDeletion } from "../kit/dialogs.js";
import { button, el, fill, icon } from "../kit/dom.js";
import { BUSY_MS, IDLE_MS, Listing } from "../kit/listing.js";
import { shortUrl } from "../kit/urls.js";
import { badge, counted, facts, moment, sentence, whyRunSkipped } from "../kit/words.js";

const refresh = () => schedules.refresh();
const schedules = new Listing("schedules", {
  path: SCHEDULES,
  params: { knowledgeBase: slug },
  row: scheduleRow,
  onLoad: ({ items }) => (items.some(({ status }) => status === "updating") ? BUSY_MS : IDLE_MS),
});

const crawlLink = (id) => el("a", { href: pageOf(`crawls/${id}`) }, "View crawl");

function scheduleRow(first) {
  let schedule;
  const path = `${SCHEDULES}/${first.id}`;
  const pauseOrResume = async () => {
    await api.patch(path, { isActive: !schedule.isActive });
    await refresh();
  };
  const askToDelete = () =>
    confirmDeletion("Delete this schedule?", "It will not run again. The documents that it brought stay.", async () => {
      await api.delete(path);
      await refresh();
      toast("The schedule was deleted.");
    });
  const runNow = async () => {
    const { skipped } = await api.post(`${path}/run`);
    await refresh();
    if (skipped) toast(whyRunSkipped(skipped));
  };
  const run = button("Run now", () => attempt(runNow));
  const pause = button("", () => attempt(pauseOrResume));
  const edit = button("Edit", () => attempt(() => editImport(schedule.importId, refresh)));
  const [about, summary, runs] = [el("div", { class: "about" }), el("summary"), el("ul")];
  const history = el("details", { class: "runs" }, summary, runs);
  const actions = el("div", { class: "row-actions" }, run, pause, edit, button("Delete", askToDelete));
  const emblem = el("span", { class: "emblem" }, icon("schedules"));
  const row = el("li", { class: "card" }, el("div", { class: "row-head" }, emblem, about, actions), history);
  row.update = (latest) => {
    schedule = latest;
    pause.textContent = schedule.isActive ? "Pause" : "Resume";
    fill(about, aboutSchedule(schedule));
    const wasSkipped = schedule.runs.at(-1)?.skipped && el("span", { class: "badge warn" }, "The last was skipped");
    fill(summary, icon("right"), `Past runs (${schedule.runs.length})`, wasSkipped);
    fill(
      runs,
      schedule.runs.toReversed().map((each) => runRow(each, schedule.outcomes[each.crawlId])),
    );
    history.hidden = !schedule.runs.length;
  };
  row.update(first);
  return row;
}

function aboutSchedule({ isActive, status, error, crawlId, config, payload, nextRunAt }) {
  const name = el("h3", { class: "name" }, payload.urls.map(shortUrl).join(", "));
  const pages = payload.maxPages ? `Up to ${counted(payload.maxPages, "page")}` : "No page limit";
  const state = { failed: "last run failed", updating: "running" }[status];
  const badges = [isActive ? !state && "active" : "paused", state];
  return [
    el("div", { class: "title-line" }, name, badges.filter(Boolean).map(badge)),
    el("p", { class: "facts" }, facts(describeCalendar(config), pages, nextRunAt && ["Next run ", moment(nextRunAt)])),
    error && el("p", { class: "why" }, `${sentence(error)} `, crawlLink(crawlId)),
  ];
}

/** A crawl that is no longer on record has no outcome. */
function runRow({ at, crawlId, skipped }, outcome) {
  const link = outcome && crawlLink(crawlId);
  const about = skipped ? whyRunSkipped(skipped) : [outcome?.error && `${sentence(outcome.error)} `, link];
  return el("li", {}, moment(at), badge(skipped ? "skipped" : (outcome?.status ?? "expired")), el("span", {}, about));
}

refresh();
