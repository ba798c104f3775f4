// The study's map, in the same shades as its typical week.

import { LEAST_COVERAGE, described } from "../../charts/coverage.js";
import { el } from "../../dom.js";
import { number, percent } from "../../format.js";
import { lotMap } from "../../map/lot_map.js";

const [DARK, LIGHT] = ["#16202e", "#fff"];
const UNSEEN = { label: "Not seen", colour: "#d5dae2", ink: DARK };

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
  function pinOf({ lot: id, name, latitude, longitude, occupancy_rate: rate, coverage }) {
    const { colour, ink } = rate === null ? UNSEEN : shades.find(({ from }) => rate > from);
    const text = rate !== null && coverage < LEAST_COVERAGE ? `(${percent(rate)})` : percent(rate);
    const detail = described({ rate, coverage, closed: 0 });
    return { id, name, latitude, longitude, colour, ink, text, detail };
  }
  const map = lotMap({ label: "Map of the lots' occupancy", signal });
  map.show(located.sort((one, other) => other.spaces - one.spaces).map(pinOf));
  const key = [...shades.toReversed(), UNSEEN].map(({ label, colour }) =>
    el("li", el("span.swatch.toned", { "--tone": colour }), label),
  );
  const isPartial = ({ coverage }) => coverage > 0 && coverage < LEAST_COVERAGE;
  const left = lots.length - located.length;
  return [
    map,
    el(
      "ul.legend",
      key,
      located.some(isPartial) && el("li", "In brackets: under half seen"),
      left > 0 && el("li", `Lots with no coordinates: ${number(left)}`),
    ),
  ];
}
