// Occupancy through the day, for weekdays, Saturday and Sunday, with the other period dashed.

import { STATES, readingOfRates, stateOf } from "../../charts/coverage.js";
import { el, svg } from "../../dom.js";
import { percent } from "../../format.js";
import { legend } from "../../parts/space_shapes.js";

const DAYS = { weekdays: "Monday to Friday", saturday: "Saturday", sunday: "Sunday" };
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [300, 196, 36, 280, 8, 168];
const x = (hour) => LEFT + ((RIGHT - LEFT) * hour) / 24;
const stateOfHour = (hour) => stateOf(readingOfRates(hour));
const y = (rate) => BOTTOM - (BOTTOM - TOP) * rate;

export function hourCharts(period, against, names, threshold) {
  const charts = Object.entries(DAYS).map(([days, title]) => {
    const [now, then] = [period, against].map((each) => each?.hours.filter((h) => h.days === days));
    return el("figure", el("figcaption", title), chart(title, now, then, threshold));
  });
  const key = {
    "line-now": names[0],
    ...(against && { "line-then": names[1] }),
    "line-full": `${percent(threshold)}: hard to find a space`,
  };
  for (const state of period.hours.map(stateOfHour)) {
    if (state in STATES) key[state] = STATES[state];
  }
  return [el("div.hour-charts", charts), legend(key)];
}

function chart(title, now, then, threshold) {
  const across = (kind, rate) => svg(`path.${kind}`, { d: `M${LEFT} ${y(rate)}H${RIGHT}` });
  const grid = [0, 0.25, 0.5, 0.75, 1].map((rate) => [
    across("grid", rate),
    svg("text.end", { x: LEFT - 6, y: y(rate) + 4 }, percent(rate)),
  ]);
  const ticks = [0, 6, 12, 18, 24].map((hour) =>
    svg("text", { x: x(hour), y: HEIGHT - 9 }, `${String(hour).padStart(2, "0")}:00`),
  );
  const runs = runsOf(now);
  const said = runs.flat().map(({ hour, occupancy_rate: rate }) => `${hour}:00 ${percent(rate)}`);
  const area = (run) => `${line(run)}V${BOTTOM}H${x(run[0].hour + 0.5)}z`;
  return svg(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `${title}: ${said.join(", ")}`,
    },
    runs.map((run) => svg("path.area", { d: area(run) })),
    grid,
    ticks,
    now.map(gapMark),
    across("full", threshold),
    then && runsOf(then).map((run) => svg("path.then", { d: line(run) })),
    runs.map((run) => svg("path.now", { d: line(run) })),
  );
}

/** A strip under the axis says why an hour has no line. */
function gapMark(hour) {
  const [state, from, to] = [stateOfHour(hour), x(hour.hour), x(hour.hour + 1)];
  if (state === "unseen") return svg("path.unseen", { d: `M${from} ${BOTTOM + 3.5}H${to}` });
  // A little wider than its hour, or seams would show between neighbours.
  const strip = { x: from, y: BOTTOM + 1, width: to - from + 0.4, height: 5 };
  return state !== "seen" && svg(`rect.${state}`, strip);
}

/** The unbroken runs of hours that were seen well enough. */
function runsOf(hours) {
  const runs = [[]];
  for (const hour of hours) {
    if (stateOfHour(hour) === "seen") runs.at(-1).push(hour);
    else runs.push([]);
  }
  return runs.filter((run) => run.length > 0);
}

/** It ends in a stroke of no length, so that a single hour shows as a dot. */
function line(run) {
  return `M${run.map((each) => `${x(each.hour + 0.5)} ${y(each.occupancy_rate)}`).join("L")}h0`;
}
