// The advanced settings, of a connector that is being made or of one that exists.
import { onEnter, onSubmit } from "../kit/actions.js";
import { api, BASE } from "../kit/api.js";
import { openDialog, showText } from "../kit/dialogs.js";
import { find } from "../kit/dom.js";
import { typedUrls, webUrl } from "../kit/urls.js";
import { Chips } from "./chips.js";
import { LinkDetection } from "./link-detection.js";

const SWITCHES = ["render_js", "iframes", "skip_404"];
const NUMBERS = ["sleep", "implicit_timeout", "page_load_timeout", "script_timeout"];

const dialog = find("#settings");
const form = find("form", dialog);
const fields = form.elements;
const detectionFields = find("#settings-link-detection");
const detection = new LinkDetection(detectionFields);
const filters = ["include_selectors", "exclude_selectors"].map((name) => [name, new Chips(name, form)]);
const savedSecret = (name) => find(`[data-saved=${name}]`, form);
let subject;

/** `save` gets the new settings, and the sites that get the secrets. Without `withDetection`, the caller has its own fields for those. */
export function openSettings({ settings, sites, sourceId, trialUrl = "", withDetection = false, save }) {
  subject = { settings, sourceId, save };
  form.reset();
  write(settings);
  fields.sites.value = sites.join("\n");
  fields.trial_url.value = trialUrl;
  detectionFields.hidden = detectionFields.disabled = !withDetection;
  openDialog(dialog);
}

export function previewPage(url, settings, sites, sourceId) {
  showText("Preview", url, (signal) =>
    api.post(`${BASE}/sources/preview`, { url, settings, sites, source_id: sourceId }, signal),
  );
}

function write(settings) {
  for (const name of SWITCHES) fields[name].checked = settings[name];
  for (const name of [...NUMBERS, "scroll", "cookies"]) fields[name].value = settings[name] ?? "";
  for (const [name, chips] of filters) chips.values = settings[name];
  [fields.token_name.value, fields.token_value.value] = Object.entries(settings.tokens ?? {})[0] ?? ["", ""];
  for (const name of ["cookies", "tokens"]) {
    savedSecret(name).hidden = !settings.secrets[name].length;
    find("b", savedSecret(name)).textContent = settings.secrets[name].join(", ");
    find("input", savedSecret(name)).checked = name in settings && !Object.keys(settings[name]).length;
  }
  detection.write(settings.link_detection);
  checkSecrets();
}

/** Null if a field is wrong, which the browser then points out. */
function read() {
  const { cookies, tokens, ...settings } = subject.settings;
  for (const name of SWITCHES) settings[name] = fields[name].checked;
  for (const name of NUMBERS) settings[name] = fields[name].valueAsNumber;
  for (const [name, chips] of filters) {
    chips.commit();
    settings[name] = chips.values;
  }
  settings.scroll = fields.scroll.value || null;
  // Off means "when needed", unless the API was told "never".
  settings.render_js ||= subject.settings.render_js === false ? false : null;
  if (!detectionFields.hidden) settings.link_detection = detection.read();
  return form.reportValidity() ? { ...settings, ...secrets() } : null;
}

/** A secret that is left out stays as it was saved. */
function secrets() {
  const [cookies, name, value] = ["cookies", "token_name", "token_value"].map((each) => fields[each].value.trim());
  const isRemoved = (secret) => find("input", savedSecret(secret)).checked;
  return {
    ...((cookies || isRemoved("cookies")) && { cookies }),
    ...((name || isRemoved("tokens")) && { tokens: name ? { [name]: value } : {} }),
  };
}

const typedSites = () => typedUrls(fields.sites.value).map(webUrl);

function checkSecrets() {
  fields.sites.setCustomValidity(typedSites().every(Boolean) ? "" : "Write one web address on each line.");
  const { cookies, token_name, token_value } = fields;
  const arePairs = cookies.value.split(/[;\n]/).every((pair) => !pair.trim() || pair.includes("="));
  cookies.setCustomValidity(arePairs ? "" : "Write each cookie as key=value.");
  token_name.required = token_value.required = Boolean(token_name.value || token_value.value);
}

function tryOnPage() {
  const url = webUrl(fields.trial_url.value);

  fields.trial_url.setCustomValidity(url ? "" : "Type the address of a page.");
  const settings = read();
  // Before any page is listed, the secrets can only be meant for this one.
  const sites = typedSites().length || subject.sourceId ? typedSites() : [url];
  if (settings) previewPage(url, settings, sites, subject.sourceId);
}

form.addEventListener("input", checkSecrets);
// The trial address must never hold up Save.
for (const moment of ["input", "blur"]) {
  fields.trial_url.addEventListener(moment, () => fields.trial_url.setCustomValidity(""));
}
find("#preview-settings").addEventListener("click", tryOnPage);
onEnter(fields.trial_url, tryOnPage);
onSubmit(form, async () => {
  const settings = read();
  if (!settings) return;
  await subject.save(settings, typedSites());
  dialog.close();
});
