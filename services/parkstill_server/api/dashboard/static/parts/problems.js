// What can be wrong with a camera, by the API's codes.

import { when, words } from "../format.js";
import { notice, sentence } from "./feedback.js";

const TITLES = {
  agreement_fell: "Agreement fell",
  blind: "View blocked",
  dark: "Dark",
  drift: "Accuracy drifting",
  job_stopped: "Job stopped",
  moved: "Camera moved",
  needs_layout: "No spaces yet",
  no_reports: "No reports yet",
  obscured: "View partly blocked",
  refused: "Model refused",
  retrained: "Retrained by itself",
  retraining_refused: "New student refused",
  silent: "Camera silent",
  source: "No picture",
  unchecked: "Spaces not checked",
  withheld: "Statuses withheld",
};

export function problemTitle(code) {
  return Object.hasOwn(TITLES, code) ? TITLES[code] : words(code);
}

/** A lot's usual night is nothing to mend, nor is a camera whose spaces are being found. */
export function problemTone(code) {
  return ["dark", "needs_layout", "retrained"].includes(code) ? "info" : "warning";
}

/** The API writes times in UTC, for programs. */
export function problemDetail(detail, timeZone) {
  const readable = (time) => (Date.parse(time) ? when(time, timeZone) : time);
  return sentence(detail).replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, readable);
}

export function problemNotice({ camera, code, detail }, action, timeZone) {
  const title = `${problemTitle(code)}${camera ? ` (${camera})` : ""}.`;
  return notice(problemTone(code), title, problemDetail(detail, timeZone), action);
}
