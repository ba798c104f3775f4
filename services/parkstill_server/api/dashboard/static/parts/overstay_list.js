// The spaces that are occupied past their time limit now.

import { get } from "../api.js";
import { el } from "../dom.js";
import { ago, duration, number, words } from "../format.js";
import { csvLink } from "./buttons.js";
import { card, table } from "./cards.js";
import { emptyState, notice } from "./feedback.js";
import { panel } from "./panel.js";

const MOST_SHOWN = 200;
const OF_LOT = { Lot: (row) => el("a.name", { href: `#/lots/${row.lot}` }, row.lot_name) };
const COLUMNS = {
  Space: (row) => [row.space, row.kind !== "standard" && el("span.muted", ` ${words(row.kind)}`)],
  "Past the limit by": (row) => el("strong", duration(row.minutes_over)),
  Limit: (row) => duration(row.limit_minutes),
  "Occupied for": ({ since, seen_at: seen, arrival_seen: isWhole }) =>
    (isWhole ? "" : "at least ") + duration((Date.parse(seen) - Date.parse(since)) / 60_000),
  "Last seen": (row) => el("span.muted", ago(row.seen_at)),
};

/** `area` is { district } or { lot }, or empty for the city. */
export function overstaysCard(area, signal) {
  const download = csvLink("the overstays", "area/overstays", area);
  const columns = area.lot ? COLUMNS : { ...OF_LOT, ...COLUMNS };
  const load = () => get("area/overstays", area);
  const list = panel(load, (found) => draw(found, columns), { signal, seconds: 60 });
  return card({ title: "Past the time limit now", actions: download }, list);
}

function draw({ lots, overstays, note }, columns) {
  if (lots === 0) {
    const advice = "This needs a lot with a camera and a time limit, which is set under Edit.";
    return emptyState("clock", "No time limit is watched here", advice);
  }
  if (overstays.length === 0) {
    const advice = "Spaces that are not seen, and hours with no charging, are not judged.";
    return emptyState("clock", "No space is seen past its limit", advice);
  }
  const more = overstays.length - MOST_SHOWN;
  return [
    notice("info", "Check on the spot.", note),
    table(columns, overstays.slice(0, MOST_SHOWN)),
    more > 0 && el("p.muted", `The CSV has ${number(more)} more.`),
  ];
}
