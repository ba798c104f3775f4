import { call, isAdmin } from "../../api.js";
import { el } from "../../dom.js";
import { plural, when } from "../../format.js";
import { button, csvLink } from "../../parts/buttons.js";
import { card, table } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { ask, field, input } from "../../parts/forms.js";
import { pagedPanel } from "../../parts/paging.js";

export function closuresCard(lot) {
  const path = `lots/${lot.id}/closures`;
  const columns = {
    Closed: ({ spaces, reason }) => [
      el("strong", { title: spaces?.join(", ") }, extent(spaces)),
      el("p.muted", reason),
    ],
    From: ({ start }) => when(start, lot.timezone),
    Until: ({ end }) => (end ? when(end, lot.timezone) : "further notice"),
    ...(isAdmin() && { "": ending }),
  };
  function ending({ id, start, end }) {
    const send = (method, body) => () => call(method, `${path}/${id}`, body).then(list.refresh);
    if (new Date(start) > new Date()) return button("Call off", send("DELETE"));
    return (!end || new Date(end) > new Date()) && button("Reopen", send("PATCH", {}));
  }
  const draw = (rows) =>
    rows.length > 0
      ? table(columns, rows)
      : emptyState("lot", "No closures", "A closed space is never counted or published as free.");
  const list = pagedPanel(path, draw, {});
  const closeLot = () => closeSpaces(lot, null).then(list.refresh);
  const actions = [isAdmin() && button("Close the lot", closeLot), csvLink("closures", path)];
  return Object.assign(card({ title: "Closures", actions }, list), { refresh: list.refresh });
}

/** Null closes the whole lot. */
export function closeSpaces(lot, spaces) {
  const time = (name) => input(name, { type: "datetime-local" });
  const fields = [
    field("From", time("start"), `In ${lot.timezone}. Empty means now.`),
    field("Until", time("end"), "Empty means until further notice."),
    field("Reason", input("reason", { maxlength: 200 })),
  ];
  function send(values) {
    const given = Object.entries(values).filter(([, value]) => value !== null);
    return call("POST", `lots/${lot.id}/closures`, { spaces, ...Object.fromEntries(given) });
  }
  return ask(`Close ${extent(spaces).toLowerCase()}`, fields, "Add closure", send);
}

function extent(spaces) {
  return spaces ? plural(spaces.length, "space") : "The whole lot";
}
