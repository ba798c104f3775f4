// A column chart that can be read by pointer or by the arrow keys.

import { el } from "../dom.js";
import { STATES, stacked, stackedLegend, stateOf } from "./coverage.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/**
 * Each column is { height, text, tick?, label?, unseen?, closed? }, whose numbers run from 0 to 1.
 * With `unseen`, it is a chart of occupancy, with a legend: `height` is the rate of what was seen,
 * and each column stands for all the spaces, split into occupied, free, not seen and closed.
 * `scale` labels the grid lines from the top, and `mark` is a dashed { height, label }.
 */
export function columnChart({ name, columns, scale, mark, kind = "" }) {
  const readout = el("p.readout", { "aria-live": "polite" });
  const readings = columns.some((column) => "unseen" in column) ? columns.map(readingOf) : null;
  const bars = columns.map(({ height, label }, at) => {
    const attributes = readings ? stacked(readings[at]) : { "--height": height };
    const look = readings ? "stacked" : "plain";
    const onpointerenter = () => point(at);
    return el(`span.column.${look}`, { ...attributes, onpointerenter }, label && el("b", label));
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
    bars,
    readings && bands(readings.map(stateOf)),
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
    readings && stackedLegend({ partial: STATES.partial }),
  );
}

function readingOf({ height, unseen = 0, closed = 0 }) {
  return { rate: unseen === 1 ? null : height, coverage: 1 - unseen, closed };
}

/** A band for each run of columns that were not well seen. It shows however thin they are. */
function bands(states) {
  const starts = [...states.keys()].filter((at) => states[at] !== states[at - 1]);
  return starts.map((from, nth) => {
    const to = starts[nth + 1] ?? states.length;
    const place = { "--from": from / states.length, "--to": to / states.length };
    const label = STATES[states[from]];
    return label && el(`span.band.${states[from]}`, place, el("span", label));
  });
}
