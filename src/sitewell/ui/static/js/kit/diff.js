// A unified diff, made readable.
import { el } from "./dom.js";

const MOST_LINES = 2000;
const MOST_WORD_PAIRS = 4_000_000;
// Chinese and Japanese have no spaces, so each of their characters counts as a word.
const WORD = /[[\p{L}\p{M}\p{N}]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]]+|./gsv;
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

/** The text, with a mark on each run of words that the other lacks. */
function marked(text, other) {
  const [words, others] = [text, other].map((each) => each.match(WORD) ?? []);
  const isNew = unshared(words, others);
  const runs = [];
  for (const [at, word] of words.entries()) {
    const isMarked = isNew[at] || (word === " " && isNew[at - 1] && isNew[at + 1]);
    if (runs.at(-1)?.isMarked === isMarked) runs.at(-1).text += word;
    else runs.push({ text: word, isMarked });
  }
  return runs.map((run) => (run.isMarked ? el("mark", {}, run.text) : run.text));
}

/** For each word, whether it lies outside the longest sequence that both lists have. */
function unshared(words, others) {
  const most = Math.min(words.length, others.length);
  let [start, tail] = [0, 0];
  while (start < most && words[start] === others[start]) start++;
  while (start + tail < most && words.at(-1 - tail) === others.at(-1 - tail)) tail++;
  const isNew = words.map((_, at) => at >= start && at < words.length - tail);
  const [a, b] = [words, others].map((list) => list.slice(start, list.length - tail));
  if (a.length * b.length > MOST_WORD_PAIRS) return isNew;
  const shared = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      shared[i][j] = a[i] === b[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) {
      isNew[start + i++] = false;
      j++;
    } else if (shared[i + 1][j] >= shared[i][j + 1]) i++;
    else j++;
  }
  return isNew;
}
