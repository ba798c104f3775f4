// The frames that pages put their content in.

import { el } from "../dom.js";
import { icon } from "./icons.js";

/** `trail` is the way back, as [label, href] pairs. */
export function heading({ title, trail = [], status, detail, actions }) {
  const links = trail.map(([label, href]) => el("a", { href }, label));
  return el(
    "header.heading",
    el(
      "div",
      links.length > 0 && el("nav.trail", { "aria-label": "Breadcrumb" }, links),
      el("div.title", el("h1", title), status),
      detail && el("p.muted", detail),
    ),
    el("div.actions", actions),
  );
}

/** Its `refresh()` is that of the panel in it, if any. */
export function card({ title, detail, actions }, ...content) {
  const label = el("div", el("h2", title), detail && el("p.muted", detail));
  const header = el("header", label, actions && el("div.actions", actions));
  const node = el("section.card", { "aria-label": title }, header, content);
  return Object.assign(node, { refresh: content[0].refresh });
}

/** Each figure is [label, value, note]. */
export function figures(...all) {
  const items = all.map(([label, value, note]) =>
    el("div", el("dt", label), el("dd.value", value), note && el("dd.muted", note)),
  );
  return el("dl.figures", items);
}

export function facts(...pairs) {
  const items = pairs.map(([label, value]) => el("div", el("dt", label), el("dd", value)));
  return el("dl.facts", items);
}

export function badge(tone, text) {
  return el(`span.badge.${tone}`, icon(tone), text);
}

/**
 * `columns` is { heading: (row) => cell }, and `whenEmpty` stands in for a table with no rows.
 * On a phone, each row becomes a block.
 */
export function table(columns, rows, whenEmpty) {
  if (whenEmpty && rows.length === 0) return whenEmpty;
  const cells = (row) =>
    Object.entries(columns).map(([name, cell]) => el("td", { "data-label": name }, cell(row)));
  const headings = Object.keys(columns).map((name) => el("th", { scope: "col" }, name));
  const body = rows.map((row) => el("tr", cells(row)));
  return el("table.rows", el("thead", el("tr", headings)), el("tbody", body));
}
