// What a lot's counts mean to a driver. Only a space that is seen empty is free.
//
// An availability is { state, free, total }, with `free` null where no number can be given.

import { number } from "../format.js";

export const STATE_WORDS = {
  spaces: "Spaces",
  almost_full: "Almost full",
  full: "Full",
  closed: "Closed",
  unknown: "Not known",
};

/** The most free spaces at which a lot is almost full: a tenth of it, and 30 at most. */
export const fewSpaces = (capacity) => Math.min(Math.round(capacity / 10), 30);

/**
 * Gives a key of STATE_WORDS.
 *
 * It says full or almost full only if that holds whatever the unknown spaces are. So a lot with
 * none seen free is almost full while a few are unknown, and not known while many are.
 */
export function stateOf({ capacity, empty, unknown, closed }) {
  if (capacity === 0) return closed > 0 ? "closed" : "unknown";
  if (empty + unknown === 0) return "full";
  if (empty + unknown <= fewSpaces(capacity)) return "almost_full";
  return empty > 0 ? "spaces" : "unknown";
}

export const countsOfKind = (lot, kind) => lot.kinds.find((each) => each.kind === kind);

/** The spaces that any driver may take. A free loading bay does not keep a lot from being full. */
export const generalCounts = (lot) => countsOfKind(lot, "standard") ?? lot;

/** A lot's availability now, of one kind of space or else of those that any driver may take. */
export function availabilityNow(lot, kind) {
  const counts = kind ? countsOfKind(lot, kind) : generalCounts(lot);
  const state = lot.is_open ? stateOf(counts) : "closed";
  const hasNumber = ["spaces", "almost_full"].includes(state) && counts.empty > 0;
  return { state, free: hasNumber ? counts.empty : null, total: counts.capacity + counts.closed };
}

/** A lot's availability by its forecast. It is full if a space is less likely than not. */
export function availabilityLater(lot) {
  const { capacity, closed } = generalCounts(lot);
  const [{ forecast }, total] = [lot, capacity + closed];
  if (!forecast) return { state: lot.is_open ? "unknown" : "closed", free: null, total };
  if (forecast.chance_of_space < 0.5) return { state: "full", free: null, total };
  const isTight = forecast.free <= fewSpaces(total) || forecast.chance_of_space < 0.9;
  return { state: isTight ? "almost_full" : "spaces", free: Math.max(forecast.free, 1), total };
}

/** A lot as a pin of the map. */
export function pinOf(lot, { state, free } = availabilityNow(lot)) {
  const { id, name, latitude, longitude } = lot;
  const short = { unknown: "?", almost_full: "Few" }[state] ?? STATE_WORDS[state];
  const [text, detail] =
    free === null ? [short, STATE_WORDS[state]] : [number(free), `${number(free)} free`];
  return { id, name, latitude, longitude, tone: state, text, detail };
}
