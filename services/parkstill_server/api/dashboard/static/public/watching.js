// Keeps asking for the published lots. It sends no cookie, so it sees what anyone does.

import { address } from "../api.js";

const PATIENCE_MS = 15_000;
// A lost answer or two changes nothing. After this long, what was last heard is no longer shown.
const TRUSTED_MS = 75_000;

/** Gives the JSON of a public route, or null where nothing is published. */
export async function readPublic(path, query) {
  const answer = await fetch(address(path, query), {
    credentials: "omit",
    cache: "no-cache",
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (answer.status === 401) return null;
  if (!answer.ok) throw new Error(`the server answered ${answer.status}`);
  return answer.json();
}

/**
 * Calls `show(lots, { isCutOff, query })` every so many seconds, and returns a function that asks
 * at once. Once the server has been silent for too long, the lots come with every space unknown.
 */
export function watchLots(queryOf, show, seconds) {
  let [lots, heardAt, heardFor, turn, timer] = [[], -Infinity, null, 0, null];

  async function ask() {
    clearTimeout(timer);
    const [own, query] = [++turn, queryOf()];
    const isCutOff = () => Date.now() - heardAt > TRUSTED_MS || heardFor !== JSON.stringify(query);
    const answer = await readPublic("feeds/drivers", query).catch(() => undefined);
    if (own !== turn) return;
    if (answer !== undefined) {
      [lots, heardAt, heardFor] = [answer?.lots ?? [], Date.now(), JSON.stringify(query)];
    }
    timer = setTimeout(ask, seconds * 1000);
    show(isCutOff() ? lots.map(unheard) : lots, { isCutOff: isCutOff(), query });
  }

  // A phone stops a hidden page's timers, so its figures may be hours old when it comes back.
  document.addEventListener("visibilitychange", () => document.hidden || ask());
  ask();
  return ask;
}

function unheard(lot) {
  const unknown = (counts) => {
    const capacity = counts.capacity + counts.closed;
    return { ...counts, capacity, occupied: 0, empty: 0, unknown: capacity, closed: 0 };
  };
  return { ...unknown(lot), kinds: lot.kinds.map(unknown), is_open: true, forecast: null };
}
