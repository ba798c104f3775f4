import { el } from "../dom.js";
import { legend } from "../parts/space_shapes.js";
import { STATES, described, readingOfRates, stacked, stateOf } from "./coverage.js";

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
// The lowest rate of each shade after the first. The last is where a lot feels full.
const SHADES = [0.2, 0.4, 0.6, 0.85];
// Above this share of spaces and time seen, a bar under the rate would be too full to read.
const WHOLLY_SEEN = 0.9;
const KEY = {
  bracketed: `${STATES.partial}: the rate of that part is in brackets`,
  unseen: STATES.unseen,
  closed: STATES.closed,
  underlined: "A bar shows the share not seen, then the share closed",
};

/** The API's 168 hours, as a table with each rate written in its cell, and its legend. */
export function heatMap(hours) {
  const ofDay = (weekday) => hours.filter((hour) => hour.weekday === weekday);
  const headings = ofDay(1).map(({ hour }) => el("th", { scope: "col" }, twoDigits(hour)));
  const rows = WEEKDAYS.map((name, at) =>
    el("tr", el("th", { scope: "row" }, name), ofDay(at + 1).map(cell)),
  );
  const head = el("thead", el("tr", el("td"), headings));
  const table = el("table.heat-map", head, el("tbody", rows));
  const isUsed = ([look]) => table.querySelector(look === "bracketed" ? ".partial" : `.${look}`);
  return el("div.stack", table, legend(Object.fromEntries(Object.entries(KEY).filter(isUsed))));
}

function cell({ weekday, hour, ...rates }) {
  const reading = readingOfRates(rates);
  const { rate, closed } = reading;
  const [state, parts] = [stateOf(reading), stacked(reading)];
  const title = `${WEEKDAYS[weekday - 1]} ${twoDigits(hour)}:00: ${described(reading)}`;
  const figure = Math.round(rate * 100);
  const text = { seen: figure, partial: `(${figure})`, closed: "×" }[state];
  const look = state === "seen" ? `shade-${SHADES.filter((low) => rate >= low).length}` : state;
  const hasBar = state === "seen" ? parts["--seen"] < WHOLLY_SEEN : closed > 0 && closed < 1;
  return el(`td.${look}.${hasBar ? "underlined" : ""}`, { title, ...parts }, text);
}

function twoDigits(hour) {
  return String(hour).padStart(2, "0");
}
