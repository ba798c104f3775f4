// Chooses the lots to which a person or a key is limited.

import { el } from "../../dom.js";
import { listed } from "../../format.js";
import { allLots } from "../../parts/lot_choice.js";

export function lotsInWords(lots) {
  return lots === null ? el("span.muted", "All") : listed(lots) || "None";
}

/** `limit` is a list of ids, or null for all lots. The field's `limit()` gives the same. */
export async function lotsField(limit = null) {
  const tick = (attributes) => el("input", { type: "checkbox", ...attributes });
  const lots = await allLots();
  const ticks = lots.map(({ id }) => tick({ value: id, checked: limit?.includes(id) }));
  const list = el(
    "div.lot-ticks",
    { hidden: limit === null },
    lots.map((lot, at) => el("label.tick", ticks[at], lot.name, el("span.muted", lot.id))),
  );
  const all = tick({ checked: limit === null, onchange: () => (list.hidden = all.checked) });
  const everyLot = el("label.tick", all, "All lots, and those added later");

  function chosen() {
    const ids = ticks.filter((each) => each.checked).map((each) => each.value);
    if (!all.checked && ids.length === 0) throw new Error("choose at least one lot");
    return all.checked ? null : ids;
  }
  const node = el("fieldset.lots-field", el("legend", "Lots"), everyLot, list);
  return Object.assign(node, { limit: chosen });
}
