import { get } from "../../api.js";
import { heatMap } from "../../charts/heat_map.js";
import { number, percent, when } from "../../format.js";
import { csvLink } from "../../parts/buttons.js";
import { card, figures } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";

export function weekCard(lot) {
  const path = `lots/${lot.id}`;
  const load = () => Promise.all([get(`${path}/week`), get(`${path}/peaks`)]);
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
  const detail =
    "Percent occupied at each hour, over the last 28 days. Hatched hours were not seen.";
  const actions = csvLink("the typical week", `${path}/week`);
  return card({ title: "The typical week", detail, actions }, panel(load, draw));
}
