import { address } from "../api.js";
import { badge } from "./cards.js";
import { problemTone } from "./problems.js";

const STATES = {
  needs_layout: ["clock", "Finding spaces"],
  onboarding: ["clock", "Onboarding"],
  training: ["clock", "Training"],
  live: ["good", "Live"],
};

/** It is green only while none of the camera's `problems` needs mending. */
export function stateBadge({ state, last_contact_at: contact }, problems = []) {
  if (contact === null && state !== "live") return badge("clock", "Not started");
  const [tone, text] = STATES[state];
  const isFaulty = problems.some(({ code }) => problemTone(code) === "warning");
  return badge(isFaulty ? "warning" : tone, text);
}
/** Whether an operator has drawn or accepted its spaces. */
export const isChecked = (camera) => ["drawn", "accepted"].includes(camera.layout_origin);
export const uncheckedBadge = (camera) =>
  camera.layout_origin === "found" && badge("info", "Found, not checked");
export const frameAddress = (id, frame) => address(`cameras/${id}/frames/${frame.id}/image`);
