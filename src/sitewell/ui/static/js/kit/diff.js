// A unified diff, made readable.
import { el } from "./dom.js";

const MOST_LINES = 2000;
const TAGS = { "+": "ins", "-": "del" };

/** Without the two lines that name the page. */
export const diffLines = (diff) => diff.split("\n").slice(2, -1);

export function diffView(lines) {
  const shown = lines.slice(0, MOST_LINES);
  const partners = pairs(shown);
  const rows = shown.map((line, at) => {
    if (line.startsWith("@@")) return el("div", { class: "hunk" }, `From line ${startOf(line)}`);
    if (line.startsWith("\\")) return el("div", { class: "hunk" }, line.slice(2));
    const text = line.slice(1);
    return el(TAGS[line[0]] ?? "div", {}, partners.has(at) ? marked(text, shown[partners.get(at)].slice(1)) : text);
  });
  const rest = lines.length > MOST_LINES && el("div", { class: "hunk" }, "The rest of this diff is left out");
  return el("div", { class: "diff" }, rows, rest);
}

const startOf = (hunk) => Math.max(1, hunk.match(/\+(\d+)/)[1]);

/** Where some lines give way to as many others, each is matched with its counterpart. */
function pairs(lines) {
  const partners = new Map();
  const signs = lines.map((line) => line[0] ?? " ").join("");
  for (const { index, 1: removed, 2: added } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      partners.set(at, at + added.length).set(at + added.length, at);
    }
  }
  return partners;
}

/** Marks from the first word that differs to the last. */
function marked(text, other) {
  const [words, others] = [text, other].map((each) => each.split(/([^\p{L}\p{M}\p{N}])/u));
  const most = Math.min(words.length, others.length);
  let [start, tail] = [0, 0];
  while (start < most && words[start] === others[start]) start++;
  while (start + tail < most && words.at(-1 - tail) === others.at(-1 - tail)) tail++;
  const end = words.length - tail;
  const [before, middle, after] = [[0, start], [start, end], [end]].map((range) => words.slice(...range).join(""));
  return [before, middle && el("mark", {}, middle), after];
}
