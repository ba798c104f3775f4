// A study's findings in a few sentences, for whoever reads only the first page.

import { LEAST_COVERAGE } from "../../charts/coverage.js";
import { el } from "../../dom.js";
import { duration, number, percent, plural, when } from "../../format.js";

const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

export function findings(study, againstName) {
  const all = [use(study, againstName), busiest(study), pressure(study), stays(study.period)];
  return all.filter(Boolean).map((text) => el("li", text));
}

function use({ period: { whole }, against }, againstName) {
  const before = against?.whole.occupancy_rate ?? null;
  const then = before === null ? "" : `, against ${percent(before)} from ${againstName}`;
  return [
    `On average ${percent(whole.occupancy_rate)} of the spaces were occupied${then}.`,
    whole.coverage < LEAST_COVERAGE &&
      ` Only ${percent(whole.coverage)} of the time was seen, and the figures are of that part.`,
    against && before === null && ` Nothing was seen from ${againstName}.`,
  ];
}

function busiest({ period: { whole, week }, timezone }) {
  const judged = week.filter((hour) => hour.coverage >= LEAST_COVERAGE);
  const [top] = judged.toSorted((one, other) => other.occupancy_rate - one.occupancy_rate);
  if (!top || whole.peak_at === null) return null;
  const hour = `${WEEKDAYS[top.weekday - 1]} at ${String(top.hour).padStart(2, "0")}:00`;
  const peak = `${when(whole.peak_at, timezone, "date")} at ${when(whole.peak_at, timezone, "time")}`;
  return [
    `The busiest hour of the week was ${hour}, with ${percent(top.occupancy_rate)}. `,
    `The fullest quarter hour was on ${peak}, with ${percent(whole.peak_rate)}.`,
    whole.peak_rate < top.occupancy_rate &&
      " That is lower, since a quarter hour is judged only if half of the spaces were seen.",
  ];
}

function pressure({ period: { lots }, threshold }) {
  const judged = lots.filter((lot) => lot.hours_known > 0);
  if (judged.length < 2) return null;
  const full = judged.filter((lot) => lot.hours_above > 0);
  if (full.length === 0) return `No lot was ever above ${percent(threshold)}.`;
  const [top] = full.toSorted((one, other) => other.hours_above - one.hours_above);
  return [
    `${number(full.length)} of ${plural(judged.length, "lot")} went above ${percent(threshold)}, `,
    `where drivers begin to search. ${top.name} was there longest, `,
    `for ${plural(top.hours_above, "hour")}.`,
  ];
}

function stays({ whole: { median_minutes: median, overstay_rate: overstays }, lots }) {
  const watched = lots.filter((lot) => lot.arrivals !== null).length;
  const opening =
    watched < lots.length ? `In the ${plural(watched, "lot")} with cameras, half` : "Half";
  return (
    median !== null && [
      `${opening} of the stays lasted ${duration(median)} or less.`,
      overstays !== null && ` Where a time limit applied, ${percent(overstays)} went past it.`,
    ]
  );
}
