import { BASE } from "../kit/api.js";
import { rawTextButton } from "../kit/documents.js";
import { el, find, outsideLink } from "../kit/dom.js";
import { BUSY_MS, Listing } from "../kit/listing.js";
import { shortUrl } from "../kit/urls.js";
import { badge } from "../kit/words.js";

function hitRow({ url, title, heading, excerpt, gone, document_id }) {
  const sections = heading.split(" > ").filter((each) => each && each !== title);
  const name = el("h3", { class: "name" }, outsideLink(url, title || shortUrl(url)));
  const spans = excerpt.map(({ text, is_match }) => (is_match ? el("mark", {}, text) : text));
  return el(
    "li",
    {},
    el("div", { class: "title-line" }, name, gone && badge("gone"), rawTextButton(document_id, url)),
    sections.length > 0 && el("p", { class: "sections" }, sections.join(" › ")),
    el("p", { dir: "auto" }, spans),
    el("p", { class: "address" }, shortUrl(url)),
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
