import { address } from "../api.js";
import { badge } from "./cards.js";

const STATES = {
  needs_layout: ["clock", "Finding spaces"],
  onboarding: ["clock", "Onboarding"],
  training: ["clock", "Training"],
  live: ["good", "Live"],
};

export const stateBadge = (camera) => badge(...STATES[camera.state]);
/** Whether an operator has drawn or accepted its spaces. */
export const isChecked = (camera) => ["drawn", "accepted"].includes(camera.layout_origin);
export const uncheckedBadge = (camera) =>
  camera.layout_origin === "found" && badge("info", "Found, not checked");
export const frameAddress = (id, frame) => address(`cameras/${id}/frames/${frame.id}/image`);
