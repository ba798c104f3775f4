// Asks a camera for one whole picture, and waits for it.

import { call, get } from "../api.js";
import { el, fill } from "../dom.js";
import { loadFrame } from "../editor/files.js";
import { button } from "../parts/buttons.js";
import { notice } from "../parts/feedback.js";
import { ask } from "../parts/forms.js";

const POLL_MS = 1000;

/** Gives the button, and the place where it reports. `use` gets the picture and its frame. */
export function freshPicture(id, use, signal) {
  const report = el("div.report", { role: "status" });

  async function fetchPicture() {
    if (!(await mayAsk(id))) return;
    const wait = "An agent answers within a minute or so. You can go on drawing.";
    fill(report, notice("clock", "Waiting for the camera.", wait));
    try {
      const frame = await arrival(id, signal);
      if (frame) use(await loadFrame(id, frame), frame);
    } finally {
      fill(report);
    }
  }

  return { button: button("Fresh picture", fetchPicture, { symbol: "camera" }), report };
}

function mayAsk(id) {
  const effect =
    "The camera sends one picture that is whole, but for its blackout areas. It is masked when " +
    "spaces are saved, and deleted after four hours. Your request goes on record.";
  const send = () => call("POST", `cameras/${id}/picture-request`);
  return ask("Ask for a fresh picture?", el("p", effect), "Ask the camera", send);
}

/** Resolves to null if the page is left first. */
async function arrival(id, signal) {
  while (!signal.aborted) {
    const { picture, picture_asked_at: askedAt } = await get(`cameras/${id}/privacy`);
    if (picture) return picture;
    if (!askedAt) throw new Error("the camera sent no picture: check that its agent runs");
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  return null;
}
