// What the user sets off: it shows that it is at work, and says so when it fails.
import { ExplainedError } from "./api.js";
import { el, find, icon, say } from "./dom.js";

const TOAST_MS = 6000;

/** A failure of the user's making or the network's. Any other error is a bug, and is thrown on. */
export function messageOf(error) {
  if (error instanceof ExplainedError) return error.message;
  if (error.name === "AbortError") return "";
  throw error;
}

export function toast(text, picture = "check") {
  const note = el("p", { class: `toast ${picture}` }, icon(picture), text);
  find("#toasts").replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/** For an action that has no form in which to show its failure. */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(messageOf(error), "alert");
  }
}

/** A failure is shown in the form, whose fields stay as they are. */
export function onSubmit(form, action) {
  let isBusy = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isBusy) return;
    const [problem, submitter] = [find("[data-problem]", form), event.submitter ?? find("[type=submit]", form)];
    isBusy = true;
    say(problem, "");
    // Not `disabled`, which would drop the focus.
    submitter.setAttribute("aria-disabled", "true");
    try {
      await action(submitter);
    } catch (error) {
      say(problem, messageOf(error));
    } finally {
      isBusy = false;
      submitter.removeAttribute("aria-disabled");
    }
  });
}

/** Enter in this field does this, rather than submitting its form. */
export function onEnter(field, action) {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    action(event);
  });
}
