// The top bar of every page behind the sign-in.
import { attempt } from "../kit/actions.js";
import { api } from "../kit/api.js";
import { find } from "../kit/dom.js";

find("#sign-out").addEventListener("click", () =>
  attempt(async () => {
    await api.delete("/app/session");
    location.assign("/");
  }),
);
