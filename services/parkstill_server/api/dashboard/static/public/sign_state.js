// What a sign shows, so that it does not flicker while the count hovers at a threshold.
//
// Bad news is shown at once. Good news must clear the threshold by a margin, or last.

import { fewSpaces, stateOf } from "../map/availability.js";

const FROM_WORST = ["full", "almost_full", "spaces"];
const LEAST_SHOWN_MS = 30_000;
const LASTING_MS = 10 * 60_000;

export const BLANK = { state: "unknown", since: -Infinity, betterSince: null };

/** Gives the sign that follows `shown`, for the counts at the time `now`. */
export function nextSign(shown, counts, now) {
  const [state, held] = [stateOf(counts), FROM_WORST.indexOf(shown.state)];
  const changeTo = (next) => ({ state: next, since: now, betterSince: null });
  if (state === shown.state) return { ...shown, betterSince: null };
  if (!FROM_WORST.includes(state) || FROM_WORST.indexOf(state) < held) return changeTo(state);

  const betterSince = shown.betterSince ?? now;
  if (now - shown.since < LEAST_SHOWN_MS) return { ...shown, betterSince };
  if (held < 0 || now - betterSince >= LASTING_MS) return changeTo(state);
  const margin = Math.max(Math.round(fewSpaces(counts.capacity) / 3), 1);
  const cautious = stateOf({ ...counts, empty: Math.max(counts.empty - margin, 0) });
  return FROM_WORST.indexOf(cautious) > held ? changeTo(cautious) : { ...shown, betterSince };
}
