import { BASE, pageOf } from "../kit/api.js";
import { el, find, icon, outsideLink } from "../kit/dom.js";
import { BUSY_MS, Listing } from "../kit/listing.js";
import { shortUrl } from "../kit/urls.js";
import { badge, facts } from "../kit/words.js";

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

new Listing("hits", {
  path: `${BASE}/search`,
  params: { q: new URLSearchParams(location.search).get("q") || " " },
  step: 10,
  key: (_, rank) => rank,
  row: hitRow,
  onLoad: ({ complete }) => {
    find("#still-indexing").hidden = complete;
    return !complete && BUSY_MS;
  },
}).refresh();
