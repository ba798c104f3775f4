import { el } from "../dom.js";
import { percent } from "../format.js";

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
// The lowest rate of each shade after the first. The last is where a lot feels full.
const SHADES = [0.2, 0.4, 0.6, 0.85];

/** The API's 168 hours, as a table with each rate written in its cell. */
export function heatMap(hours) {
  const ofDay = (weekday) => hours.filter((hour) => hour.weekday === weekday);
  const headings = ofDay(1).map(({ hour }) => el("th", { scope: "col" }, twoDigits(hour)));
  const rows = WEEKDAYS.map((name, at) =>
    el("tr", el("th", { scope: "row" }, name), ofDay(at + 1).map(cell)),
  );
  return el("table.heat-map", el("thead", el("tr", el("td"), headings)), el("tbody", rows));
}

function cell({ weekday, hour, occupancy_rate: rate, coverage }) {
  const moment = `${WEEKDAYS[weekday - 1]} ${twoDigits(hour)}:00`;
  if (rate === null) return el("td.unknown", { title: `${moment}: no reports` });
  const title = `${moment}: ${percent(rate)} occupied, ${percent(coverage)} of the time seen`;
  const shade = SHADES.filter((lowest) => rate >= lowest).length;
  return el(`td.shade-${shade}`, { title }, Math.round(rate * 100));
}

function twoDigits(hour) {
  return String(hour).padStart(2, "0");
}
