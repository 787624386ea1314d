// What a document's row offers, in the list of documents and under a source.
import { toast } from "./actions.js";
import { api, BASE, pageOf } from "./api.js";
import { askForName, confirmDeletion, showText } from "./dialogs.js";
import { button, el, outsideLink } from "./dom.js";
import { moreMenu } from "./menu.js";
import { shortUrl } from "./urls.js";
import { badge, capitalized } from "./words.js";

/** A page that was never read has no `id`. */
export function titleCell({ id, title, url }) {
  const link = outsideLink(url, shortUrl(url));
  if (!id) return el("td", { class: "lead" }, el("div", { class: "name" }, link));
  const name = el("a", { href: pageOf(`documents/${id}`) }, title || shortUrl(url));
  return el("td", { class: "lead" }, el("div", { class: "name" }, name), el("div", { class: "address" }, link));
}

export const statusCell = ({ status, error }) =>
  el("td", {}, badge(status), error && el("div", { class: "why" }, capitalized(error)));

export function rawTextButton(id, url, style = "plain compact") {
  const view = () => showText("Raw text", url, () => api.get(`${BASE}/documents/${id}`));
  return button("View raw text", view, style);
}

/** A page that was never read has no `id`, and can only be removed. */
export function actionsCell({ id, title, url }, { remove, onChange }) {
  const name = title || shortUrl(url);
  const rename = () => {
    const help = "Citations use this name, even after updates. Leave it empty for the page's own title.";
    askForName({ title: "Rename for citations", name: title, help, required: false }, async (given) => {
      await api.patch(`${BASE}/documents/${id}`, { title: given });
      await onChange();
    });
  };
  const askToDelete = () =>
    confirmDeletion("Delete this page?", `“${name}” stays out of updates until you add it again.`, async () => {
      await remove();
      await onChange();
      toast("The page was deleted.");
    });
  const menu = moreMenu(name, () => [
    [
      { label: "Rename", run: rename, disabled: !id },
      { label: "Delete", run: askToDelete, danger: true },
    ],
  ]);
  return el("td", { class: "actions" }, id && rawTextButton(id, url), menu);
}
