// What opens under a lot on the public page: its day ahead, its hours and the way there.

import { forecastChart } from "../charts/forecast.js";
import { el, fill } from "../dom.js";
import { ago, duration, number } from "../format.js";
import { generalCounts } from "../map/availability.js";
import { facts } from "../parts/cards.js";
import { icon } from "../parts/icons.js";
import { KIND_NAMES } from "./lot_row.js";
import { readPublic } from "./watching.js";

const KEPT_MS = 5 * 60_000;
const DAYS = { Mo: "Mon", Tu: "Tue", We: "Wed", Th: "Thu", Fr: "Fri", Sa: "Sat", Su: "Sun" };
// The list is redrawn as counts change, and its forecast must not blink each time.
let last = null;

/** With a `kind`, the day ahead is that of those spaces. */
export function lotDetails(lot, kind) {
  const known = [
    ["Spaces", number(lot.capacity + lot.closed)],
    ["Open", lot.opening_hours && hoursInWords(lot.opening_hours)],
    ["Charges apply", lot.charging_hours && hoursInWords(lot.charging_hours)],
    ["Longest stay", lot.time_limit_minutes && duration(lot.time_limit_minutes)],
    ["Last counted", ago(lot.updated_at)],
  ].filter(([, value]) => value);
  const way = { href: directions(lot), target: "_blank", rel: "noreferrer" };
  return el(
    "div.lot-details",
    dayAhead(lot, kind ?? generalCounts(lot).kind),
    facts(...known),
    lot.latitude !== null && el("a.directions", way, icon("locate"), "Directions"),
  );
}

function dayAhead({ id, timezone }, kind) {
  if (last?.id === id && last.kind === kind && Date.now() - last.at < KEPT_MS) return last.node;
  const node = el("div", { "aria-busy": true }, el("p.muted", "Working out the day ahead…"));
  const spaces = kind in KIND_NAMES ? `${kind} spaces` : "spaces";
  last = { id, kind, at: Date.now(), node };
  readPublic(`lots/${id}/forecast`, { kind })
    .then((forecast) =>
      forecast.steps.length > 0
        ? [el("h2", `Free ${spaces} in the next 24 hours`), forecastChart(forecast, timezone)]
        : el("p.muted", "There is too little history for a forecast yet."),
    )
    .catch(() => {
      last = null;
      return el("p.muted", "The forecast cannot be shown just now.");
    })
    .then((content) => (fill(node, content).ariaBusy = false));
  return node;
}

function hoursInWords(hours) {
  const whole = { "24/7": "All hours", off: "Never" }[hours];
  const plain = hours.replaceAll(/[A-Z][a-z]/g, (day) => DAYS[day]).replaceAll("-", "–");
  return whole ?? plain.split("; ").map((rule) => el("div", rule.replaceAll(",", ", ")));
}

/** A link that opens the phone's own maps. */
function directions({ latitude, longitude }) {
  const place = `${latitude},${longitude}`;
  if (/Android/.test(navigator.userAgent)) return `geo:${place}?q=${place}`;
  if (/iPhone|iPad/.test(navigator.userAgent)) return `https://maps.apple.com/?daddr=${place}`;
  return `https://www.openstreetmap.org/directions?route=;${place}`;
}
