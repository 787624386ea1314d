import { onSubmit } from "../kit/actions.js";
import { api } from "../kit/api.js";
import { find } from "../kit/dom.js";

const form = find("form");

onSubmit(form, async () => {
  await api.post("/app/session", { key: form.elements.key.value });
  location.reload();
});
