// The API's codes, numbers and times in plain words.
import { el } from "./dom.js";

const TONES = {
  good: ["indexed", "ready", "completed", "delivered", "added", "active"],
  bad: ["failed", "parked", "deleted"],
  warn: ["gone", "retrying"],
  busy: ["updating", "running"],
  info: ["changed"],
};

const SKIPPED_URLS = {
  outside: "Outside the start URL",
  other_site: "On another site",
  outside_path: "Outside the start URL",
  excluded: "Excluded by a pattern",
  blacklisted: "Excluded by a pattern",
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
  filter: "Matches no filter",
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
  concurrency_cap: "The server was running as many scheduled crawls as it allows. This one goes first next time.",
  already_running: "The run before it had not finished yet.",
};

const CRAWL_KINDS = { crawl: "API crawl", import: "Import", source: "Source update", deletion: "Deletion" };

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const number = (value) => value.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const whyUrlSkipped = (reason) => SKIPPED_URLS[reason] ?? reason;
export const crawlKind = (kind) => CRAWL_KINDS[kind] ?? capitalized(kind);
export const isUnfinished = (crawl) => ["queued", "running"].includes(crawl.status);

export const whyRunSkipped = (reason) =>
  SKIPPED_RUNS[reason] ?? reason.replace(/^dispatch_error:/, "The crawl could not be started:");

export function badge(status) {
  const tone = Object.keys(TONES).find((each) => TONES[each].includes(status)) ?? "";
  return el("span", { class: `badge ${tone}` }, capitalized(status));
}

/** In the browser's time zone. The year is shown only if it is another. */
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
  return el("time", { datetime: iso, title: date.toString() }, text);
}

/** Short facts on one line, with dots between them. */
export const facts = (...parts) => parts.filter(Boolean).map((part) => el("span", { class: "fact" }, part));
