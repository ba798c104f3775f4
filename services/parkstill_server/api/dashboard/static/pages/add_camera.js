import { call, get } from "../api.js";
import { el, fill } from "../dom.js";
import { agentCommand } from "../parts/agent_command.js";
import { button } from "../parts/buttons.js";
import { card, heading } from "../parts/cards.js";
import { emptyState, notice, sentence } from "../parts/feedback.js";
import { ID_INPUT, daysField, field, form, input, select } from "../parts/forms.js";
import { addLot } from "../parts/lot_form.js";
import { refreshPage } from "../parts/panel.js";
import { problemNotice } from "../parts/problems.js";
import { proposalPanel } from "../parts/proposal.js";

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
      card(
        { title: "3. Check its spaces", detail: "This is optional: you may leave this page." },
        foundSpaces(camera.id, signal),
      ),
    );
    steps.querySelector("input").focus();
  }

  const detail = "Next, you start its agent. Its spaces are found for you.";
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

function foundSpaces(id, signal) {
  const onAccept = () => (location.hash = `#/cameras/${id}`);
  const above = ({ faults, failing_jobs: jobs }) => [
    faults.map((fault) => problemNotice(fault)),
    jobs.map(({ reason }) => notice("warning", "Finding is failing.", sentence(reason))),
  ];
  return proposalPanel(id, { signal, seconds: 2, onAccept, above });
}
