// Where an operator allows a live camera to send crops, and follows what comes of them.

import { call, get } from "../../api.js";
import { el } from "../../dom.js";
import { number, when } from "../../format.js";
import { button } from "../../parts/buttons.js";
import { badge, card, facts } from "../../parts/cards.js";
import { sentence } from "../../parts/feedback.js";
import { ask, field, input, select } from "../../parts/forms.js";
import { panel } from "../../parts/panel.js";

const RETRAINING = [
  ["yes", "Retrain by itself"],
  ["no", "Only tell me"],
];

export function spotChecksCard(id, lot, signal) {
  const path = `cameras/${id}/spot-checks`;
  const content = panel(() => get(path), draw, { signal, seconds: 15 });
  const action = (label, change, options) =>
    button(label, () => change().then(content.refresh), options);

  function draw(state) {
    if (!state.on) {
      const start = action("Turn on", () => choose(path, state), { kind: "primary" });
      return facts(["Off. Once live, this camera sends no picture by itself.", start]);
    }
    const controls = el(
      "div.actions",
      action("Change", () => choose(path, state)),
      action("Turn off", () => turnOff(path)),
    );
    return [
      facts(
        [`${state.per_day} crops a day, since ${when(state.since, lot.timezone)}`, controls],
        ["Waiting to be marked", number(state.waiting)],
        ["If agreement falls", state.retrain ? "It retrains by itself" : "You are told"],
      ),
      state.retraining && lastRetraining(state.retraining, lot),
    ];
  }
  const detail = "A few random crops a day, which show how accurate the live camera is.";
  return card({ title: "Spot checks", detail }, content);
}

function lastRetraining({ outcome, detail, ended_at: endedAt, ...days }, lot) {
  if (!outcome) {
    const progress = `${days.days_gathered} of ${days.days_needed} days of crops are gathered.`;
    return el("p", badge("clock", "Retraining"), ` ${progress}`);
  }
  const tone = { released: "good", refused: "warning" }[outcome] ?? "info";
  const ending = ` ${when(endedAt, lot.timezone)}. ${sentence(detail)}`;
  return el("p", badge(tone, `Retraining ${outcome}`), ending);
}

function choose(path, { on, per_day: perDay, retrain, terms }) {
  const limits = { type: "number", required: true, min: 1, max: 96 };
  const fields = [
    field("Crops a day", input("per_day", { ...limits, value: perDay }), terms.checks),
    field(
      "If agreement falls",
      select("retrain", RETRAINING, retrain ? "yes" : "no"),
      terms.retraining,
    ),
  ];
  const send = (values) => call("PUT", path, { ...values, retrain: values.retrain === "yes" });
  return ask("Spot checks", fields, on ? "Save" : "Turn on", send);
}

function turnOff(path) {
  const effect =
    "The camera sends no more crops, and any retraining by itself is cancelled. The figures " +
    "stay, and crops that have arrived can be marked until they expire.";
  return ask("Turn spot checks off?", effect, "Turn off", () => call("DELETE", path));
}
