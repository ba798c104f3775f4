// What a lot's counts mean to a driver. Only a space that is seen empty is free.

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
 * A state is given only if it holds whatever the unknown spaces are. So a lot with none seen free
 * is almost full while a few are unknown, and not known while many are.
 */
export function stateOf({ capacity, empty, unknown, closed }) {
  if (capacity === 0) return closed > 0 ? "closed" : "unknown";
  if (empty + unknown === 0) return "full";
  if (empty + unknown <= fewSpaces(capacity)) return "almost_full";
  return empty > 0 ? "spaces" : "unknown";
}

/** A lot as a pin of the map. */
export function pinOf(lot, state = stateOf(lot)) {
  const { id, name, latitude, longitude, empty } = lot;
  const word = { full: "Full", closed: "Closed", unknown: "?" }[state];
  const detail = word ? STATE_WORDS[state] : `${number(empty)} free`;
  return { id, name, latitude, longitude, tone: state, text: word ?? number(empty), detail };
}
