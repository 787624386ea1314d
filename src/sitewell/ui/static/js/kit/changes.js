// The change feed, the newest first. Each entry is a row that opens to its diff.
import { BASE, pageOf } from "./api.js";
import { diffLines, diffView } from "./diff.js";
import { el, icon, outsideLink } from "./dom.js";
import { Listing } from "./listing.js";
import { shortUrl } from "./urls.js";
import { badge, facts, moment, number, whyUrlSkipped } from "./words.js";

const REASONS = {
  extractor: "The site did not change it: Sitewell now reads it differently",
  settings: "The site did not change it: your settings did",
  renamed: "The site did not change it: you renamed it",
  http: "The site no longer gives it",
  soft_404: "The site says that it does not exist",
};

export const changeListing = (step) =>
  new Listing("changes", {
    path: `${BASE}/changes`,
    params: { newest_first: true },
    step,
    key: (change) => change.seq,
    row: changeRow,
  });

function changeRow(change) {
  const { kind, url, name, title, previous_url, returned, at } = change;
  const tally = (style, sign, count) =>
    count > 0 && el("span", { class: style, title: `Lines ${style}` }, `${sign}${number(count)}`);
  const address = previous_url ? `${shortUrl(previous_url)} → ${shortUrl(url)}` : shortUrl(url);
  const summary = el(
    "summary",
    {},
    icon("right"),
    el(
      "span",
      { class: "about" },
      el("span", { class: "name" }, name ?? title ?? "Deleted page"),
      el("span", { class: "address" }, address),
    ),
    el(
      "span",
      { class: "tally" },
      tally("added", "+", change.lines_added),
      tally("removed", "−", change.lines_removed),
    ),
    el("span", { class: "kind" }, badge(returned ? "returned" : previous_url ? "moved" : kind)),
    moment(at),
  );
  const details = el("details", {}, summary);
  details.addEventListener("toggle", () => details.append(...body(change)), { once: true });
  return el("li", {}, details);
}

function body(change) {
  const { url, title, reason, document_id, diff } = change;
  const read = title !== null && el("a", { href: pageOf(`documents/${document_id}`) }, "Read the document");
  const about = facts(read, outsideLink(url, "Open the page"), reason && (REASONS[reason] ?? whyUrlSkipped(reason)));
  const lines = diffLines(diff);
  const text = lines.length ? diffView(lines) : el("p", { class: "diff hunk" }, whyNoDiff(change));
  return [el("p", { class: "change-links facts" }, about), text];
}

function whyNoDiff({ title, previous_url, returned, reason }) {
  if (title === null) return "The text has been erased.";
  if (reason === "renamed") return "Only its name changed.";
  if (returned) return "It is back, with the text that it had.";
  if (previous_url) return `It moved here from ${shortUrl(previous_url)}, with the same text.`;
  return "Only the anchors of its headings changed.";
}
