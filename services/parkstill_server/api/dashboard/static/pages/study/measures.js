// A study's main figures: what each is called, how it is written, and how its change is.

import { duration, number, percent } from "../../format.js";

/** Each is { label, note, show(figures), change(now, then) }. Those with no value are left out. */
export function measuresOf({ period: { whole, lots }, threshold }) {
  const points = (gap) => `${number(gap * 100)} pts`;
  const share = (value) => percent(value, 1);
  const all = [
    ["occupancy_rate", "Occupancy", share, points, `${percent(whole.peak_rate)} at the peak`],
    [
      "hours_above",
      `Hours above ${percent(threshold)}`,
      number,
      (gap) => `${number(gap)} h`,
      `of ${number(whole.hours_known)}${lots.length > 1 ? ", for all lots together" : " judged"}`,
    ],
    ["median_minutes", "Median stay", duration, duration, "of stays seen to begin and end"],
    ["charging_turnover", "Turnover", number, number, "cars per space a day, in charging hours"],
    ["overstay_rate", "Overstays", share, points, "of stays with a time limit"],
    ["coverage", "Seen", share, points, "of the time that spaces were open"],
  ];
  return all.filter(([key]) => whole[key] !== null).map(measure);
}

function measure([key, label, write, writeGap, note]) {
  function valueOf(figures) {
    // With no hour judged, none above the threshold is no finding. What was closed was not missed.
    const isVoid = { hours_above: !figures.hours_known, coverage: figures.closed_share === 1 };
    return isVoid[key] ? null : figures[key];
  }
  function change(now, then) {
    if (valueOf(now) === null || valueOf(then) === null) return null;
    const gap = valueOf(now) - valueOf(then);
    const size = writeGap(Math.abs(gap));
    return size === writeGap(0) ? "no change" : `${gap > 0 ? "+" : "−"}${size}`;
  }
  return { key, label, note, change, show: (figures) => write(valueOf(figures)) };
}
