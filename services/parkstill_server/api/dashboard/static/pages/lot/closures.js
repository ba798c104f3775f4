import { call, isOperator } from "../../api.js";
import { el, fill } from "../../dom.js";
import { duration, listed, plural, when, zoneName } from "../../format.js";
import { button, csvLink } from "../../parts/buttons.js";
import { card, table } from "../../parts/cards.js";
import { emptyState, notice } from "../../parts/feedback.js";
import { ask, field, input } from "../../parts/forms.js";
import { pagedPanel } from "../../parts/paging.js";

// A closure that reaches further back than this is more often a slip than a correction.
const USUAL_PAST_MINUTES = 24 * 60;

export function closuresCard(lot, signal, onEdit) {
  const path = `lots/${lot.id}/closures`;
  const columns = {
    Closed: (closure) => [
      el("strong", closure.spaces ? listed(closure.spaces) : "The whole lot"),
      el("p.muted", closure.reason),
      isOperator() && el("div.actions", rowActions(closure)),
    ],
    From: ({ start }) => when(start, lot.timezone),
    Until: ({ end }) => (end ? when(end, lot.timezone) : "further notice"),
  };
  function rowActions(closure) {
    const { id, start, end } = closure;
    const send = (method, body) => call(method, `${path}/${id}`, body);
    const action = (label, change) => button(label, async () => (await change()) && onEdit());
    const isOn = new Date(start) <= new Date() && (!end || new Date(end) > new Date());
    const effect = "The history will read as if it had never been.";
    return [
      isOn && action("Reopen", () => send("PATCH", {})),
      action("Correct", () => correct(lot, closure, (body) => send("PUT", body))),
      action("Delete", () =>
        ask("Delete this closure?", effect, "Delete", () => send("DELETE"), "danger"),
      ),
    ];
  }
  const advice = "A closed space is never counted or published as free.";
  const draw = (rows) => table(columns, rows, emptyState("lot", "No closures", advice));
  // Polled, since what can be done with a closure changes when it begins and when it ends.
  const list = pagedPanel(path, draw, { signal, seconds: 15 });
  const closeLot = () => closeSpaces(lot, null).then(onEdit);
  const actions = [isOperator() && button("Close the lot", closeLot), csvLink("closures", path)];
  return card({ title: "Closures", actions }, list);
}

/** Null closes the whole lot. */
export function closeSpaces(lot, spaces) {
  const send = (values) => call("POST", `lots/${lot.id}/closures`, { spaces, ...values });
  const extent = spaces ? plural(spaces.length, "space") : "the whole lot";
  return ask(`Close ${extent}`, closureFields(lot), "Add closure", send);
}

function correct(lot, closure, send) {
  const local = (name) => closure[name] && localTime(closure[name], lot.timezone);
  const shown = { start: local("start"), end: local("end"), reason: closure.reason };
  // A field has no seconds and no offset, so a time that was left alone is sent as it came.
  const time = (values, name) => (values[name] === shown[name] ? closure : values)[name];
  const save = (values) =>
    send({ ...values, start: time(values, "start"), end: time(values, "end") });
  return ask("Correct the closure", closureFields(lot, shown), "Save", save);
}

function closureFields(lot, shown = {}) {
  const warning = el("div", { role: "status" });
  const time = (name) =>
    input(name, { type: "datetime-local", value: shown[name], max: "2999-12-31T23:59", oninput });
  const [start, end] = [time("start"), time("end")];
  start.required = Boolean(shown.start);

  function oninput() {
    const now = localTime(new Date(), lot.timezone);
    const last = end.value && end.value < now ? end.value : now;
    const minutes = (Date.parse(`${last}Z`) - Date.parse(`${start.value}Z`)) / 60_000;
    const text = `It takes ${duration(minutes)} of the past out of every figure.`;
    fill(warning, minutes > USUAL_PAST_MINUTES && notice("warning", "Check the dates.", text));
  }
  oninput();
  const zone = `In ${zoneName(lot.timezone)}.`;
  return [
    field("From", start, start.required ? zone : `${zone} Empty means now.`),
    field("Until", end, "Empty means until further notice."),
    field("Reason", input("reason", { maxlength: 200, value: shown.reason })),
    warning,
  ];
}

/** As a `datetime-local` field holds it. Swedish writes dates in that order. */
function localTime(time, timeZone) {
  return new Date(time).toLocaleString("sv", { timeZone }).replace(" ", "T").slice(0, 16);
}
