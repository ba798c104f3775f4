// A lot's or the city's counts. Unknown spaces are never shown as free, nor as full.

import { readingOf, stateOf } from "../charts/coverage.js";
import { el } from "../dom.js";
import { number, percent, plural } from "../format.js";

const known = (counts) => counts.occupied + counts.empty;
const state = (counts) => stateOf(readingOf(counts));

export function freeSpaces(counts) {
  return state(counts) === "closed" ? "Closed" : number(known(counts) ? counts.empty : null);
}

/** The words after `freeSpaces`. What is not seen may be free too, so it is named apart. */
export function freeNote(counts) {
  const { capacity, unknown, closed } = counts;
  if (state(counts) === "closed") return `all ${plural(closed, "space")}`;
  const parts = [
    unknown === 0 && `of ${plural(capacity, "space")}`,
    unknown > 0 && unknown < capacity && `of ${number(known(counts))} seen`,
    unknown > 0 && `${number(unknown)} not seen`,
    closed > 0 && `${number(closed)} closed`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** Null unless at least half is seen. */
export function occupancyRate(counts) {
  return state(counts) === "seen" ? readingOf(counts).rate : null;
}

export function countFigures(counts) {
  const occupied = `${number(counts.occupied)} occupied`;
  const note = {
    seen: counts.unknown ? `${occupied} of ${number(known(counts))} seen` : occupied,
    partial: `only ${number(known(counts))} of ${number(counts.capacity)} seen`,
    unseen: "not seen",
    closed: "closed",
  }[state(counts)];
  return [
    ["Free now", freeSpaces(counts), freeNote(counts)],
    ["Occupancy", percent(occupancyRate(counts)), note],
    ["Unknown", number(counts.unknown), "with no current status"],
  ];
}

export function meter(counts) {
  const { occupied, empty, unknown, closed } = counts;
  const parts = Object.entries({ occupied, empty, unknown, closed }).map(([status, count]) =>
    el(`span.${status}`, { "--share": count }),
  );
  const text = `${occupied} occupied, ${empty} free, ${unknown} unknown, ${closed} closed`;
  return el("span.meter", { role: "img", title: text, "aria-label": text }, parts);
}
