// How a lot with no camera gets its counts: from a file, or from its barriers with a token.

import { address, call, isOperator } from "../../api.js";
import { el } from "../../dom.js";
import { number } from "../../format.js";
import { button, copyable, fileButton } from "../../parts/buttons.js";
import { card } from "../../parts/cards.js";
import { ask, tell } from "../../parts/forms.js";
import { refreshPage } from "../../parts/panel.js";

export function barrierCard(lot, isCounted) {
  const path = `lots/${lot.id}/counts`;
  const about = isCounted
    ? "This lot's figures are barrier counts. They say how many cars are in, and not which spaces " +
      "are taken or for how long."
    : "With no camera, this lot can take its figures from barrier counts.";
  const columns = [
    "A file of counts is a CSV of ",
    el("code", "observed_at,occupied,capacity"),
    ".",
  ];
  const actions = [
    fileButton("Import counts", ".csv,.txt,text/csv", (file) => importFile(path, file)),
    button("Issue a token", () => issueToken(path), { symbol: "key" }),
    button("Revoke the token", () => revokeToken(path)),
  ];
  return card(
    { title: "Barrier counts" },
    el("p", about),
    isOperator() && [el("p.muted", columns), el("div.actions", actions)],
  );
}

async function importFile(path, file) {
  const { rows, stored, notes } = await call("POST", path, file);
  await tell(
    "Counts imported",
    el("p", `Rows: ${number(rows)}. Counts stored: ${number(stored)}.`),
    notes.map((note) => el("p.muted", note)),
  );
  refreshPage();
}

async function issueToken(path) {
  const effect = "It can send this lot's counts and nothing else. Any earlier one ends.";
  const issued = await ask("Issue a token?", effect, "Issue", () => call("POST", `${path}/token`));
  if (!issued) return;
  const url = new URL(address(path), location.href);
  const command = `curl -H "Authorization: Bearer ${issued.token}" --data-binary @counts.csv ${url}`;
  await tell(
    "The barriers' token",
    el("p", "It is shown this once. Send a count at a steady pace, at least once an hour:"),
    copyable(el("code", command)),
  );
}

function revokeToken(path) {
  const effect = "The barriers can send no more counts. Those that were sent stay.";
  const send = () => call("DELETE", `${path}/token`);
  return ask("Revoke the token?", effect, "Revoke", send, "danger");
}
