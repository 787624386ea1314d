import { BASE } from "../kit/api.js";
import { diffLines, diffView } from "../kit/diff.js";
import { el, icon } from "../kit/dom.js";
import { Listing } from "../kit/listing.js";
import { shortUrl } from "../kit/urls.js";
import { badge, moment, number } from "../kit/words.js";

function changeRow({ kind, url, title, at, diff }) {
  const lines = diffLines(diff);
  const tally = (sign, style, label) => {
    const count = lines.filter((line) => line.startsWith(sign)).length;
    return count > 0 && el("span", { class: style, title: `Lines ${style}` }, `${label}${number(count)}`);
  };
  const summary = el(
    "summary",
    {},
    icon("right"),
    el(
      "span",
      { class: "about" },
      el("span", { class: "name" }, title ?? "Deleted page"),
      el("span", { class: "address" }, shortUrl(url)),
    ),
    el("span", { class: "tally" }, tally("+", "added", "+"), tally("-", "removed", "−")),
    el("span", { class: "kind" }, badge(kind)),
    moment(at),
  );
  const details = el("details", {}, summary);
  const noDiff = title === null ? "The text has been erased." : "The text is the same.";
  const body = () => (lines.length ? diffView(lines) : el("p", { class: "diff hunk" }, noDiff));
  details.addEventListener("toggle", () => details.append(body()), { once: true });
  return el("li", {}, details);
}

new Listing("changes", {
  path: `${BASE}/changes`,
  params: { newest_first: true },
  step: 30,
  key: (change) => change.seq,
  row: changeRow,
}).refresh();
