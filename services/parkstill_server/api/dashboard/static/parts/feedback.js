// What a page says when there is nothing to show, or something went wrong.

import { el } from "../dom.js";
import { capitalised } from "../format.js";
import { icon } from "./icons.js";

const TOAST_SECONDS = { good: 4, warning: 12 };

/** The API's one-line reasons are in lower case, with no full stop. */
export function sentence(text) {
  return capitalised(text) + (/[.!?]$/.test(text) ? "" : ".");
}

export function emptyState(symbol, title, advice, action) {
  return el("div.empty-state", icon(symbol), el("h3", title), el("p", advice), action);
}

export function failure(error, action) {
  const title = { 403: "Not allowed", 404: "Not found" }[error.status] ?? "This did not load";
  return el(
    "div",
    { role: "alert" },
    emptyState("warning", title, sentence(error.message), action),
  );
}

/** `tone` is good, info, clock or warning, and names the icon too. */
export function notice(tone, title, detail, action) {
  const text = el("p", title && [el("strong", title), " "], detail);
  return el(`div.notice.${tone}`, icon(tone), text, action);
}

export function toast(text, tone = "good") {
  const node = el(`div.toast.${tone}`, icon(tone), text);
  document.querySelector(".toasts").replaceChildren(node);
  setTimeout(() => node.remove(), TOAST_SECONDS[tone] * 1000);
}
