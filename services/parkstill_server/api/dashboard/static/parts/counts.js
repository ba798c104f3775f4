// A lot's or the city's counts. Unknown spaces are never shown as free, nor as full.

import { el } from "../dom.js";
import { number, percent, plural } from "../format.js";

const known = (counts) => counts.occupied + counts.empty;

export const freeSpaces = (counts) => number(known(counts) ? counts.empty : null);
export const occupancyRate = (counts) => (known(counts) ? counts.occupied / known(counts) : null);

export function countFigures(counts) {
  const closed = counts.closed ? `, ${number(counts.closed)} more closed` : "";
  return [
    ["Free now", freeSpaces(counts), `of ${plural(counts.capacity, "space")}${closed}`],
    ["Occupancy", percent(occupancyRate(counts)), `${number(counts.occupied)} occupied`],
    ["Unknown", number(counts.unknown), "with no current status"],
  ];
}

export function meter(counts) {
  const parts = ["occupied", "empty", "unknown"].map((status) =>
    el(`span.${status}`, { "--share": counts[status] }),
  );
  const text = `${counts.occupied} occupied, ${counts.empty} free, ${counts.unknown} unknown`;
  return el("span.meter", { role: "img", title: text, "aria-label": text }, parts);
}
