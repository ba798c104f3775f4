// A forecast's free spaces as a line in its range, for the public page and the dashboard.

import { el, svg } from "../dom.js";
import { number, when } from "../format.js";

const HEIGHT = 100;
const STEPS_A_TICK = 8;
const GAP_WORDS = { closed: "Closed", unseen: "No forecast" };

const kindOf = (step) =>
  !step.is_open ? "closed" : step.chance_of_space === null ? "unseen" : "known";

/** Closed hours, and those with no forecast, are named and have no line. */
export function forecastChart({ steps }, zone) {
  const top = Math.max(1, ...steps.map((step) => step.capacity));
  const across = (at) => at / steps.length;
  const points = (run, name) =>
    run.map(({ step, x }) => `${x},${HEIGHT * (1 - (step.capacity - step[name]) / top)}`);
  const [shapes, gaps] = [[], []];
  for (const { kind, from, to } of runsOf(steps)) {
    if (kind !== "known") {
      const place = { "--from": across(from), "--width": across(to - from) };
      gaps.push(el(`span.pause.${kind}`, place, to - from >= 8 && GAP_WORDS[kind]));
      continue;
    }
    const middles = steps.slice(from, to).map((step, at) => ({ step, x: from + at + 0.5 }));
    const run = [{ step: steps[from], x: from }, ...middles, { step: steps[to - 1], x: to }];
    const band = [...points(run, "low"), ...points(run, "high").reverse()];
    shapes.push(
      svg("polygon", { points: band.join(" ") }),
      svg("polyline", { points: points(run, "occupied").join(" ") }),
    );
  }
  const frame = { viewBox: `0 0 ${steps.length} ${HEIGHT}`, preserveAspectRatio: "none" };
  return el(
    "figure.forecast",
    el("div.levels", { "aria-hidden": true }, el("span", number(top)), el("span", "0")),
    el("div.field", { role: "img", "aria-label": inWords(steps, zone) }, gaps, svg("svg", frame, shapes)),
    el("div.hours", { "aria-hidden": true }, ticks(steps, zone)),
    el("figcaption", "The shaded range holds four times in five."),
  );
}

function runsOf(steps) {
  const runs = [];
  steps.forEach((step, at) => {
    if (runs.at(-1)?.kind === kindOf(step)) runs.at(-1).to += 1;
    else runs.push({ kind: kindOf(step), from: at, to: at + 1 });
  });
  return runs;
}

/** Marks every fourth whole hour of the lot's clock. Steps need not fall on one. */
function ticks(steps, zone) {
  return steps.map((step, at) => {
    const [hour, minute] = when(step.at, zone, "time").split(":").map(Number);
    const place = (at + 0.5 - minute / 30) / steps.length;
    const isMarked = minute < 30 && (2 * hour) % STEPS_A_TICK === 0 && place > 0.03 && place < 0.96;
    return isMarked && el("span", { "--place": place }, `${String(hour).padStart(2, "0")}:00`);
  });
}

function inWords(steps, zone) {
  const said = (step) => GAP_WORDS[kindOf(step)] ?? Math.round(step.capacity - step.occupied);
  const some = steps.filter((_, at) => at % 4 === 1);
  return `Free spaces. ${some.map((step) => `${when(step.at, zone, "time")}: ${said(step)}`).join(", ")}`;
}
