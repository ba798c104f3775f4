import { get } from "../../api.js";
import { columnChart } from "../../charts/columns.js";
import { el, fill } from "../../dom.js";
import { midnight, percent, when } from "../../format.js";
import { choices, csvLink } from "../../parts/buttons.js";
import { card } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";
import { legend } from "../../parts/space_shapes.js";

const RANGES = {
  Day: { step: "1h", ticks: "time", moments: "moment" },
  Week: { days: 6, step: "1h", ticks: "weekday", moments: "moment" },
  Month: { days: 29, step: "6h", ticks: "day", moments: "moment" },
  Year: { days: 364, step: "1d", ticks: "month", moments: "date" },
};
const MOST_TICKS = 7;

export function historyCard(lot, signal) {
  const path = `lots/${lot.id}/history`;
  const download = el("span");
  let range = RANGES.Week;

  async function load() {
    const query = { step: range.step, start: range.days && midnight(range.days, lot.timezone) };
    fill(download, csvLink("the history", path, query));
    return { range, buckets: (await get(path, query)).buckets };
  }
  const chart = panel(load, (loaded) => draw(loaded, lot.timezone), { signal, seconds: 30 });
  const labels = Object.fromEntries(Object.keys(RANGES).map((name) => [name, name]));
  const picker = choices("Range", labels, "Week", (name) => {
    range = RANGES[name];
    return chart.refresh();
  });
  return card({ title: "Occupancy", actions: [picker, download] }, chart);
}

function draw({ range, buckets }, zone) {
  if (buckets.every((bucket) => bucket.occupancy_rate === null)) {
    return emptyState("trend", "No reports in this range", "History starts with the first frame.");
  }
  const ticks = thinned(buckets.map(({ start }) => when(start, zone, range.ticks)));
  const columns = buckets.map(({ start, occupancy_rate: rate, coverage }, at) => {
    const reading = `${percent(rate)} occupied, ${percent(coverage)} seen`;
    const text = `${when(start, zone, range.moments)}: ${rate === null ? "no reports" : reading}`;
    return { height: rate ?? 0, unseen: 1 - coverage, tick: ticks[at], text };
  });
  return [
    columnChart({
      name: "Occupancy over time",
      columns,
      scale: ["100%", "50%", "0%"],
      mark: { height: 0.85, label: "85%" },
    }),
    legend({ share: "Share occupied", unseen: "Not seen, which is not the same as empty" }),
  ];
}

/** Keeps a label where it first appears, and few enough of those to fit a phone. */
function thinned(labels) {
  const starts = [...labels.keys()].filter((at) => labels[at] !== labels[at - 1]);
  const every = Math.ceil(starts.length / MOST_TICKS);
  const kept = new Set(starts.filter((_, nth) => nth % every === 0));
  return labels.map((label, at) => kept.has(at) && label);
}
