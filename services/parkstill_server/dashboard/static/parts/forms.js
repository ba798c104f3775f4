import { el, fill } from "../dom.js";
import { button } from "./buttons.js";
import { notice, sentence } from "./feedback.js";

export const ID_INPUT = {
  required: true,
  maxlength: 64,
  pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*",
  title: "Letters, digits, dots, dashes and underscores, starting with a letter or digit.",
  autocapitalize: "off",
};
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
    send.disabled = true;
    fill(problem);
    try {
      await submit(Object.fromEntries(named.map((control) => [control.name, valueOf(control)])));
    } catch (error) {
      fill(problem, notice("warning", null, sentence(error.message)));
    }
    send.disabled = false;
  }
  return el("form.stack", { onsubmit }, fields, problem, el("div.actions", send, beside));
}

/** `content` is given the function that closes the dialog. Resolves once it has closed. */
export function dialog(title, content) {
  const node = el("dialog", { "aria-label": title });
  fill(
    node,
    el(
      "div.stack",
      el("h2", title),
      content(() => node.close()),
    ),
  );
  document.body.append(node);
  node.showModal();
  return new Promise((resolve) => node.addEventListener("close", () => resolve(node.remove())));
}

/** A form in a dialog. Resolves to what `submit` gave, or to null if it was cancelled. */
export async function ask(title, fields, verb, submit, kind) {
  let result = null;
  await dialog(title, (close) => {
    async function submitAndClose(values) {
      result = (await submit(values)) ?? true;
      close();
    }
    return form(fields, verb, submitAndClose, { kind, beside: button("Cancel", close) });
  });
  return result;
}

function valueOf(control) {
  if (control.value === "") return null;
  return control.type === "number" ? control.valueAsNumber : control.value;
}
