// The import's start URLs, a field each.
import { el, fill, find, iconButton, say } from "../kit/dom.js";
import { typedUrls, webUrl } from "../kit/urls.js";

const MOST = 5;

const [list, addButton] = [find(".start-urls"), find("#add-start-url")];
const fields = () => [...list.querySelectorAll("input")];

export function writeUrls(urls) {
  fill(list, (urls.length ? urls : [""]).map(urlRow));
  renumber();
}

export const focusUrls = () => fields()[0].focus();

const filled = () => fields().filter((field) => field.value.trim());

export const readUrls = () => filled().map((field) => webUrl(field.value) ?? field.value);

/** False if any is wrong, and those are marked. */
export function checkUrls() {
  const bad = filled().length ? filled().filter((field) => !webUrl(field.value)) : fields().slice(0, 1);
  for (const field of bad) mark(field, "Enter a web address, such as https://example.com/docs");
  bad[0]?.focus();
  return !bad.length;
}

/** The server quotes each URL that it refuses. */
export function markRefused(message) {
  for (const field of fields())
    if (message.includes(`'${webUrl(field.value)}'`)) mark(field, "The server refused this URL");
}

function mark(field, problem) {
  field.setAttribute("aria-invalid", Boolean(problem));
  say(find("p", field.parentElement), problem);
}

function urlRow(value) {
  const field = el("input", {
    value,
    inputmode: "url",
    placeholder: "https://example.com/docs",
    autocomplete: "off",
    spellcheck: "false",
    oninput: () => mark(field, ""),
    onpaste: (event) => spread(event, field),
  });
  const remove = () => {
    row.remove();
    renumber();
    addButton.focus();
  };
  const row = el("li", {}, field, iconButton("close", "Remove this URL", remove), el("p", { hidden: true }));
  return row;
}

/** Several pasted lines get a field each. */
function spread(event, field) {
  const urls = typedUrls(event.clipboardData.getData("text"));
  if (urls.length < 2) return;
  event.preventDefault();
  const room = MOST - fields().length + 1;
  field.value = urls[0];
  field.parentElement.after(...urls.slice(1, room).map(urlRow));
  renumber();
  say(
    find("[data-problem]", field.form),
    urls.length > room && `Only ${MOST} start URLs fit, so the rest were left out.`,
  );
}

function renumber() {
  for (const [at, row] of [...list.children].entries()) {
    const [field, remove, problem] = row.children;
    problem.id = `start-url-problem-${at}`;
    field.setAttribute("aria-label", `Start URL ${at + 1}`);
    field.setAttribute("aria-describedby", problem.id);
    remove.hidden = list.children.length === 1;
  }
  addButton.disabled = list.children.length >= MOST;
}

addButton.addEventListener("click", () => {
  list.append(urlRow(""));
  renumber();
  fields().at(-1).focus();
});
