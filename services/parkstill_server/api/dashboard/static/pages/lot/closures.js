import { call, isAdmin } from "../../api.js";
import { el } from "../../dom.js";
import { listed, plural, when, zoneName } from "../../format.js";
import { button, csvLink } from "../../parts/buttons.js";
import { card, table } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { ask, field, input } from "../../parts/forms.js";
import { pagedPanel } from "../../parts/paging.js";

export function closuresCard(lot, signal, onEdit) {
  const path = `lots/${lot.id}/closures`;
  const columns = {
    Closed: ({ spaces, reason }) => [
      el("strong", spaces ? listed(spaces) : "The whole lot"),
      el("p.muted", reason),
    ],
    From: ({ start }) => when(start, lot.timezone),
    Until: ({ end }) => (end ? when(end, lot.timezone) : "further notice"),
    ...(isAdmin() && { "": ending }),
  };
  function ending({ id, start, end }) {
    const send = (method, body) => () => call(method, `${path}/${id}`, body).then(onEdit);
    if (new Date(start) > new Date()) return button("Call off", send("DELETE"));
    return (!end || new Date(end) > new Date()) && button("Reopen", send("PATCH", {}));
  }
  const draw = (rows) =>
    rows.length > 0
      ? table(columns, rows)
      : emptyState("lot", "No closures", "A closed space is never counted or published as free.");
  // Polled, since calling off a closure that has begun meanwhile would take it out of history.
  const list = pagedPanel(path, draw, { signal, seconds: 15 });
  const closeLot = () => closeSpaces(lot, null).then(onEdit);
  const actions = [isAdmin() && button("Close the lot", closeLot), csvLink("closures", path)];
  return card({ title: "Closures", actions }, list);
}

/** Null closes the whole lot. */
export function closeSpaces(lot, spaces) {
  const time = (name) => input(name, { type: "datetime-local" });
  const fields = [
    field("From", time("start"), `In ${zoneName(lot.timezone)}. Empty means now.`),
    field("Until", time("end"), "Empty means until further notice."),
    field("Reason", input("reason", { maxlength: 200 })),
  ];
  function send(values) {
    const given = Object.entries(values).filter(([, value]) => value !== null);
    return call("POST", `lots/${lot.id}/closures`, { spaces, ...Object.fromEntries(given) });
  }
  const extent = spaces ? plural(spaces.length, "space") : "the whole lot";
  return ask(`Close ${extent}`, fields, "Add closure", send);
}
