import { call } from "../../api.js";
import { el } from "../../dom.js";
import { when } from "../../format.js";
import { newCommand } from "../../parts/agent_command.js";
import { button } from "../../parts/buttons.js";
import { card, facts } from "../../parts/cards.js";
import { toast } from "../../parts/feedback.js";
import { ask, daysField, field, select } from "../../parts/forms.js";
import { allLots, lotSelect } from "../../parts/lot_choice.js";
import { nameInput } from "../../parts/lot_form.js";
import { refreshPage } from "../../parts/panel.js";

export function settingsCard(camera, refresh) {
  const action = (label, change, options) =>
    button(label, () => change(`cameras/${camera.id}`, camera).then(refresh), options);
  const disabled = camera.state === "needs_layout";
  return card(
    { title: "Settings" },
    facts(
      [`Its id is ${camera.id}`, button("Rename", () => rename(camera))],
      ["It belongs to another lot", button("Move", () => move(camera))],
      [`It learns from ${camera.days} days`, action("Change", changeDays)],
      ["The season or the lighting has changed", action("Learn afresh", reopen, { disabled })],
      ["The agent's command was lost or leaked", button("New token", () => newCommand(camera.id))],
      ["The camera is gone", button("Delete", () => remove(camera), { kind: "danger" })],
    ),
  );
}

function changeDays(path, camera) {
  const send = (days) => call("PATCH", path, days);
  return ask("Days to learn from", daysField(camera.days), "Save", send);
}

function reopen(path, camera) {
  const effect = el(
    "p",
    `The camera sends pictures for ${camera.days} more days, for a new student.`,
    " The teacher's labels so far are set aside, and your corrections still count.",
    camera.release && " Going back to a release brings its labels back, while they are stored.",
    !camera.release && " With no release to go back to, those labels are not used again.",
    camera.state === "training" && " This cancels the training that is under way.",
  );
  return ask("Learn afresh?", effect, "Start again", () => call("POST", `${path}/reopen`));
}

async function rename({ id, name }) {
  const naming = field("Name", nameInput(name), `Its id stays ${id}.`);
  const send = (change) => call("PATCH", `cameras/${id}`, change);
  if (await ask("Rename the camera", naming, "Rename", send)) refreshPage();
}

async function move({ id, name, lot: present }) {
  const lots = (await allLots()).filter((lot) => lot.id !== present);
  if (lots.length === 0) throw new Error("there is no other lot: add one first");
  const past = select("past", [
    ["stays", "Stays with the present lot"],
    ["goes", "Goes too: it was in the wrong lot"],
  ]);
  const fields = [
    field("To", lotSelect(lots), "It keeps its spaces and its student, and its agent runs on."),
    field("Its history so far", past),
  ];
  const send = ({ lot, past }) =>
    call("PUT", `cameras/${id}/lot`, { lot, with_history: past === "goes" });
  const moved = await ask(`Move ${name}`, fields, "Move", send);
  if (!moved) return;
  toast(moved.since ? `It counts here from ${when(moved.since)}.` : "Moved, with its history.");
  refreshPage();
}

async function remove({ id, name, lot }) {
  const effect = "Its pictures, models and token go for good. The lot keeps its history.";
  const send = () => call("DELETE", `cameras/${id}`);
  if (await ask(`Delete camera ${name}?`, effect, "Delete camera", send, "danger")) {
    location.hash = `#/lots/${lot}`;
  }
}
