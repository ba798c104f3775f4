// The email and chat channels, and the lots whose alerts each gets.

import { call, get } from "../api.js";
import { el } from "../dom.js";
import { plural } from "../format.js";
import { button } from "../parts/buttons.js";
import { badge, card, table } from "../parts/cards.js";
import { toast } from "../parts/feedback.js";
import { ask } from "../parts/forms.js";
import { panel } from "../parts/panel.js";
import { lotsField, lotsInWords } from "./access/lots_field.js";

export function channelsCard(signal) {
  async function chooseLots({ id, lots }) {
    const field = await lotsField(lots);
    const send = () => call("PUT", `alert-channels/${id}/lots`, { lots: field.limit() });
    if (await ask(`Alerts for ${id}`, field, "Save", send)) await list.refresh();
  }

  async function test({ id }) {
    await call("POST", `alert-channels/${id}/test`);
    toast(`Channel ${id} took the message.`);
  }

  const columns = {
    Channel: ({ id, service }) => [el("span.name", id), el("span.muted", service)],
    Lots: ({ lots }) => lotsInWords(lots),
    Delivery: delivery,
    "": (channel) => [
      button("Choose lots", () => chooseLots(channel), { kind: "quiet" }),
      button("Send a test", () => test(channel), { kind: "quiet" }),
    ],
  };
  const none = el(
    "p.muted",
    "There is no channel. Start the server with one, as in ",
    el("code", "PARKSTILL_ALERT_CHANNELS='office=mailtos://user:password@example.org'"),
    ", and choose its lots here.",
  );
  const draw = (channels) => table(columns, channels, none);
  const list = panel(() => get("alert-channels"), draw, { signal, seconds: 60 });
  return card({ title: "Email and chat" }, list);
}

function delivery({ waiting, failed }) {
  if (waiting > 0) return badge("warning", `Failing: ${plural(waiting, "alert")} waiting`);
  return el("span.muted", failed > 0 ? `${plural(failed, "alert")} never arrived` : "No failures");
}
