import { get } from "../../api.js";
import { heatMap } from "../../charts/heat_map.js";
import { el } from "../../dom.js";
import { number, percent, when } from "../../format.js";
import { csvLink } from "../../parts/buttons.js";
import { card, figures } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";

export function weekCard(lot, lastDay, polling) {
  const path = `lots/${lot.id}`;
  const download = csvLink("the typical week", `${path}/week`);
  function load() {
    const query = { end: lastDay.end };
    download.setQuery(query);
    return Promise.all([get(`${path}/week`, query), get(`${path}/peaks`, query)]);
  }
  function draw([week, peaks]) {
    if (week.hours.every((hour) => hour.occupancy_rate === null && !hour.closed_share)) {
      return emptyState("trend", "No typical week yet", "Each hour fills in once it is seen.");
    }
    const [peak, above] = [percent(peaks.peak_rate), number(peaks.hours_above)];
    return [
      heatMap(week.hours),
      figures(
        ["Peak quarter hour", peak, when(peaks.peak_at, lot.timezone)],
        [`Hours above ${percent(peaks.threshold)}`, above, `of ${number(peaks.hours_known)} seen`],
      ),
      el(
        "p.muted",
        "The peak is the fullest 15 minutes of these 28 days, with at least half the lot seen. ",
        "The busiest hour under Occupancy is a mean over longer, within that chart's own range.",
      ),
    ];
  }
  const chart = panel(load, draw, polling);
  lastDay.onChange(chart.refresh);
  const detail = ["Percent occupied at each hour, over ", lastDay.describe(28), "."];
  return card({ title: "The typical week", detail, actions: download }, chart);
}
