import { call, get } from "../api.js";
import { el, fill } from "../dom.js";
import { agentCommand, newCommand } from "../parts/agent_command.js";
import { button } from "../parts/buttons.js";
import { card, heading } from "../parts/cards.js";
import { emptyState, notice, sentence } from "../parts/feedback.js";
import { daysField, field, form } from "../parts/forms.js";
import { allLots, lotSelect } from "../parts/lot_choice.js";
import { addLot, nameAndId } from "../parts/lot_form.js";
import { refreshPage } from "../parts/panel.js";
import { problemNotice } from "../parts/problems.js";
import { proposalPanel } from "../parts/proposal.js";

const USUAL_DAYS = 7;

export default async function addCameraPage({ query, signal }) {
  const steps = el("div.stack");

  function showAdded({ id, name }, command) {
    fill(
      steps,
      notice("good", `Camera ${name} is added.`),
      card(
        { title: "2. Start its agent", detail: "Run this on a computer that reaches the camera." },
        command,
      ),
      card(
        { title: "3. Check its spaces", detail: "This is optional: you may leave this page." },
        foundSpaces(id, signal),
      ),
    );
  }

  async function add(details) {
    const camera = await call("POST", "cameras", details);
    // So that a reload comes back to this step.
    if (!signal.aborted) history.replaceState(null, "", `#/add-camera?added=${camera.id}`);
    showAdded(camera, agentCommand(camera));
    steps.querySelector("input").focus();
  }

  if (query.has("added")) {
    const camera = await get(`cameras/${encodeURIComponent(query.get("added"))}`);
    const again = button("New command", () => newCommand(camera.id));
    const why = "It held a token that the server does not keep. If you have lost it, get another.";
    showAdded(camera, notice("info", "The command was shown once.", why, again));
  } else {
    const given = query.get("lot");
    const lots = given ? [await get(`lots/${encodeURIComponent(given)}`)] : await allLots();
    const detail = "Next, you start its agent. Its spaces are found for you.";
    fill(steps, card({ title: "1. Name it", detail }, lots.length ? naming(lots, add) : noLots()));
  }
  const top = heading({ title: "Add a camera", trail: [["Cameras", "#/cameras"]] });
  return { title: "Add a camera", content: el("div.narrow.stack", top, steps) };
}

function naming(lots, add) {
  const [name, id] = nameAndId({ autofocus: true, placeholder: "North roof" });
  const fields = [
    field("Name", name),
    field("Id", id, "Names the camera to its agent. It cannot be changed."),
    field("Lot", lotSelect(lots)),
    daysField(USUAL_DAYS),
  ];
  return form(fields, "Add camera", add);
}

function noLots() {
  const add = async () => (await addLot()) && refreshPage();
  const action = button("Add a lot", add, { kind: "primary", symbol: "add" });
  return emptyState("lot", "A camera belongs to a lot", "There is none yet.", action);
}

function foundSpaces(id, signal) {
  const onAccept = () => (location.hash = `#/cameras/${id}`);
  const above = ({ faults, failing_jobs: jobs }) => [
    faults.map((fault) => problemNotice(fault)),
    jobs.map(({ reason }) => notice("warning", "Finding is failing.", sentence(reason))),
  ];
  return proposalPanel(id, { signal, seconds: 2, onAccept, above });
}
