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
  facts,
  isUnfinished,
  moment,
  number,
  whyUrlSkipped,
} from "../kit/words.js";

const PATH = `/crawls/${encodeURIComponent(find("#crawl").dataset.id)}`;
const FIGURES = ["kept", "added", "changed", "gone", "failed", "skipped"];
const FAILURES_SHOWN = 5;
const DESTINATIONS = { webhook: "Webhook", s3: "Amazon S3", supabase: "Supabase" };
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
    retry.hidden = !items.some((outlet) => outlet.retrying || outlet.parked);
    return items.some((outlet) => ["pending", "retrying"].includes(outlet.status)) && 2 * BUSY_MS;
  },
});
const lists = [
  deliveries,
  new Listing("failed", { path: `${PATH}/failed`, key: byUrl, step: 25, row: (each) => urlRow(each, each.error) }),
  new Listing("skipped", {
    path: `${PATH}/skipped`,
    key: byUrl,
    row: (each) => urlRow(each, whyUrlSkipped(each.reason), each.detail),
  }),
];
let timer;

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
  const name = el("div", { class: "name" }, DESTINATIONS[kind] ?? kind);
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
  const { url, kind, status, counts, error, expired, stopped_by, created_at, finished_at } = crawl;
  const waiting = isUnfinished(crawl) && `${number(counts.pending)} to go`;
  const times = [["Started ", moment(created_at)], finished_at && ["Ended ", moment(finished_at)]];
  const figure = (name) => el("div", {}, el("dt", {}, capitalized(name)), el("dd", {}, number(counts[name] ?? 0)));
  fill(find("#crawl-title"), shortUrl(url), " ", badge(status));
  fill(find("#crawl-facts"), facts(crawlKind(kind), ...times, waiting));
  fill(find("#crawl-counts"), FIGURES.map(figure)).hidden = false;
  say(find("#crawl-problem"), error);
  say(find("#crawl-note"), expired ? "This crawl is old, and only its totals are kept." : STOPS[stopped_by]);
  cancel.hidden = !isUnfinished(crawl);
  find("#crawl-details").hidden = expired;
}

async function follow() {
  let wait;
  try {
    const crawl = await api.get(PATH);
    show(crawl);
    if (!crawl.expired) await Promise.all(lists.map((list) => list.refresh()));
    wait = isUnfinished(crawl) && BUSY_MS;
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
    await deliveries.refresh();
  }),
);
follow();
