// How Sitewell gets into a private site. The markup is `access` in dialogs/fields.html.
// A saved secret is never shown. One that `read` leaves undefined stays as it was saved, and an empty one is removed.
import { find } from "../kit/dom.js";
import { typedUrls, webUrl } from "../kit/urls.js";

const FILES = ["cookie_file", "ca_file", "client_cert"];
const SECRETS = ["login", "cookies", "cookie_file", "headers", "tokens", "client_cert"];
const MOST_FILE_BYTES = 2_000_000;

const linesOf = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
const isEmpty = (value) => !Object.keys(value ?? "").length;

/** Whether settings hold one, saved or newly typed. */
export const hasSecrets = (settings) =>
  SECRETS.some((name) => !isEmpty(name in settings ? settings[name] : settings.secrets?.[name]));

export class Access {
  #root;
  #fields;
  #files = {};
  #hasSavedLogin = false;

  constructor(form) {
    this.#root = find("[data-access]", form);
    this.#fields = form.elements;
    this.#root.addEventListener("input", () => this.#check());
    for (const name of FILES) this.#fields[name].addEventListener("change", () => this.#take(name));
  }

  /** `settings` are as the API shows them, with any secrets that an earlier `read` gave. */
  write(settings, sites) {
    const [fields, { login, secrets = {} }] = [this.#fields, settings];
    fields.login_url.value = login?.url ?? "";
    fields.login_user.value = login?.username ?? "";
    fields.login_password.value = login?.password ?? "";
    this.#hasSavedLogin = Boolean(secrets.login?.length);
    fields.login_password.placeholder = this.#hasSavedLogin ? "Saved" : "";
    fields.cookies.value = settings.cookies ?? "";
    fields.headers.value = settings.headers?.join("\n") ?? "";
    [fields.token_name.value, fields.token_value.value] = Object.entries(settings.tokens ?? {})[0] ?? ["", ""];
    fields.sites.value = sites.join("\n");
    this.#files = Object.fromEntries(FILES.map((name) => [name, settings[name] || undefined]));
    for (const name of FILES) fields[name].setCustomValidity("");
    for (const saved of this.#root.querySelectorAll("[data-saved]")) {
      const name = saved.dataset.saved;
      const names = secrets[name] ?? [];
      saved.hidden = !names.length && !this.#files[name];
      find("b", saved)?.replaceChildren(names.join(", "));
    }
    this.#check();
  }

  /** Without a log-in page of its own, the form is looked for at `firstUrl`. */
  read(firstUrl) {
    const typed = (name) => this.#fields[name].value.trim();
    const token = typed("token_name");
    const given = {
      login: this.#login(firstUrl),
      cookies: typed("cookies") || undefined,
      headers: typed("headers") ? linesOf(typed("headers")) : undefined,
      tokens: token ? { [token]: typed("token_value") } : undefined,
      ...this.#files,
    };
    const emptied = { login: null, cookies: "", headers: [], tokens: {} };
    for (const name of Object.keys(given)) {
      const isReplaced = FILES.includes(name) ? this.#fields[name].files.length : name !== "login" && given[name];
      if (this.#isRemoved(name) && !isReplaced) given[name] = emptied[name] ?? null;
    }
    this.#fields.login_url.required = Boolean(given.login && !firstUrl);
    return given;
  }

  get sites() {
    return typedUrls(this.#fields.sites.value).map((line) => webUrl(line) ?? line);
  }

  #login(firstUrl) {
    const { login_url, login_user, login_password } = this.#fields;
    if (!login_user.value.trim() && !login_password.value) return undefined;
    const url = webUrl(login_url.value) ?? firstUrl;
    return { url, username: login_user.value.trim(), password: login_password.value || undefined };
  }

  #isRemoved(name) {
    return find(`[data-saved=${name}] input`, this.#root).checked;
  }

  async #take(name) {
    const field = this.#fields[name];
    const [file] = field.files;
    const isTooLarge = file?.size > MOST_FILE_BYTES;
    field.setCustomValidity(isTooLarge ? "The file is larger than the limit of 2 MB." : "");
    this.#files[name] = file && !isTooLarge ? await textOf(file) : undefined;
  }

  #check() {
    const { login_url, login_user, login_password, cookies, headers, token_name, token_value, sites } = this.#fields;
    const insist = (field, isRight, problem) => field.setCustomValidity(isRight ? "" : problem);
    const areMarked = (text, mark) => linesOf(text).every((line) => line.includes(mark));
    const isTyped = Boolean(login_url.value.trim() || login_user.value.trim() || login_password.value);
    const hasLogin = (isTyped || this.#hasSavedLogin) && !this.#isRemoved("login");
    login_user.required = hasLogin;
    login_password.required = hasLogin && !this.#hasSavedLogin;
    login_url.required = false;
    token_name.required = token_value.required = Boolean(token_name.value || token_value.value);
    insist(login_url, !login_url.value.trim() || webUrl(login_url.value), "Type the address of the log-in page.");
    insist(cookies, areMarked(cookies.value.replaceAll(";", "\n"), "="), "Write each cookie as key=value.");
    insist(headers, areMarked(headers.value, ":"), "Write each header as Name: value.");
    insist(sites, typedUrls(sites.value).every(webUrl), "Write one web address on each line.");
  }
}

/** Windows tools save UTF-16, with a mark at the start. */
async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return new TextDecoder({ 255: "utf-16le", 254: "utf-16be" }[bytes[0]] ?? "utf-8").decode(bytes);
}
