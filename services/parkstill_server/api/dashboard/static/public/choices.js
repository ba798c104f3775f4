// What a driver can ask for on the public page: a time, a kind of space, a name, what is near.

import { el, fill, setAttributes } from "../dom.js";
import { when } from "../format.js";
import { countsOfKind } from "../map/availability.js";
import { icon } from "../parts/icons.js";
import { KIND_NAMES } from "./lot_row.js";

const HALF_HOUR_MS = 30 * 60_000;
const MOST_WITHOUT_SEARCH = 8;

/**
 * Builds the bar, which keeps `wish` ({ at, kind, text, near }) and calls `onChange(name)`.
 * `offer(lots)` fits the choices to the lots.
 */
export function choiceBar(wish, onChange) {
  function set(name, value) {
    wish[name] = value;
    for (const [kind, chip] of kinds) setAttributes(chip, { "aria-pressed": kind === wish.kind });
    setAttributes(near, { "aria-pressed": wish.near !== null });
    onChange(name);
  }
  const chip = (symbol, label, onclick) =>
    el("button.chip", { type: "button", "aria-pressed": false, onclick }, icon(symbol), label);
  const kinds = Object.entries(KIND_NAMES).map(([kind, name]) => [
    kind,
    chip(kind, name, () => set("kind", wish.kind === kind ? null : kind)),
  ]);
  const time = el("select", { "aria-label": "Arriving", onchange: () => set("at", time.value) });
  const search = el("input", {
    type: "search",
    placeholder: "Search by name or street",
    "aria-label": "Search by name or street",
    oninput: () => set("text", search.value.trim()),
  });
  const problem = el("p.problem", { role: "alert" });
  // The place stays in the browser: distances are worked out here.
  const near = chip("locate", "Near me", () => {
    fill(problem);
    if (wish.near) return set("near", null);
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => set("near", coords),
      () => fill(problem, "Your position is not available. Allow it in the browser's settings."),
      { timeout: 15_000 },
    );
  });

  function offer(lots) {
    for (const [kind, each] of kinds) {
      each.hidden = kind !== wish.kind && !lots.some((lot) => countsOfKind(lot, kind));
    }
    search.hidden = !wish.text && lots.length <= MOST_WITHOUT_SEARCH;
    near.hidden = !lots.some((lot) => lot.latitude !== null);
    const times = comingHalfHours();
    if (time.options[1]?.value === times[0] || lots.length === 0) return;
    const option = (at) => el("option", { value: at }, timeInWords(at, lots[0].timezone));
    fill(time, el("option", { value: "" }, "Arriving now"), times.map(option));
    if (wish.at && !times.includes(wish.at)) set("at", "");
    time.value = wish.at;
  }

  const chips = el(
    "div.chips",
    kinds.map(([, each]) => each),
    near,
  );
  const node = el("div.choice-bar", el("label.chip", icon("clock"), time), chips, search, problem);
  return Object.assign(node, { offer });
}

/** Like "Today 14:30", in the lots' own time. */
export function timeInWords(at, zone) {
  const isToday = when(at, zone, "date") === when(Date.now(), zone, "date");
  return `${isToday ? "Today" : "Tomorrow"} ${when(at, zone, "time")}`;
}

/** Everyone asks about the same few times, so a cache can answer them. */
function comingHalfHours() {
  const next = Math.floor(Date.now() / HALF_HOUR_MS) + 1;
  return Array.from({ length: 47 }, (_, n) => new Date((next + n) * HALF_HOUR_MS).toISOString());
}
