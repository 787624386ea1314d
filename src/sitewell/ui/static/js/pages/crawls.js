import { slug } from "../kit/api.js";
import { statusCell } from "../kit/documents.js";
import { el } from "../kit/dom.js";
import { BUSY_MS, IDLE_MS, Listing } from "../kit/listing.js";
import { shortUrl } from "../kit/urls.js";
import { crawlKind, crawlStatus, facts, isUnfinished, moment, number } from "../kit/words.js";

function crawlRow(crawl) {
  const { id, url, kind, counts, knowledge_base: base } = crawl;
  const link = el("a", { href: `/app${base ? `/kb/${base}` : ""}/crawls/${id}` }, shortUrl(url));
  const about = el(
    "div",
    { class: "facts" },
    facts(crawlKind(kind), crawl.schedule_id && "By a schedule", !slug && base),
  );
  const tallies = ["kept", "changed", "failed"].filter((name) => counts[name]);
  return el(
    "tr",
    {},
    el("td", { class: "lead" }, el("div", { class: "name" }, link), about),
    statusCell({ ...crawl, status: crawlStatus(crawl) }),
    el("td", { class: "quiet" }, tallies.map((name) => `${number(counts[name])} ${name}`).join(", ") || "None"),
    el("td", { class: "quiet" }, moment(crawl.created_at)),
  );
}

new Listing("crawls", {
  path: "/crawls",
  params: { knowledge_base: slug },
  step: 50,
  row: crawlRow,
  onLoad: ({ items }) => (items.some(isUnfinished) ? BUSY_MS : IDLE_MS),
}).refresh();
