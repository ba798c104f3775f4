import { el, fill, rememberFocus } from "../dom.js";
import { button, copyable } from "./buttons.js";
import { notice, sentence } from "./feedback.js";

export const ID_INPUT = {
  required: true,
  maxlength: 64,
  pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*",
  title: "Letters, digits, dots, dashes and underscores, starting with a letter or digit.",
  autocapitalize: "off",
};
const TYPING_PAUSE_MS = 200;
let fieldsMade = 0;

export function field(label, control, hint) {
  const id = `field-${++fieldsMade}`;
  control.id = id;
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  const help = hint && el("small.muted", { id: `${id}-hint` }, hint);
  return el("div.field", el("label", { for: id }, label), control, help);
}

export function input(name, attributes = {}) {
  return el("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });
}

/** Calls `onSearch` with the text, once the typing pauses. */
export function searchInput(label, onSearch, attributes = {}) {
  let pause;
  function oninput({ target }) {
    clearTimeout(pause);
    pause = setTimeout(() => onSearch(target.value.trim()), TYPING_PAUSE_MS);
  }
  const named = { placeholder: label, "aria-label": label };
  return input("q", { type: "search", maxlength: 200, oninput, ...named, ...attributes });
}

/** `options` are [value, label] pairs. */
export function select(name, options, chosen) {
  const option = ([value, label]) => el("option", { value, selected: value === chosen }, label);
  return el("select", { name, required: true }, options.map(option));
}

export function coordinateFields({ latitude, longitude }) {
  const degrees = (name, value, max) =>
    input(name, { type: "number", step: "any", min: -max, max, value });
  return el(
    "div.field-row",
    field("Latitude", degrees("latitude", latitude, 90)),
    field("Longitude", degrees("longitude", longitude, 180)),
  );
}

export function daysField(value) {
  const days = input("days", { type: "number", required: true, min: 2, max: 45, value });
  return field("Days to learn from", days, "It sends pictures for this long, then only statuses.");
}

/** `submit` gets the values by name: numbers as numbers, and null for an empty field. */
export function form(fields, verb, submit, { kind = "primary", beside } = {}) {
  const problem = el("div", { role: "alert" });
  const send = el(`button.button.${kind}`, verb);
  async function onsubmit(event) {
    event.preventDefault();
    const named = [...event.target.elements].filter((control) => control.name);
    // Not `disabled`, which would take the keyboard's focus away.
    if (send.ariaDisabled) return;
    send.ariaDisabled = true;
    fill(problem);
    try {
      await submit(Object.fromEntries(named.map((control) => [control.name, valueOf(control)])));
    } catch (error) {
      fill(problem, notice("warning", null, sentence(error.message)));
    }
    send.ariaDisabled = null;
  }
  return el("form.stack", { onsubmit }, fields, problem, el("div.actions", send, beside));
}

/** `content` is given the function that closes the dialog. Resolves once it has closed. */
async function dialog(title, content) {
  const node = el("dialog", { "aria-label": title });
  const close = () => node.close();
  const restoreFocus = rememberFocus(document.querySelector("main"));
  document.body.append(fill(node, el("div.stack", el("h2", title), content(close))));
  node.showModal();
  await new Promise((resolve) => node.addEventListener("close", resolve));
  node.remove();
  restoreFocus();
}

export function tell(title, ...content) {
  const done = (close) => el("div.actions", button("Done", close, { kind: "primary" }));
  return dialog(title, (close) => [content, done(close)]);
}

export function tellSecret(title, secret, advice) {
  const once = el("p.muted", "It is shown this once. ", advice);
  return tell(title, copyable(el("code", secret)), once);
}

/**
 * A form in a dialog, whose `fields` may be just a sentence. Resolves to what `submit` gave, or to
 * null if it was cancelled.
 */
export async function ask(title, fields, verb, submit, kind) {
  const content = typeof fields === "string" ? el("p", fields) : fields;
  let sent = Promise.resolve(null);
  await dialog(title, (close) => {
    const send = async (values) => (await submit(values)) ?? true;
    // A second press of Enter must not delete anything.
    const beside = button("Cancel", close, { autofocus: kind === "danger" });
    return form(content, verb, (values) => (sent = send(values)).then(close), { kind, beside });
  });
  // Closing does not call back what was sent, and its answer may hold a token that is shown once.
  return sent.catch(() => null);
}

function valueOf(control) {
  if (control.value === "") return null;
  return control.type === "number" ? control.valueAsNumber : control.value;
}
