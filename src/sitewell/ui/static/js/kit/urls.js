// URLs as people type and read them.
const SCHEME = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i;
const LOCAL_HOST = /^((localhost|[\d.]+|\[[\da-f:]+\]|[^.]+)(:\d+)?|.+:(?!443$|8443$)\d+)$/i;
const LIKE_A_HOST = /^localhost$|[^.]\.[^.]|:\d+$/i;

/** The URL, completed as the server would complete it, or null. A lone word is taken for a slip. */
export function webUrl(typed) {
  let text = typed.trim();
  if (!SCHEME.test(text)) {
    const [host] = text.split(/[/?#]/);
    if (!LIKE_A_HOST.test(host) || host.includes("@")) return null;
    text = `${LOCAL_HOST.test(host) ? "http" : "https"}://${text}`;
  }
  const url = /^https?:\/\/[^/\s]+([/?#]|$)/i.test(text) && URL.canParse(text) && new URL(text);
  return url && !url.host.includes("%") ? url.href : null;
}

/** One a line. Several on a line are parted too, if each has its scheme. */
export const typedUrls = (text) =>
  text
    .split(/[\r\n]|[\s,;]*\s(?=https?:\/\/)/i)
    .map((line) => line.trim())
    .filter(Boolean);

export const hostOf = (url) => new URL(url).host;
export const siteOf = (url) => hostOf(url).replace(/^www\./, "");

/** With the fragment, if that names a page of a single-page app. */
export function pathOf(url) {
  const { pathname, search, hash } = new URL(url);
  return readable(pathname + search + (/^#!?\//.test(hash) ? hash : ""));
}

/** The same for two spellings of one page. */
export const pageKey = (url) => siteOf(url) + pathOf(url);

export const shortUrl = (url) => readable(url.replace(/^https?:\/\//, "").replace(/^([^/]+)\/$/, "$1"));

function readable(text) {
  try {
    // Invisible characters stay escaped: some can make an address read backwards.
    return decodeURI(text).replace(/\p{C}/gu, encodeURI);
  } catch {
    return text;
  }
}
