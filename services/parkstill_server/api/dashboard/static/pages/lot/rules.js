// Where a lot is, when it is open and charged, and how its time limit is kept.

import { get } from "../../api.js";
import { PLACEMENTS, duration, number, percent } from "../../format.js";
import { linkButton } from "../../parts/buttons.js";
import { card, facts, figures } from "../../parts/cards.js";
import { panel } from "../../parts/panel.js";

export function rulesCard(lot, lastDay, polling) {
  const limit = lot.time_limit_minutes;
  const details = facts(
    ["District", lot.district ?? "None"],
    ["Place", [PLACEMENTS[lot.placement], lot.address].filter(Boolean).join(", ")],
    ["Open", lot.opening_hours ?? "Always"],
    ["Charging hours", lot.charging_hours ?? "Whenever it is open"],
    ["Time limit", limit ? duration(limit) : "None"],
  );
  function draw(stays) {
    const turnover = [
      "Turnover in charging hours",
      number(stays.charging_turnover),
      "cars per space a day, over 28 days",
    ];
    const overstays = [
      "Overstays",
      percent(stays.overstay_rate),
      `of ${number(stays.judged)} stays judged`,
    ];
    return stays.charging_turnover !== null && figures(turnover, ...(limit ? [overstays] : []));
  }
  const rates = panel(() => get("area/stays", { lot: lot.id, end: lastDay.end }), draw, polling);
  lastDay.onChange(rates.refresh);
  const study = linkButton("Study this lot", `#/study?lot=${lot.id}`, { symbol: "trend" });
  return card({ title: "Hours and limit", actions: study }, rates, details);
}
