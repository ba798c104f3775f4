// A study's main figures: what each is called, how it is written, and how its change is.

import { duration, number, percent } from "../../format.js";

/** Each is { label, note, show(figures), change(now, then) }. Those with no value are left out. */
export function measuresOf({ period: { whole }, threshold }) {
  const points = (gap) => `${number(gap * 100)} pts`;
  const share = (value) => percent(value, 1);
  const all = [
    ["occupancy_rate", "Occupancy", share, points, `${percent(whole.peak_rate)} at the peak`],
    [
      "hours_above",
      `Hours above ${percent(threshold)}`,
      number,
      (gap) => `${number(gap)} h`,
      `of ${number(whole.hours_known)} judged`,
    ],
    ["median_minutes", "Median stay", duration, duration, "of the whole stays"],
    ["charging_turnover", "Turnover", number, number, "cars per space a day"],
    ["overstay_rate", "Overstays", share, points, "of stays with a limit"],
    ["coverage", "Seen", share, points, "of open spaces' time"],
  ];
  return all.filter(([key]) => whole[key] !== null).map(measure);
}

function measure([key, label, write, writeGap, note]) {
  // With no hour judged, none above the threshold is no finding.
  const valueOf = (figures) =>
    key === "hours_above" && !figures.hours_known ? null : figures[key];
  function change(now, then) {
    if (valueOf(now) === null || valueOf(then) === null) return number(null);
    const gap = valueOf(now) - valueOf(then);
    const size = writeGap(Math.abs(gap));
    return size === writeGap(0) ? "no change" : `${gap > 0 ? "+" : "−"}${size}`;
  }
  return { key, label, note, change, show: (figures) => write(valueOf(figures)) };
}
