import { hasLapsed, isAdmin, signIn } from "../api.js";
import { el } from "../dom.js";
import { notice } from "../parts/feedback.js";
import { ask, field, form, input } from "../parts/forms.js";
import { refreshPage } from "../parts/panel.js";

export function signInPage() {
  const content = el(
    "section.card.sign-in",
    el("h1", "Sign in"),
    el("p.muted", "Free spaces, their history and the cameras that watch them."),
    hasLapsed() && notice("info", "Your sign-in has ended.", "It ran out, or its key was revoked."),
    form(tokenField(), "Sign in", ({ token }) => signIn(token).then(refreshPage)),
    el(
      "p.muted.aside",
      "The admin token is in the file ",
      el("code", "admin-token"),
      " of the server's data folder, unless ",
      el("code", "PARKSTILL_ADMIN_TOKEN"),
      " sets it. The admin issues readers' keys.",
    ),
  );
  return { title: "Sign in", content };
}

/** Over the page, so that unsaved work outlives the sign-in. */
export function signInAgain() {
  const reason = el("p", "Your sign-in has ended. Your changes are still here, and not saved yet.");
  async function send({ token }) {
    await signIn(token);
    if (!isAdmin()) throw new Error("saving needs the admin token");
  }
  return ask("Sign in again", [reason, tokenField()], "Sign in", send);
}

function tokenField() {
  const attributes = { required: true, autofocus: true, autocomplete: "current-password" };
  return field("Admin token or reader's key", input("token", { type: "password", ...attributes }));
}
