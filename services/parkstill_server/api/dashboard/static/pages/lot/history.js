import { get } from "../../api.js";
import { columnChart } from "../../charts/columns.js";
import { described, readingOf, stateOf } from "../../charts/coverage.js";
import { el } from "../../dom.js";
import { percent, when } from "../../format.js";
import { button, choices, csvLink } from "../../parts/buttons.js";
import { card } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";
import { remember, remembered } from "../../parts/remembered.js";

const RANGES = {
  Day: { days: 0, step: "1h", unit: "hour", ticks: "time", moments: "moment" },
  Week: { days: 6, step: "1h", unit: "hour", ticks: "weekday", moments: "moment" },
  Month: { days: 29, step: "6h", unit: "six hours", ticks: "day", moments: "moment" },
  Year: { days: 364, step: "1d", unit: "day", ticks: "month", moments: "date" },
};
const MOST_TICKS = 7;
// Further along, a label would be cut off.
const LAST_TICK = 0.93;

export function historyCard(lot, lastDay, lastReport, signal) {
  const path = `lots/${lot.id}/history`;
  const download = csvLink("the history", path);
  let chosen = remembered("range", Object.keys(RANGES)) ?? "Week";

  async function load() {
    const range = RANGES[chosen];
    // A chosen day runs from its own midnight, however long it is. Until then, the last 24 hours.
    const start = range.days > 0 || lastDay.end ? lastDay.midnight(range.days) : null;
    const query = { step: range.step, start, end: lastDay.end };
    download.setQuery(query);
    return { range, endsNow: !query.end, buckets: (await get(path, query)).buckets };
  }
  function nothing() {
    const advice = "Try a longer range, or end the charts on an earlier day.";
    const label = `Go to the last report, ${when(lastReport, lot.timezone, "date")}`;
    const toLast = lastReport && button(label, () => lastDay.choose(lastReport));
    return emptyState("trend", "No reports in this range", advice, toLast);
  }
  const polling = { signal, seconds: 30 };
  const chart = panel(load, (loaded) => draw(loaded, lot.timezone) ?? nothing(), polling);
  lastDay.onChange(chart.refresh);
  const labels = Object.fromEntries(Object.keys(RANGES).map((name) => [name, name]));
  const picker = choices("Range", labels, chosen, (name) => {
    remember("range", (chosen = name));
    return chart.refresh();
  });
  return card({ title: "Occupancy", actions: [picker, download] }, chart);
}

/** Null if nothing was seen or closed. */
function draw({ range, endsNow, buckets }, zone) {
  const readings = buckets.map(readingOf);
  if (readings.every(({ rate, closed }) => rate === null && closed === 0)) return null;
  const ticks = thinned(buckets.map(({ start }) => when(start, zone, range.ticks)));
  const columns = readings.map(({ rate, coverage, closed }, at) => {
    const text = `${when(buckets[at].start, zone, range.moments)}: ${described(readings[at])}`;
    return { height: rate ?? 0, unseen: 1 - coverage, closed, tick: ticks[at], text };
  });
  // The column that is still running may be only a minute long.
  const [busiest] = (endsNow ? buckets.slice(0, -1) : buckets)
    .filter((_, at) => stateOf(readings[at]) === "seen")
    .sort((a, b) => b.occupancy_rate - a.occupancy_rate);
  return [
    columnChart({
      name: "Occupancy over time",
      columns,
      scale: ["100%", "50%", "0%"],
      mark: { height: 0.85, label: "85%" },
    }),
    busiest &&
      el(
        "p",
        `Busiest ${range.unit} in this chart: `,
        el("strong", when(busiest.start, zone, range.moments)),
        `, ${percent(busiest.occupancy_rate)} occupied on average, ${percent(busiest.coverage)} seen.`,
      ),
  ];
}

/** Keeps a label where it first appears, and few enough of those to fit a phone. */
function thinned(labels) {
  const starts = [...labels.keys()].filter((at) => labels[at] !== labels[at - 1]);
  const every = Math.ceil(starts.length / MOST_TICKS);
  const kept = new Set(starts.filter((_, nth) => nth % every === 0));
  return labels.map((label, at) => kept.has(at) && at < LAST_TICK * labels.length && label);
}
