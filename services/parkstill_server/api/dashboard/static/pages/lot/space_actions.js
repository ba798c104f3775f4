// What an operator can do with the spaces selected on the plan.

import { call } from "../../api.js";
import { el } from "../../dom.js";
import { SPACE_KINDS, listed } from "../../format.js";
import { button } from "../../parts/buttons.js";
import { ask, coordinateFields, field, select } from "../../parts/forms.js";
import { closeSpaces } from "./closures.js";
import { isShared } from "./plan_drawing.js";
import { shareButton } from "./sharing.js";

/** `picked` gives the space of each selected name. */
export function spaceActions(lot, picked, done) {
  const spaces = [...new Set(picked.values())];
  if (spaces.length === 0)
    return el(
      "p.muted",
      "Select spaces to set their kind, close them or share them between cameras. Shift takes a row.",
    );
  const ids = spaces.map((space) => space.id);
  const [first] = spaces;
  const action = (label, change) => button(label, async () => (await change()) && done());
  const patch = (values) => call("PATCH", `lots/${lot.id}/spaces`, { spaces: ids, ...values });
  async function unshare() {
    try {
      for (const space of ids) await call("DELETE", `lots/${lot.id}/shared`, undefined, { space });
    } finally {
      await done();
    }
  }

  const kindField = () => field("Kind", select("kind", Object.entries(SPACE_KINDS), first.kind));
  const placeFields = () => [coordinateFields(first), el("p.muted", "Empty means the lot's own.")];
  const isOne = spaces.length === 1;
  return [
    el("strong", listed(spaces.flatMap((space) => space.seen_as))),
    action("Set kind", () => ask("Kind of space", kindField(), "Save", patch)),
    action("Close", () => closeSpaces(lot, ids)),
    isOne && action("Set place", () => ask("Place of the space", placeFields(), "Save", patch)),
    !isOne && shareButton(lot, [...picked.keys()], done),
    spaces.every(isShared) && button("Count apart", unshare),
    button("Deselect", done, { kind: "quiet" }),
  ];
}
