// One lot in a list, as the public page and the widget show it.

import { el } from "../dom.js";
import { number, percent } from "../format.js";
import { availabilityNow, countsOfKind, STATE_WORDS } from "../map/availability.js";
import { icon } from "../parts/icons.js";

export const KIND_NAMES = { accessible: "Accessible", charging: "Charging" };
const LATER_WORDS = { full: "Likely full", unknown: "No forecast" };

/** The row's content. With `isLater` it is a forecast, and `note` goes under the name. */
export function lotRow(lot, availability, { note, isLater = false } = {}) {
  const kinds = Object.keys(KIND_NAMES).filter((kind) => countsOfKind(lot, kind));
  return [
    el(
      "span.lot-words",
      el("strong", lot.name),
      note && el("span.muted", note),
      isLater && lot.forecast && outlook(lot.forecast),
      kinds.length > 0 &&
        el(
          "span.kinds",
          kinds.map((kind) => kindChip(lot, kind, isLater)),
        ),
    ),
    freeBadge(availability, isLater),
  ];
}

function freeBadge({ state, free }, isLater) {
  const word = (isLater && LATER_WORDS[state]) || STATE_WORDS[state];
  const caption = state === "almost_full" ? "almost full" : isLater ? "likely free" : "free";
  const content = free === null ? el("b.word", word) : [el("b", number(free)), " ", caption];
  return el(`span.free-badge.tone-${state}`, content);
}

function outlook({ low, high, chance_of_space: chance }) {
  const range = low === high ? number(low) : `${number(low)} to ${number(high)}`;
  return [el("span", `${percent(chance)} chance of a space`), el("span", `Expect ${range} free`)];
}

/** The list has no forecast by kind, so for a later time it says only how many there are. */
function kindChip(lot, kind, isLater) {
  const { state, free, total } = availabilityNow(lot, kind);
  const isTold = !isLater && (free !== null || state === "full");
  const name = KIND_NAMES[kind].toLowerCase();
  const text = isTold ? `${free ?? 0} of ${total} ${name} free` : `${total} ${name}`;
  return el("span.kind", icon(kind), text);
}
