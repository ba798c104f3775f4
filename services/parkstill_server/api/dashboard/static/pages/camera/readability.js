// Which hours and spaces a camera's student can read, as the gate found them.

import { el } from "../../dom.js";
import { percent } from "../../format.js";
import { card } from "../../parts/cards.js";
import { legend } from "../../parts/space_shapes.js";
import { shownTraining } from "./gate.js";

const GRADES = {
  read: "Read",
  partly: "Partly read",
  unread: "Mostly unknown",
  disputed: "Differs from the teacher",
  unseen: "No frames",
};
const [READ, PARTLY] = [0.85, 0.5];
const HOURS = Array.from({ length: 24 }, (_, hour) => hour);

export function readabilityCard(camera) {
  const training = shownTraining(camera);
  if (!training?.gate.passed) return null;
  const { by_hour: hours, by_space: spaces, unproven } = training.gate;
  const ids = Object.keys(spaces).sort(new Intl.Collator(undefined, { numeric: true }).compare);
  const detail = "A space that the student cannot read is unknown until it can.";
  return card(
    { title: "What it can read", detail },
    el("h3", "Hours"),
    tiles(HOURS.map((hour) => tile(hour, `${hour}:00`, hours[hour]))),
    el("h3", "Spaces"),
    tiles(ids.map((id) => tile(id, `Space ${id}`, spaces[id]))),
    legend(GRADES),
    unproven && el("p", `Too few ${unproven} spaces were seen to prove that it recognises them.`),
  );
}

function tiles(items) {
  return el("ul.readability", items);
}

function tile(text, name, seen) {
  // Reports from before students could doubt say only how sure the teacher was.
  const share = seen?.readable ?? seen?.confident_share;
  const grade = gradeOf(share, seen?.is_disputed);
  const title = `${name}: ${GRADES[grade]}${seen ? `, ${percent(share)} answered` : ""}`;
  return el(`li.${grade}`, { title, "aria-label": title }, String(text));
}

function gradeOf(share, isDisputed) {
  if (share === undefined) return "unseen";
  if (isDisputed) return "disputed";
  if (share >= READ) return "read";
  return share >= PARTLY ? "partly" : "unread";
}
