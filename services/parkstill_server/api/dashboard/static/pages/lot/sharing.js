// Counting spaces of different cameras as one. Many at once are shown first, as the pairs they make.

import { call } from "../../api.js";
import { el, fill } from "../../dom.js";
import { plural } from "../../format.js";
import { button } from "../../parts/buttons.js";
import { ask, field, select } from "../../parts/forms.js";

const cameraOf = (name) => name.split(":")[0];
const share = (lot, groups) => call("POST", `lots/${lot.id}/shared`, { groups });

/** For `camera:space` names, of which each of several cameras has as many. Otherwise null. */
export function shareButton(lot, names, done) {
  const rows = [...Map.groupBy(names, cameraOf).values()];
  if (rows.length < 2) return null;
  if (rows.some((row) => row.length !== rows[0].length)) {
    const counts = rows.map((row) => `${row.length} in ${cameraOf(row[0])}`).join(", ");
    return el("span.muted", `To share, select as many in each camera: now ${counts}.`);
  }
  const groups = () => rows[0].map((_, at) => rows.map((row) => row[at]));
  if (rows[0].length === 1) return button("Count as one", () => share(lot, groups()).then(done));

  async function preview() {
    const list = el("div", listOf(groups()));
    const turns = rows.slice(1).map((row) =>
      button(`Reverse ${cameraOf(row[0])}`, () => {
        row.reverse();
        fill(list, listOf(groups()));
      }),
    );
    const content = [el("p", "Each line will count as one space."), list, el("div.actions", turns)];
    if (await ask("Share these spaces?", content, "Share", () => share(lot, groups())))
      await done();
  }
  return button(`Count as ${plural(rows[0].length, "space")}`, preview);
}

/** Null unless two cameras count an id apart. `byView` gives the space of each `camera:space`. */
export function shareByIdButton(lot, byView, done) {
  const byId = Map.groupBy(byView.keys(), (name) => name.slice(name.indexOf(":")));
  const isApart = (names) => new Set(names.map((name) => byView.get(name))).size > 1;
  const alike = [...byId.values()].filter(isApart);
  if (alike.length === 0) return null;

  async function preview() {
    const options = [...new Set(alike.flat().map(cameraOf))].map((camera) => [camera, camera]);
    const pickers = ["first", "second"].map((name, at) => select(name, options, options[at][0]));
    const groups = () =>
      alike
        .map((names) => pickers.flatMap(({ value }) => names.filter((n) => cameraOf(n) === value)))
        .filter(isApart);
    const list = el("div", listOf(groups()));
    const onchange = () => fill(list, listOf(groups()));
    const content = [
      el("p", "Only if the same id is the same place: spaces that were found are numbered anew."),
      el("div.field-row", { onchange }, field("Camera", pickers[0]), field("With", pickers[1])),
      list,
    ];
    function send() {
      if (groups().length === 0) throw new Error("choose two cameras that have an id in common");
      return share(lot, groups());
    }
    if (await ask("Share spaces with the same id?", content, "Share", send)) await done();
  }
  return button("Share by id", preview);
}

function listOf(groups) {
  const lines = groups.map((names) => el("li", names.join(" = ")));
  return el("ul.pairs", { tabindex: 0, "aria-label": "Spaces to share" }, lines);
}
