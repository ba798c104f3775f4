// What a camera is waiting for, by the API's codes.

import { when } from "../../format.js";
import { newCommand } from "../../parts/agent_command.js";
import { button } from "../../parts/buttons.js";
import { notice, sentence } from "../../parts/feedback.js";

const TITLES = {
  agent: "its agent",
  days: "more days",
  frame: "a frame",
  labels: "the teacher",
  midnight: "midnight",
  quiet: "uploads to pause",
  spaces: "its spaces",
  training: "its student",
};

/** Gives nothing for a camera that is live. */
export function waitingNotice(id, { code, detail, until }, lot) {
  if (code === "nothing") return null;
  const end = until ? ` That is ${when(until, lot.timezone)}.` : "";
  const action = code === "agent" && button("New command", () => newCommand(id));
  return notice("clock", `Waiting for ${TITLES[code]}.`, sentence(detail) + end, action);
}
