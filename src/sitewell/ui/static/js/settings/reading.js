// How a page is loaded, and which parts of it are kept. The markup is `browser` and `parts` in dialogs/fields.html.
import { onEnter } from "../kit/actions.js";
import { api, BASE } from "../kit/api.js";
import { showText } from "../kit/dialogs.js";
import { find } from "../kit/dom.js";
import { webUrl } from "../kit/urls.js";
import { Chips } from "./chips.js";

const SWITCHES = ["render_js", "iframes", "skip_404"];
const NUMBERS = ["sleep", "implicit_timeout", "page_load_timeout", "script_timeout"];

export class Reading {
  #fields;
  #include;
  #exclude;
  #isBrowserBarred;

  /** `tryOn(url)` shows a page as these settings would read it. */
  constructor(form, tryOn) {
    // A page keeps whatever any selector matches, so beside the presets a narrower one would do nothing.
    const presets = JSON.parse(find("[data-presets]", form).dataset.presets);
    const makeRoom = (values) => (presets.every((each) => values.includes(each)) ? without(values, presets) : values);
    this.#fields = form.elements;
    this.#include = new Chips("include_selectors", form, { makeRoom });
    this.#exclude = new Chips("exclude_selectors", form);
    watchTrial(form, tryOn);
  }

  /** Reset the form first: a setting that is left out keeps its field's default. */
  write(settings, trialUrl = "") {
    const fields = this.#fields;
    for (const name of SWITCHES) if (name in settings) fields[name].checked = settings[name];
    for (const name of [...NUMBERS, "scroll"]) if (name in settings) fields[name].value = settings[name] ?? "";
    this.#include.values = settings.include_selectors;
    this.#exclude.values = settings.exclude_selectors;
    this.#isBrowserBarred = settings.render_js === false;
    fields.trial_url.value = trialUrl;
  }

  read() {
    const fields = this.#fields;
    const settings = { include_selectors: this.#include.values, exclude_selectors: this.#exclude.values };
    for (const name of SWITCHES) settings[name] = fields[name].checked;
    for (const name of NUMBERS) settings[name] = fields[name].valueAsNumber;
    // Off means "when needed", unless the API was told "never".
    settings.render_js ||= this.#isBrowserBarred ? false : null;
    return { ...settings, scroll: fields.scroll.value || null };
  }
}

/** `request` is the rest of the body of `POST .../sources/preview`. */
export function previewPage(url, request) {
  showText("Preview", url, (signal) => api.post(`${BASE}/sources/preview`, { url, ...request }, signal));
}

const without = (values, unwanted) => values.filter((each) => !unwanted.includes(each));

function watchTrial(form, tryOn) {
  const field = form.elements.trial_url;
  const tryOnPage = () => {
    const url = webUrl(field.value);
    field.setCustomValidity(url ? "" : "Type the address of a page.");
    if (field.reportValidity()) tryOn(url);
  };
  // The trial address must never hold up the form.
  for (const moment of ["input", "blur"]) field.addEventListener(moment, () => field.setCustomValidity(""));
  find("[data-try]", form).addEventListener("click", tryOnPage);
  onEnter(field, tryOnPage);
}
