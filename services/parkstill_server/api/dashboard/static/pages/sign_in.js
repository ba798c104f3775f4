import { get, hasLapsed, isOperator, lastMethod, resumeSignIn, signIn } from "../api.js";
import { el, fill } from "../dom.js";
import { button } from "../parts/buttons.js";
import { notice, sentence } from "../parts/feedback.js";
import { ask, field, form, input } from "../parts/forms.js";
import { refreshPage } from "../parts/panel.js";
import { goToProvider } from "./access/provider.js";

const FIELDS = { password: passwordFields, token: tokenField };
const SWITCHES = { password: "Use a password", token: "Use a token or key" };

/** `failure` is why the provider's sign-in did not work, if it just did not. */
export async function signInPage(failure) {
  const { password, provider } = await get("sign-in/methods");
  const methods = password ? ["password", "token"] : ["token"];
  const chosen = el("div.stack");

  function choose(method) {
    const send = (credentials) => signIn(credentials, method).then(refreshPage);
    const others = methods.filter((other) => other !== method);
    fill(
      chosen,
      method && form(FIELDS[method](), "Sign in", send, { kind: provider ? "" : "primary" }),
      method === "token" && tokenAdvice(),
      others.map((other) => button(SWITCHES[other], () => choose(other), { kind: "quiet" })),
    );
    chosen.querySelector("input")?.focus();
  }
  choose(methods.includes(lastMethod()) ? lastMethod() : provider ? null : methods[0]);

  const content = el(
    "section.card.sign-in",
    el("h1", "Sign in"),
    el("p.muted", "Free spaces, their history and the cameras that watch them."),
    hasLapsed() && notice("info", "Your sign-in has ended.", "It ran out, or was revoked."),
    failure && el("div", { role: "alert" }, notice("warning", null, sentence(failure))),
    provider && button(`Sign in with ${provider}`, goToProvider, { kind: "primary" }),
    chosen,
  );
  return { title: "Sign in", content };
}

/** Over the page, so that unsaved work outlives the sign-in. */
export function signInAgain() {
  const reason = el("p", "Your sign-in has ended. Your changes are still here, and not saved yet.");
  const method = lastMethod() ?? "token";
  const inNewTab = el("a", { href: "./", target: "_blank" }, "Sign in again in a new tab");
  const [fields, verb] = FIELDS[method]
    ? [FIELDS[method](), "Sign in"]
    : [el("p", inNewTab, ", then come back here."), "Continue"];
  async function send(credentials) {
    await (FIELDS[method] ? signIn(credentials, method) : resumeSignIn());
    if (!isOperator()) throw new Error("saving needs an operator or an admin");
  }
  return ask("Sign in again", [reason, fields], verb, send);
}

function passwordFields() {
  const name = { required: true, autofocus: true, autocomplete: "username", autocapitalize: "off" };
  const secret = { type: "password", required: true, autocomplete: "current-password" };
  return [field("Account", input("account", name)), field("Password", input("password", secret))];
}

function tokenField() {
  const attributes = { required: true, autofocus: true, autocomplete: "current-password" };
  return field("Admin token or reader's key", input("token", { type: "password", ...attributes }));
}

function tokenAdvice() {
  return el(
    "p.muted.aside",
    "The admin token is in the file ",
    el("code", "admin-token"),
    " of the server's data folder, unless ",
    el("code", "PARKSTILL_ADMIN_TOKEN"),
    " sets it. With it you add people, and issue readers' keys.",
  );
}
