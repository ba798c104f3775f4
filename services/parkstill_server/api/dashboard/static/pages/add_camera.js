import { call, find, get } from "../api.js";
import { el, fill } from "../dom.js";
import { agentCommand } from "../parts/agent_command.js";
import { button, linkButton } from "../parts/buttons.js";
import { frameAddress } from "../parts/camera_state.js";
import { card, heading } from "../parts/cards.js";
import { emptyState, notice } from "../parts/feedback.js";
import { ID_INPUT, daysField, field, form, input, select } from "../parts/forms.js";
import { addLot } from "../parts/lot_form.js";
import { panel, refreshPage } from "../parts/panel.js";
import { problemNotice } from "../parts/problems.js";

const MOST_LOTS = 5000;
const USUAL_DAYS = 7;

export default async function addCameraPage({ query, signal }) {
  const given = query.get("lot");
  const lots = given
    ? [await get(`lots/${encodeURIComponent(given)}`)]
    : await get("lots", { limit: MOST_LOTS });
  const steps = el("div.stack");

  async function add(details) {
    const camera = await call("POST", "cameras", details);
    fill(
      steps,
      notice("good", `Camera ${camera.id} is added.`),
      card(
        { title: "2. Start its agent", detail: "Run this on a computer that reaches the camera." },
        agentCommand(camera),
      ),
      card({ title: "3. Draw its spaces" }, firstFrame(camera.id, signal)),
    );
    steps.querySelector("input").focus();
  }

  const detail = "Next, you start its agent and draw its spaces.";
  fill(steps, card({ title: "1. Name it", detail }, lots.length ? naming(lots, add) : noLots()));
  const top = heading({ title: "Add a camera", trail: [["Cameras", "#/cameras"]] });
  return { title: "Add a camera", content: el("div.narrow.stack", top, steps) };
}

function naming(lots, add) {
  const id = input("id", { ...ID_INPUT, autofocus: true, placeholder: "north-roof" });
  const options = lots
    .map((lot) => [lot.id, lot.name === lot.id ? lot.id : `${lot.name} (${lot.id})`])
    .sort(([, a], [, b]) => a.localeCompare(b));
  // A camera cannot change its lot, so none is picked for the operator.
  if (lots.length > 1) options.unshift(["", "Choose a lot"]);
  const fields = [
    field("Name", id, ID_INPUT.title),
    field("Lot", select("lot", options)),
    daysField(USUAL_DAYS),
  ];
  return form(fields, "Add camera", add);
}

function noLots() {
  const add = async () => (await addLot()) && refreshPage();
  const action = button("Add a lot", add, { kind: "primary", symbol: "add" });
  return emptyState("lot", "A camera belongs to a lot", "There is none yet.", action);
}

function firstFrame(id, signal) {
  const editor = `#/cameras/${id}/spaces`;
  async function load() {
    const { faults, progress } = await get(`cameras/${id}`);
    const frame = progress.frames_waiting ? await find(`cameras/${id}/frames/latest`) : null;
    return { faults, frame };
  }
  const draw = ({ faults, frame }) => [
    faults.map((fault) => problemNotice(fault)),
    frame
      ? [
          el("img.frame", { src: frameAddress(id, frame), alt: `The view of camera ${id}` }),
          el("div.actions", linkButton("Draw the spaces", editor, { kind: "primary" })),
        ]
      : emptyState(
          "clock",
          "Waiting for the first frame",
          "It appears here a few seconds after the agent starts.",
          linkButton("Go on without it", editor),
        ),
  ];
  return panel(load, draw, { signal, seconds: 2 });
}
