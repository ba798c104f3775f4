// A column chart that can be read by pointer or by the arrow keys.

import { el } from "../dom.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/**
 * Each column is { height, text, tick?, unseen? }, where `height` and `unseen` run from 0 to 1.
 * `scale` labels the grid lines from the top, and `mark` is a dashed { height, label }.
 */
export function columnChart({ name, columns, scale, mark, kind = "" }) {
  const readout = el("p.readout", { "aria-live": "polite" });
  const bars = columns.map(({ height, unseen }, at) => {
    const attributes = { "--height": height, "--unseen": unseen ?? 0 };
    return el("span.column", { ...attributes, onpointerenter: () => point(at) });
  });
  let pointed = null;

  function point(at) {
    bars[pointed]?.classList.remove("pointed");
    pointed = at;
    bars[at]?.classList.add("pointed");
    readout.textContent = columns[at]?.text ?? "";
    readout.style.setProperty("--place", (at + 0.5) / columns.length);
  }

  function onkeydown(event) {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    point(Math.max(0, Math.min(bars.length - 1, pointed + STEPS[event.key])));
  }

  const plot = el(
    "div.plot",
    {
      tabindex: 0,
      role: "application",
      "aria-label": `${name}. The arrow keys read each column.`,
      onkeydown,
      onfocus: () => point(pointed ?? bars.length - 1),
      onblur: () => point(null),
      onpointerleave: ({ pointerType }) => pointerType === "mouse" && point(null),
    },
    gaps(columns),
    bars,
    mark && el("span.mark", { "--height": mark.height }, el("span", mark.label)),
    readout,
  );
  const ticks = columns.map(
    ({ tick }, at) => tick && el("span", { "--place": (at + 0.5) / columns.length }, tick),
  );
  const labels = scale.map((label) => el("span", label));
  return el(
    `div.columns.${kind}`,
    el("div.scale", { "aria-hidden": true }, labels),
    plot,
    el("div.ticks", { "aria-hidden": true }, ticks),
  );
}

/** One hatched band for each run of columns of which nothing was seen. */
function gaps(columns) {
  const runs = columns
    .map(({ unseen }) => (unseen === 1 ? "x" : " "))
    .join("")
    .matchAll(/x+/g);
  return [...runs].map(({ 0: run, index }) =>
    el("span.gap", {
      "--from": index / columns.length,
      "--to": (index + run.length) / columns.length,
    }),
  );
}
