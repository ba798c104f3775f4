import { call } from "../api.js";
import { el } from "../dom.js";
import { when } from "../format.js";
import { button, csvLink } from "../parts/buttons.js";
import { badge, heading, table } from "../parts/cards.js";
import { emptyState } from "../parts/feedback.js";
import { ID_INPUT, ask, field, input, select, tellSecret } from "../parts/forms.js";
import { pagedPanel } from "../parts/paging.js";
import { lotsField, lotsInWords } from "./access/lots_field.js";

const LIVES = [
  [30, "30 days"],
  [90, "90 days"],
  [365, "A year"],
  ["never", "Until it is revoked"],
];

export default function keysPage() {
  const columns = {
    Reader: (reader) => el("strong", reader.id),
    Lots: (reader) => lotsInWords(reader.lots),
    Issued: (reader) => when(reader.created_at, undefined, "date"),
    Expires: expiry,
    "": (reader) =>
      button("Revoke", () => revoke(reader).then(list.refresh), {
        "aria-label": `Revoke ${reader.id}`,
      }),
  };
  const none = emptyState("key", "No keys yet", "Issue one to each program that reads the data.");
  const list = pagedPanel("readers", (rows) => table(columns, rows, none));
  const add = () => issue().then(list.refresh);
  const top = heading({
    title: "Readers' keys",
    detail: "A key reads lots and their history, here or in the API. It never sees an image.",
    actions: [
      csvLink("readers", "readers"),
      button("Issue a key", add, { kind: "primary", symbol: "add" }),
    ],
  });
  return { title: "Keys", content: [top, el("section.card", list)] };
}

function expiry({ expires_at }) {
  if (expires_at === null) return el("span.muted", "Never");
  const date = when(expires_at, undefined, "date");
  return new Date(expires_at) > Date.now() ? date : badge("warning", `Expired ${date}`);
}

async function issue() {
  const name = field("Reader", input("id", ID_INPUT), `Such as planning-office. ${ID_INPUT.title}`);
  const lots = await lotsField();
  const fields = [name, field("Lasts", select("days", LIVES, 365)), lots];
  const send = ({ id, days }) =>
    call("POST", "readers", { id, lots: lots.limit(), expires_in_days: Number(days) || null });
  const key = await ask("Issue a key", fields, "Issue", send);
  if (key) await tellSecret(`The key of ${key.id}`, key.token);
}

function revoke({ id }) {
  const effect = "It stops working at once, and every browser that uses it is signed out.";
  const send = () => call("DELETE", `readers/${id}`);
  return ask(`Revoke the key of ${id}?`, effect, "Revoke key", send, "danger");
}
