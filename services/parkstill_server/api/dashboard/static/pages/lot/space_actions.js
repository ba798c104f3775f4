// What the admin can do with the spaces selected on the plan.

import { call } from "../../api.js";
import { el } from "../../dom.js";
import { listed, words } from "../../format.js";
import { button } from "../../parts/buttons.js";
import { ask, coordinateFields, field, select } from "../../parts/forms.js";
import { closeSpaces } from "./closures.js";

const KINDS = ["standard", "accessible", "charging", "loading"];

export function spaceActions(lot, spaces, done) {
  if (spaces.length === 0)
    return el(
      "p.muted",
      "Select spaces to set their kind, close them or share them between cameras.",
    );
  const ids = spaces.map((space) => space.id);
  const [first] = spaces;
  const action = (label, change) => button(label, async () => (await change()) && done());
  const patch = (values) => call("PATCH", `lots/${lot.id}/spaces`, { spaces: ids, ...values });
  const shared = `lots/${lot.id}/shared`;

  const options = KINDS.map((kind) => [kind, words(kind)]);
  const kindField = () => field("Kind", select("kind", options, first.kind));
  const placeFields = () => [coordinateFields(first), el("p.muted", "Empty means the lot's own.")];
  const isOne = spaces.length === 1;
  const oneFromEachCamera = new Set(spaces.map((space) => space.camera)).size === spaces.length;
  return [
    el("strong", listed(spaces.flatMap((space) => space.seen_as))),
    action("Set kind", () => ask("Kind of space", kindField(), "Save", patch)),
    action("Close", () => closeSpaces(lot, ids)),
    isOne && action("Set place", () => ask("Place of the space", placeFields(), "Save", patch)),
    !isOne &&
      oneFromEachCamera &&
      action("Count as one", () => call("POST", shared, { spaces: ids })),
    isOne &&
      first.seen_as.length > 1 &&
      button("Count apart", () =>
        call("DELETE", shared, undefined, { space: first.id }).then(done),
      ),
    button("Deselect", done, { kind: "quiet" }),
  ];
}
