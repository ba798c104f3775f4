// A part of a page that loads by itself, and keeps itself up to date.

import { el, fill, rememberFocus } from "../dom.js";
import { button } from "./buttons.js";
import { failure, notice, sentence } from "./feedback.js";

const LONGEST_CLICK_MS = 1000;

/** Builds the whole page again. */
export const refreshPage = () => dispatchEvent(new Event("pagestale"));

/** Shows `draw(await load())`, again every so many `seconds`, and again on `refresh()`. */
export function panel(load, draw, { signal, seconds } = {}) {
  const [warning, content] = [el("div"), el("div.stack")];
  const node = el("div.panel", { "aria-busy": true }, warning, content);
  let [drawn, last, waiting] = [null, Promise.resolve(), null];

  /** One load at a time, and at most one more waiting, however often it is called. */
  function refresh() {
    waiting ??= last.then(async () => {
      waiting = null;
      if (signal?.aborted) return;
      await load().then(showData).catch(showError);
      node.ariaBusy = false;
    });
    return (last = waiting);
  }

  async function showData(data) {
    if (drawn) await endOfClick();
    fill(warning);
    // The minute is part of it, because "5 minutes ago" changes by itself.
    const state = JSON.stringify([data, Math.floor(Date.now() / 60_000)]);
    if (state !== drawn) redraw(content, draw(data));
    drawn = state;
  }

  function showError(error) {
    // Old figures must never pass for current ones.
    if (drawn) fill(warning, notice("warning", "Out of date.", sentence(error.message)));
    else fill(content, failure(error, button("Try again", refresh)));
  }

  if (seconds) {
    const poll = () => document.hidden || refresh();
    const timer = setInterval(
      () => (signal.aborted ? clearInterval(timer) : poll()),
      seconds * 1000,
    );
    document.addEventListener("visibilitychange", poll, { signal });
  }
  refresh();
  return Object.assign(node, { refresh });
}

/** Keeps the keyboard's place and the open sections, which new elements would lose. */
export function redraw(node, content) {
  const sections = () => [...node.querySelectorAll("details")];
  const [opened, restoreFocus] = [sections().map(({ open }) => open), rememberFocus(node)];
  fill(node, content);
  sections().forEach((section, at) => (section.open = opened[at]));
  restoreFocus();
}

/** A click is lost if its element is replaced between the press and the release. */
async function endOfClick() {
  const deadline = Date.now() + LONGEST_CLICK_MS;
  while (document.querySelector("main:active") && Date.now() < deadline) {
    await new Promise(requestAnimationFrame);
  }
}
