import { attempt, messageOf, toast } from "../kit/actions.js";
import { api } from "../kit/api.js";
import { el, fill, find, outsideLink, say } from "../kit/dom.js";
import { BUSY_MS, IDLE_MS, Listing } from "../kit/listing.js";
import { shortUrl } from "../kit/urls.js";
import {
  badge,
  capitalized,
  counted,
  crawlKind,
  crawlStatus,
  destinationName,
  facts,
  isUnfinished,
  moment,
  number,
  SKIPPED_URLS,
  whyUrlSkipped,
} from "../kit/words.js";

const PATH = `/crawls/${encodeURIComponent(find("#crawl").dataset.id)}`;
const FIGURES = ["kept", "added", "changed", "gone", "failed", "skipped"];
const FAILURES_SHOWN = 5;
const STOPS = {
  page_limit: "It stopped at its page limit, so the site may have more pages.",
  request_limit: "It stopped at its request limit, so the site may have more pages.",
  depth_limit: "Some links lay beyond its depth limit, so the site may have more pages.",
  timeout: "It ran out of time, so the site may have more pages.",
  cancelled: "It was stopped early. The pages that it had read are kept.",
};

const [cancel, retry] = [find("#cancel-crawl"), find("#retry-deliveries")];
const byUrl = (entry) => entry.url;
const deliveries = new Listing("deliveries", {
  path: `${PATH}/deliveries`,
  row: deliveryRow,
  onLoad: ({ items }) => {
    retry.hidden = !items.some((each) => each.retrying || each.parked);
    isDelivering = items.some((each) => ["pending", "retrying"].includes(each.status));
  },
});
const skippedFilters = find("#skipped-filters");
// The other two are reasons of a discovery.
const reasons = Object.entries(SKIPPED_URLS).filter(([reason]) => !["outside", "failed"].includes(reason));
skippedFilters.elements.reason.append(...reasons.map(([reason, words]) => new Option(words, reason)));
const lists = [
  new Listing("kept", { path: `${PATH}/kept`, key: byUrl, step: 25, row: keptRow }),
  new Listing("failed", { path: `${PATH}/failed`, key: byUrl, step: 25, row: (each) => urlRow(each, each.error) }),
  new Listing("skipped", {
    path: `${PATH}/skipped`,
    key: byUrl,
    row: (each) => urlRow(each, whyUrlSkipped(each.reason), each.detail),
  }).filterBy(skippedFilters),
];
let timer;
let isDelivering = false;
let listedFor;

function keptRow({ url, change }) {
  const address = el("div", { class: "name" }, outsideLink(url, shortUrl(url)));
  return el("tr", {}, el("td", { class: "lead" }, address), el("td", {}, badge(change ?? "unchanged")));
}

function urlRow({ url, found_on }, reason, detail) {
  const origin = found_on && el("div", { class: "address" }, `Found on ${shortUrl(found_on)}`);
  return el(
    "tr",
    {},
    el("td", { class: "lead" }, el("div", { class: "name" }, outsideLink(url, shortUrl(url))), origin),
    el("td", { class: "reason" }, capitalized(reason ?? ""), detail && el("div", { class: "why" }, detail)),
  );
}

function deliveryRow({ kind, target, status, delivered, retrying, parked, failures }) {
  const name = el("div", { class: "name" }, destinationName(kind));
  const problems = failures.slice(0, FAILURES_SHOWN).map(({ url, error, attempts }) => {
    const subject = url ? shortUrl(url) : "The end of the crawl";
    return el("div", { class: "why" }, `${subject}: ${error} (${counted(attempts, "try", "tries")})`);
  });
  const waiting = retrying + parked > 0 ? `, ${number(retrying + parked)} not yet` : "";
  return el(
    "tr",
    {},
    el("td", { class: "lead" }, name, el("div", { class: "address" }, target)),
    el("td", { class: "reason" }, badge(status), problems),
    el("td", { class: "quiet" }, `${number(delivered)} sent${waiting}`),
  );
}

function show(crawl) {
  const { url, kind, counts, error, expired, stopped_by, created_at, finished_at } = crawl;
  const waiting = isUnfinished(crawl) && `${number(counts.pending)} to go`;
  const times = [["Started ", moment(created_at)], finished_at && ["Ended ", moment(finished_at)]];
  const figure = (name) => el("div", {}, el("dt", {}, capitalized(name)), el("dd", {}, number(counts[name] ?? 0)));
  fill(find("#crawl-title"), shortUrl(url), " ", badge(crawlStatus(crawl)));
  fill(find("#crawl-scope"), scopeOf(crawl));
  fill(find("#crawl-facts"), facts(crawlKind(kind), crawl.schedule_id && "Begun by a schedule", ...times, waiting));
  fill(find("#crawl-counts"), FIGURES.map(figure)).hidden = false;
  say(find("#crawl-problem"), error);
  say(find("#crawl-note"), expired ? "This crawl is old, and only its totals are kept." : STOPS[stopped_by]);
  cancel.hidden = !isUnfinished(crawl);
  find("#crawl-details").hidden = expired;
}

function scopeOf({ kind, limits, start_urls, start_url_count }) {
  const line = (label, ...parts) => el("p", { class: "facts" }, label, facts(...parts));
  const unnamed = start_url_count - start_urls.length;
  const others = start_urls.slice(1).map(shortUrl);
  const starts = others.length > 0 && line("Also started from ", ...others, unnamed && `${number(unnamed)} more`);
  if (["source", "deletion", "renaming"].includes(kind)) return starts;
  const { max_pages, depth, same_path, filter, exclude } = limits;
  return [
    starts,
    line(
      "",
      max_pages ? `Up to ${counted(max_pages, "page")}` : "No page limit",
      depth === null ? "No depth limit" : `Up to ${counted(depth, "link")} deep`,
      same_path && "Stays in its folder",
      filter?.length && `Keeps only ${filter.join(", ")}`,
      exclude?.length && `Leaves out ${exclude.join(", ")}`,
    ),
  ];
}

async function follow() {
  let wait;
  try {
    const crawl = await api.get(PATH);
    show(crawl);
    const isAsListed = listedFor === crawl.finished_at && !isUnfinished(crawl);
    listedFor = crawl.finished_at;
    if (!crawl.expired) await Promise.all([deliveries, ...(isAsListed ? [] : lists)].map((list) => list.refresh()));
    // Once more after the last delivery, so that the badge follows.
    const isOwing = isDelivering || (crawl.failing_deliveries > 0 && retry.hidden);
    wait = (isUnfinished(crawl) || isOwing) && BUSY_MS;
  } catch (error) {
    say(find("#crawl-problem"), messageOf(error));
    wait = error.status !== 404 && IDLE_MS;
  }
  clearTimeout(timer);
  if (wait) timer = setTimeout(follow, wait);
}

cancel.addEventListener("click", () => attempt(() => api.post(`${PATH}/cancel`).then(follow)));
retry.addEventListener("click", () =>
  attempt(async () => {
    const { retried } = await api.post(`${PATH}/deliveries/retry`);
    toast(`Trying ${counted(retried, "delivery", "deliveries")} again.`);
    await follow();
  }),
);
follow();
