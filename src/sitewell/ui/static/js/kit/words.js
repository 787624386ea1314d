// The API's codes, numbers and times in plain words.
import { el } from "./dom.js";
import { shortUrl } from "./urls.js";

const TONES = {
  good: ["indexed", "ready", "completed", "delivered", "added", "active", "returned", "kept", "new", "in sync"],
  bad: ["failed", "failing", "parked", "deleted", "not delivered", "last run failed"],
  warn: ["gone", "retrying", "stale", "incomplete", "no pages", "removed before", "skipped"],
  busy: ["updating", "running"],
  info: ["changed", "moved"],
};

const VERDICTS = {
  ok: { title: "Up to date", tone: "good", picture: "check" },
  unscheduled: { title: "Synced, but not kept fresh", tone: "", picture: "schedules" },
  updating: { title: "Syncing", tone: "busy", picture: "crawls" },
  warning: { title: "Needs a look", tone: "warn", picture: "alert" },
  failed: { title: "Out of date", tone: "bad", picture: "alert" },
  empty: { title: "No documents yet", tone: "", picture: "schedules" },
};

const DESTINATIONS = {
  s3: "Amazon S3",
  gcs: "Google Cloud Storage",
  azure: "Azure Blob Storage",
  pgvector: "pgvector",
};

export const SKIPPED_URLS = {
  outside: "Outside the start URL",
  other_site: "On another site",
  outside_path: "Outside the start URL's folder",
  excluded: "Excluded by a pattern",
  blacklisted: "Listed as a page that you have",
  robots: "Disallowed by robots.txt",
  timeout: "Time ran out",
  failed: "Could not be read",
  url_too_long: "The URL is too long",
  endless: "Part of an endless series",
  action: "Would do something on the site",
  view: "Only a view, such as an editor or a history",
  listing: "Only lists other pages",
  noindex: "Marked noindex",
  nofollow: "Linked with nofollow",
  file_type: "Not a page",
  document: "A PDF or Office file",
  redirect: "Redirects to another URL",
  duplicate: "Same text as another page",
  empty: "Has no text",
  filter: "Matches no pattern to keep",
  subject: "Not about the subject",
  depth_limit: "Beyond the depth limit",
  page_limit: "Beyond the page limit",
  request_limit: "Beyond the request limit",
  budget: "Beyond the budget for its path",
  stopped: "The crawl was stopped",
  deleted: "You deleted this page",
};

const SKIPPED_RUNS = {
  feature_flag_off: "Scheduled crawls were switched off on this server. They resume once switched on.",
  concurrency_cap:
    "The server was running as many scheduled crawls as it allows. This one runs as soon as there is room.",
  already_running: "The run before it had not finished yet.",
};

const CRAWL_KINDS = {
  crawl: "API crawl",
  import: "Import",
  source: "Source update",
  deletion: "Deletion",
  renaming: "Renaming",
};

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capitalized(text) + (/[.!?]["”]?$/.test(text) ? "" : ".");
export const number = (value) => value.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const whyUrlSkipped = (reason) => SKIPPED_URLS[reason] ?? reason;
export const whyLeftOut = ({ reason, detail }) =>
  reason === "failed" && detail ? `Failed: ${detail}` : whyUrlSkipped(reason);
export const crawlKind = (kind) => CRAWL_KINDS[kind] ?? capitalized(kind);
export const destinationName = (kind) => DESTINATIONS[kind] ?? capitalized(kind);
export const sourceName = ({ kind, name }) => (kind === "import" ? name.split(", ").map(shortUrl).join(", ") : name);
export const isUnfinished = (crawl) => ["queued", "running"].includes(crawl.status);

export const whyRunSkipped = (reason) =>
  SKIPPED_RUNS[reason] ?? reason.replace(/^dispatch_error:/, "The crawl could not be started:");

export function badge(status) {
  const tone = Object.keys(TONES).find((each) => TONES[each].includes(status)) ?? "";
  return el("span", { class: `badge ${tone}` }, capitalized(status));
}

/** Green only if the whole job was done. */
export function crawlStatus({ status, kind, counts, failing_deliveries }) {
  if (status !== "completed") return status;
  if (failing_deliveries) return "not delivered";
  return counts.kept || ["deletion", "renaming"].includes(kind) ? status : "no pages";
}

/** Of a website or an import. */
export function sourceBadge({ status, counts, stopped_by }) {
  if (status !== "ready") return badge(status);
  const isCutShort = ["page_limit", "request_limit"].includes(stopped_by);
  return badge(!counts.total ? "no pages" : counts.failed || isCutShort ? "incomplete" : status);
}

/** Of a knowledge base. It is up to date only while something keeps each of its sources so. */
export function verdictOf({ status, sources }) {
  return VERDICTS[status === "ok" && !sources.every((source) => source.next_run_at) ? "unscheduled" : status];
}

/** In the browser's time zone, which it names. The year is shown only if it is another. */
export function moment(iso) {
  const date = new Date(iso);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const text = date.toLocaleString("en-GB", {
    year,
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });
  const offset = date
    .toLocaleString("en-GB", { year: "numeric", timeZoneName: "shortOffset" })
    .replace(/.*GMT(\+0$)?/, "UTC");
  return el("time", { datetime: iso, title: date.toString() }, text, " ", el("span", { class: "zone" }, offset));
}

/** Short facts on one line, with dots between them. */
export const facts = (...parts) => parts.filter(Boolean).map((part) => el("span", { class: "fact" }, part));
