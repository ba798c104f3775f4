import { address } from "../api.js";
import { el, setAttributes } from "../dom.js";
import { sentence, toast } from "./feedback.js";
import { icon } from "./icons.js";

/**
 * Ignores clicks while its action runs, and reports the action's failure. With `once`, a double
 * click counts as one, for a button whose second press undoes the first.
 */
export function button(label, action, { kind = "", symbol, once, ...attributes } = {}) {
  let running = false;
  async function onclick({ detail: clicks }) {
    if (running || (once && clicks > 1)) return;
    running = true;
    await reportingFailure(action);
    running = false;
  }
  const all = { type: "button", onclick, ...attributes };
  return el(`button.button.${kind}`, all, symbol && icon(symbol), label);
}

export function iconButton(symbol, label, action) {
  return button(null, action, { kind: "square", symbol, title: label, "aria-label": label });
}

export function linkButton(label, href, { kind = "", symbol } = {}) {
  return el(`a.button.${kind}`, { href }, symbol && icon(symbol), label);
}

/** `setQuery` keeps it in step with a table whose range can be chosen. */
export function csvLink(what, path, first = {}) {
  const attributes = { download: "", "aria-label": `Download ${what} as CSV` };
  const link = el("a.button.quiet", attributes, icon("download"), "CSV");
  const setQuery = (query) => (link.href = address(path, { ...query, format: "csv" }));
  setQuery(first);
  return Object.assign(link, { setQuery });
}

export function fileButton(label, accept, use) {
  const input = el("input", { type: "file", accept, hidden: true });
  input.addEventListener("change", async () => {
    const [file] = input.files;
    input.value = ""; // So that the same file can be chosen again.
    if (file) await reportingFailure(() => use(file));
  });
  return [button(label, () => input.click(), { symbol: "upload" }), input];
}

/** One of a few choices, given as { value: label }. `mark` shows a choice made elsewhere. */
export function choices(name, labels, chosen, onChoose) {
  const values = Object.keys(labels);
  const buttons = values.map((value) => button(labels[value], () => choose(value)));
  const mark = (value) =>
    buttons.forEach((each, at) => setAttributes(each, { "aria-pressed": values[at] === value }));
  function choose(value) {
    mark(value);
    return onChoose(value);
  }
  mark(chosen);
  const group = el("div.choices", { role: "group", "aria-label": name }, buttons);
  return Object.assign(group, { mark });
}

/** A secret or a command, with a button that copies it. */
export function copyable(code) {
  async function copy() {
    getSelection().selectAllChildren(code);
    // Browsers offer the clipboard only behind TLS and on loopback.
    if (navigator.clipboard) await navigator.clipboard.writeText(code.textContent);
    else document.execCommand("copy");
    toast("Copied.");
  }
  return el("div.copyable", code, button("Copy", copy, { symbol: "copy" }));
}

export async function reportingFailure(action) {
  try {
    await action();
  } catch (error) {
    toast(sentence(error.message), "warning");
  }
}
