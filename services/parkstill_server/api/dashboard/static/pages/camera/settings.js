import { call } from "../../api.js";
import { el } from "../../dom.js";
import { agentCommand } from "../../parts/agent_command.js";
import { button } from "../../parts/buttons.js";
import { card, facts } from "../../parts/cards.js";
import { ask, daysField, tell } from "../../parts/forms.js";

export function settingsCard(camera, refresh) {
  const action = (label, change, options) =>
    button(label, () => change(`cameras/${camera.id}`, camera).then(refresh), options);
  const disabled = camera.state === "needs_layout";
  return card(
    { title: "Settings" },
    facts(
      [`It learns from ${camera.days} days`, action("Change", changeDays)],
      ["The season or the view has changed", action("Learn afresh", reopen, { disabled })],
      ["The agent's command was lost or leaked", action("New token", replaceToken)],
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
    camera.state === "training" && " This cancels the training that is under way.",
  );
  return ask("Learn afresh?", effect, "Start again", () => call("POST", `${path}/reopen`));
}

async function replaceToken(path) {
  const effect = el("p", "The old token stops working, so the agent must be started again.");
  const issued = await ask("Issue a new token?", effect, "Issue", () =>
    call("POST", `${path}/token`),
  );
  if (issued) await tell("Start the agent", agentCommand(issued));
}

async function remove({ id, lot }) {
  const effect = el("p", "Its pictures, models and token go for good. The lot keeps its history.");
  const send = () => call("DELETE", `cameras/${id}`);
  if (await ask(`Delete camera ${id}?`, effect, "Delete camera", send, "danger")) {
    location.hash = `#/lots/${lot}`;
  }
}
