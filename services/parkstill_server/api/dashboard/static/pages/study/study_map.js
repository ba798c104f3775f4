// The study's map, in the same shades as its typical week. Not every name fits on it, and paper
// has no pointer, so each pin has its lot's number in the list under it and in the table.

import { STATES, described, readingOfRates, stateOf } from "../../charts/coverage.js";
import { el } from "../../dom.js";
import { number, percent } from "../../format.js";
import { lotMap } from "../../map/lot_map.js";
import { busiestFirst } from "./tables.js";

const [DARK, LIGHT] = ["#16202e", "#fff"];
const MOST_LISTED = 32;
const WITH_NO_RATE = {
  unseen: { label: STATES.unseen, colour: "#fff", ink: DARK },
  closed: { label: STATES.closed, colour: "#46525f", ink: LIGHT },
};

/** Null unless a lot has coordinates. */
export function studyMap(lots, threshold, signal) {
  const shades = [
    { from: threshold, label: `Above ${percent(threshold)}`, colour: "#0e3577", ink: LIGHT },
    { from: 0.6, label: `60% to ${percent(threshold)}`, colour: "#2a6fdb", ink: LIGHT },
    { from: 0.4, label: "40% to 60%", colour: "#94bbf4", ink: DARK },
    { from: -1, label: "Under 40%", colour: "#cfe0fa", ink: DARK },
  ];
  function pinOf({ lot: id, name, latitude, longitude, ...figures }, at) {
    const reading = readingOfRates(figures);
    const [state, rate] = [stateOf(reading), percent(reading.rate)];
    const { colour, ink } = WITH_NO_RATE[state] ?? shades.find(({ from }) => reading.rate > from);
    const figure = { ...STATES, seen: rate, partial: `(${rate})` }[state];
    const [text, detail] = [String(at + 1), described(reading)];
    return { id, name, latitude, longitude, colour, ink, text, detail, state, figure };
  }
  const pins = busiestFirst(lots)
    .map(pinOf)
    .filter((pin) => pin.latitude !== null);
  if (pins.length === 0) return null;
  const map = lotMap({ label: "Map of the lots' occupancy", signal });
  map.show(pins);
  const has = (state) => pins.some((pin) => pin.state === state);
  const others = Object.keys(WITH_NO_RATE).filter(has);
  const key = [...shades.toReversed(), ...others.map((state) => WITH_NO_RATE[state])].map(
    ({ label, colour }) => el("li", el("span.swatch.toned", { "--tone": colour }), label),
  );
  const listed = pins
    .slice(0, MOST_LISTED)
    .map(({ text, name, figure }) => el("li", el("b", text), el("span", name), figure));
  const left = lots.length - pins.length;
  return [
    map,
    el(
      "ul.legend",
      key,
      has("partial") && el("li", "In brackets: under half seen"),
      left > 0 && el("li", `Lots with no coordinates: ${number(left)}`),
    ),
    el("ul.map-list", listed),
  ];
}
