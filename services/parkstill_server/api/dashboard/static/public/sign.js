// A full-screen sign for one lot: sign?lot=ID. It is blank while nothing is known.

import { el, fill } from "../dom.js";
import { generalCounts, STATE_WORDS } from "../map/availability.js";
import { BLANK, nextSign } from "./sign_state.js";
import { watchLots } from "./watching.js";

const NOTHING_KNOWN = { capacity: 0, empty: 0, unknown: 0, closed: 0 };
const main = document.querySelector("main");
const id = new URLSearchParams(location.search).get("lot");
let sign = BLANK;

function show([lot]) {
  const counts = lot?.is_open ? generalCounts(lot) : { ...NOTHING_KNOWN, closed: lot ? 1 : 0 };
  const before = sign.state;
  sign = nextSign(sign, counts, Date.now());
  // The title is for whoever sets the sign up. A driver sees only the blank.
  document.title = lot?.name ?? `No published lot ${id}`;
  main.ariaBusy = false;
  if (sign.state === before) return;
  const word = el(`p.${sign.state}`, STATE_WORDS[sign.state].toUpperCase());
  fill(main, sign.state !== "unknown" && word);
}

/** Keeps the screen on, where the browser allows it. The lock ends whenever the page is hidden. */
const stayAwake = () => navigator.wakeLock?.request().catch(() => {});

if (id) {
  watchLots(() => ({ lots: id }), show, 10);
  stayAwake();
  document.addEventListener("visibilitychange", stayAwake);
} else {
  fill(main, el("small", "Name the lot in the address, as in sign?lot=station"));
  main.ariaBusy = false;
}
