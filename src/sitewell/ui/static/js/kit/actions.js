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
  const [note, tray] = [el("p", { class: `toast ${picture}` }, icon(picture), text), find("#toasts")];
  // A failure stays its full time, whatever succeeds after it.
  for (const earlier of tray.querySelectorAll(".check")) earlier.remove();
  tray.append(note);
  // Shown anew, it lies above any dialog.
  tray.togglePopover(false);
  tray.showPopover();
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

/**
 * `action` gets `{submitter, close}`. A failure is shown in the form, whose fields stay as they are.
 * A dialog can be shut while it waits, and opened for something else. The earlier action then leaves it alone.
 */
export function onSubmit(form, action) {
  const [dialog, problem] = [form.closest("dialog"), find("[data-problem]", form)];
  let waiting = null;
  const release = () => {
    waiting?.submitter.removeAttribute("aria-disabled");
    waiting = null;
  };
  dialog?.addEventListener("opening", release);
  // The browser can point at a wrong field only if it is in view.
  form.addEventListener("invalid", ({ target }) => unfoldTo(target), true);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (waiting) return;
    const own = {
      submitter: event.submitter ?? find("[type=submit]", form),
      close: () => waiting === own && dialog.close(),
    };
    waiting = own;
    say(problem, "");
    // Not `disabled`, which would drop the focus.
    own.submitter.setAttribute("aria-disabled", "true");
    try {
      await action(own);
    } catch (error) {
      const message = messageOf(error);
      if (waiting === own && form.checkVisibility()) say(problem, message);
      else if (message) toast(message, "alert");
    } finally {
      if (waiting === own) release();
    }
  });
}

function unfoldTo(element) {
  const section = element.closest("details:not([open])");
  if (!section) return;
  section.open = true;
  unfoldTo(section);
}

/** Enter in this field does this, rather than submitting its form. */
export function onEnter(field, action) {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    action(event);
  });
}
