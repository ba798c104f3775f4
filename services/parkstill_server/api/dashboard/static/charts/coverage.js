// How much was seen, which every chart and count shows beside its rate.
//
// A reading is { rate, coverage, closed }: the share occupied of what was seen, the share seen of
// what was open, and the share that was closed. The rate is null where nothing was seen.

import { percent } from "../format.js";
import { legend } from "../parts/space_shapes.js";

/** With less in view, a full corner would pass for a full lot. The API's peaks use the same. */
export const LEAST_COVERAGE = 0.5;
export const STATES = { partial: "Under half seen", unseen: "Not seen", closed: "Closed" };

/** "seen", or one of `STATES`. */
export function stateOf({ rate, coverage, closed }) {
  if (closed === 1) return "closed";
  if (rate === null) return "unseen";
  return coverage < LEAST_COVERAGE ? "partial" : "seen";
}

/** From the API's counts, or from a bucket of its history. */
export function readingOf({ occupied, empty, capacity, closed = 0 }) {
  const known = occupied + empty;
  return {
    rate: known ? occupied / known : null,
    coverage: known && known / capacity,
    closed: closed && closed / (capacity + closed),
  };
}

/** From a row of the API's rates: an hour of the week, a day, a lot or a district. */
export function readingOfRates({ occupancy_rate: rate, coverage, closed_share: closed = 0 }) {
  return { rate, coverage, closed };
}

export function described(reading) {
  const { rate, coverage, closed } = reading;
  if (closed === 1) return "closed";
  const seen = `${percent(coverage)} seen`;
  const text = {
    seen: `${percent(rate)} occupied, ${seen}`,
    partial: `only ${seen}, and ${percent(rate)} of that occupied`,
    unseen: "not seen",
  }[stateOf(reading)];
  return closed ? `${text}, ${percent(closed)} closed` : text;
}

/** Where each part of a `.stacked` bar ends, as a share of all spaces. The rest is closed. */
export function stacked({ rate, coverage, closed }) {
  const [open, seen] = [1 - closed, (1 - closed) * coverage];
  return { "--taken": seen * (rate ?? 0), "--seen": seen, "--open": open };
}

/** `more` is { class name: label }. */
export function stackedLegend(more = {}) {
  return legend({
    share: "Occupied",
    spare: "Free",
    unseen: "Not seen",
    closed: "Closed",
    ...more,
  });
}
