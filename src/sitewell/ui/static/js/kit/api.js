// The public API, called with the session cookie.
const UNREACHABLE = "The server cannot be reached. Check your connection and try again.";
const SIGNED_OUT = "You are no longer signed in. Sign in from another tab, then try again here.";

/** Its message is for the user. */
export class ExplainedError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const slug = document.querySelector("[data-slug]")?.dataset.slug;
export const BASE = `/knowledge_base/${slug}`;
export const SCHEDULES = "/knowledge_base/crawl-schedules";

export const pageOf = (tab) => `${slug ? `/app/kb/${slug}` : "/app"}/${tab}`;

// The server refuses the call if another tab has since signed in as someone else.
const tenant = encodeURIComponent(document.querySelector("[data-tenant]")?.dataset.tenant ?? "");

async function send(method, path, { body, signal, isFile }) {
  const headers = { "Content-Type": "application/json", "X-Requested-With": "sitewell", "X-Sitewell-Tenant": tenant };
  let reply, content;
  try {
    reply = await fetch(path, { method, headers, signal, body: body && JSON.stringify(body) });
    content = await (isFile && reply.ok ? reply.blob() : reply.text());
  } catch (error) {
    throw signal?.aborted ? error : new ExplainedError(UNREACHABLE);
  }
  if (!reply.ok) throw new ExplainedError(problemIn(reply, content), reply.status);
  return content;
}

async function call(method, path, body, signal) {
  const text = await send(method, path, { body, signal });
  return text ? JSON.parse(text) : null;
}

function problemIn({ status, headers }, text) {
  if (status === 401) return SIGNED_OUT;
  // A proxy in front of the server answers in HTML.
  const problem = headers.get("Content-Type")?.includes("json") && JSON.parse(text).error;
  if (!problem) return `The server answered with an error (${status}). Try again.`;
  return problem
    .replace(/^(payload\.|config\.)?(urls?|pages|time|startDate): /, "")
    .replace(/^(payload\.)?settings\.|^(webhook|data_connectors\.\w+)(\.|: )/, "")
    .replace(/^./, (c) => c.toUpperCase());
}

function withQuery(path, params = {}) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const api = {
  get: (path, params) => call("GET", withQuery(path, params)),
  post: (path, body, signal) => call("POST", path, body, signal),
  patch: (path, body) => call("PATCH", path, body),
  delete: (path, params) => call("DELETE", withQuery(path, params)),
  file: (path) => send("GET", path, { isFile: true }),
};

/** An edit sends only these, so that it cannot undo what someone else has changed. */
export function changedFields(before, after) {
  const differs = ([name, value]) => value !== undefined && JSON.stringify(value) !== JSON.stringify(before[name]);
  return Object.fromEntries(Object.entries(after).filter(differs));
}
