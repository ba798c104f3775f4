import { get } from "../../api.js";
import { heatMap } from "../../charts/heat_map.js";
import { number, percent, when } from "../../format.js";
import { csvLink } from "../../parts/buttons.js";
import { card, figures } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";

export function weekCard(lot, lastDay) {
  const path = `lots/${lot.id}`;
  const download = csvLink("the typical week", `${path}/week`);
  function load() {
    const query = { end: lastDay.end };
    download.setQuery(query);
    return Promise.all([get(`${path}/week`, query), get(`${path}/peaks`, query)]);
  }
  function draw([week, peaks]) {
    if (week.hours.every((hour) => hour.occupancy_rate === null)) {
      return emptyState("trend", "No typical week yet", "Each hour fills in once it is seen.");
    }
    const [peak, above] = [percent(peaks.peak_rate), number(peaks.hours_above)];
    return [
      heatMap(week.hours),
      figures(
        ["Peak", peak, when(peaks.peak_at, lot.timezone)],
        [`Hours above ${percent(peaks.threshold)}`, above, `of ${number(peaks.hours_known)} seen`],
      ),
    ];
  }
  const chart = panel(load, draw);
  lastDay.onChange(chart.refresh);
  const detail = [
    "Percent occupied at each hour, over ",
    lastDay.describe(28),
    ". Hatched hours were not seen.",
  ];
  return card({ title: "The typical week", detail, actions: download }, chart);
}
