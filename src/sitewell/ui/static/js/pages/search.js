import { BASE, pageOf } from "../kit/api.js";
import { el, find, icon, outsideLink, say } from "../kit/dom.js";
import { BUSY_MS, Listing } from "../kit/listing.js";
import { shortUrl } from "../kit/urls.js";
import { badge, counted, facts } from "../kit/words.js";

const MODES = { hybrid: "words and meaning", words: "words alone", meaning: "meaning alone" };

function hitRow({ url, title, heading, excerpt, text, gone, stale, document_id }) {
  const sections = heading.split(" > ").filter((each) => each && each !== title);
  const name = el("h3", { class: "name" }, outsideLink(url, title || shortUrl(url)));
  const spans = excerpt.map((span) => (span.is_match ? el("mark", {}, span.text) : span.text));
  const passage = el("pre", { class: "page-text", dir: "auto" }, text);
  const read = el("a", { href: pageOf(`documents/${document_id}`) }, "Read the document");
  return el(
    "li",
    {},
    el("div", { class: "title-line" }, name, gone && badge("gone"), stale && badge("stale")),
    sections.length > 0 && el("p", { class: "sections" }, sections.join(" › ")),
    el("p", { dir: "auto" }, spans),
    el("p", { class: "facts" }, facts(shortUrl(url), read)),
    el("details", {}, el("summary", {}, icon("right"), "Whole passage"), passage),
  );
}

/** Whatever the user should know before trusting these hits. */
function explain({ items, complete, unembedded, weak, mode, notice, corrected }) {
  const behind = unembedded
    ? `${counted(unembedded, "passage is", "passages are")} still being read for meaning, and can be found only by words.`
    : "Some pages are still being indexed, so more results may follow.";
  say(find("#search-weak"), weak && items.length > 0 && "None of these is likely to answer the question.");
  say(
    find("#search-notes"),
    [corrected && `Searched for “${corrected}”.`, notice, !complete && behind].filter(Boolean).join(" "),
  );
  find("#search-mode").textContent = `Found by ${MODES[mode]}.`;
}

new Listing("hits", {
  path: `${BASE}/search`,
  step: 10,
  key: ({ url, text }) => `${url} ${text}`,
  // A new score must not shut a passage that is being read.
  row: (hit) => Object.assign(hitRow(hit), { update() {} }),
  onLoad: (list) => {
    explain(list);
    return !list.complete && 3 * BUSY_MS;
  },
})
  .filterBy(find("#search-filters"))
  .refresh();
