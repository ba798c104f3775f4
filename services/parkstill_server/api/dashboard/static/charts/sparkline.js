import { el } from "../dom.js";
import { percent } from "../format.js";
import { STATES, stacked, stateOf } from "./coverage.js";

/** A small bar for each reading, drawn as `columnChart` draws occupancy. */
export function sparkline(readings) {
  const states = readings.map(stateOf);
  const rates = readings.filter((_, at) => states[at] === "seen").map(({ rate }) => rate);
  const others = Object.entries(STATES).map(([state, label]) => {
    const count = states.filter((each) => each === state).length;
    return count > 0 && `${label}: ${count} of ${states.length}`;
  });
  const [least, most] = [Math.min(...rates), Math.max(...rates)];
  const range = rates.length > 0 && `Between ${percent(least)} and ${percent(most)}`;
  const text = [range, ...others].filter(Boolean).join(". ");
  const bars = readings.map((reading) => el("span.stacked", stacked(reading)));
  return el("span.sparkline", { role: "img", title: text, "aria-label": text }, bars);
}
