// The study's map, in the same shades as its typical week.

import { STATES, described, readingOfRates, stateOf } from "../../charts/coverage.js";
import { el } from "../../dom.js";
import { number, percent } from "../../format.js";
import { lotMap } from "../../map/lot_map.js";

const [DARK, LIGHT] = ["#16202e", "#fff"];
const WITH_NO_RATE = {
  unseen: { label: STATES.unseen, colour: "#d5dae2", ink: DARK, text: "?" },
  closed: { label: STATES.closed, colour: "#46525f", ink: LIGHT, text: "×" },
};
const stateOfLot = (lot) => stateOf(readingOfRates(lot));

/** Null unless a lot has coordinates. */
export function studyMap(lots, threshold, signal) {
  const located = lots.filter((lot) => lot.latitude !== null);
  if (located.length === 0) return null;
  const shades = [
    { from: threshold, label: `Above ${percent(threshold)}`, colour: "#0e3577", ink: LIGHT },
    { from: 0.6, label: `60% to ${percent(threshold)}`, colour: "#2a6fdb", ink: LIGHT },
    { from: 0.4, label: "40% to 60%", colour: "#94bbf4", ink: DARK },
    { from: -1, label: "Under 40%", colour: "#cfe0fa", ink: DARK },
  ];
  function pinOf(lot) {
    const { lot: id, name, latitude, longitude, occupancy_rate: rate } = lot;
    const state = stateOfLot(lot);
    const look = WITH_NO_RATE[state] ?? shades.find(({ from }) => rate > from);
    const text = look.text ?? (state === "partial" ? `(${percent(rate)})` : percent(rate));
    const detail = described(readingOfRates(lot));
    return { id, name, latitude, longitude, colour: look.colour, ink: look.ink, text, detail };
  }
  const map = lotMap({ label: "Map of the lots' occupancy", signal });
  map.show(located.sort((one, other) => other.spaces - one.spaces).map(pinOf));
  const states = new Set(located.map(stateOfLot));
  const others = Object.entries(WITH_NO_RATE).filter(([state]) => states.has(state));
  const key = [...shades.toReversed(), ...others.map(([, look]) => look)].map(({ label, colour }) =>
    el("li", el("span.swatch.toned", { "--tone": colour }), label),
  );
  const left = lots.length - located.length;
  return [
    map,
    el(
      "ul.legend",
      key,
      states.has("partial") && el("li", "In brackets: under half seen"),
      left > 0 && el("li", `Lots with no coordinates: ${number(left)}`),
    ),
  ];
}
