import { messageOf, onSubmit } from "../kit/actions.js";
import { api } from "../kit/api.js";
import { openDialog } from "../kit/dialogs.js";
import { el, fill, find, icon } from "../kit/dom.js";
import { Listing } from "../kit/listing.js";
import { counted, facts, verdictOf } from "../kit/words.js";

const dialog = find("#new-base");
const form = find("form", dialog);

function tile({ slug, name, documents }) {
  const verdict = el("span", { class: "verdict" });
  const show = ({ title, tone }) => fill(verdict, el("span", { class: `badge ${tone}` }, title));
  api.get(`/knowledge_base/${slug}/status`).then((status) => show(verdictOf(status)), messageOf);
  const link = el(
    "a",
    { class: "card tile", href: `/app/kb/${slug}` },
    el("span", { class: "emblem" }, icon("book")),
    el("span", { class: "name" }, name),
    el("span", { class: "facts" }, facts(counted(documents, "document"), slug)),
    verdict,
  );
  return el("li", {}, link);
}

for (const opener of document.querySelectorAll("[data-create]")) {
  opener.addEventListener("click", () => openDialog(dialog));
}
onSubmit(form, async () => {
  const { name, slug } = form.elements;
  const base = await api.post("/knowledge_base", { name: name.value, slug: slug.value || null });
  location.assign(`/app/kb/${base.slug}`);
});
new Listing("bases", { path: "/knowledge_base", key: (base) => base.slug, row: tile }).refresh();
