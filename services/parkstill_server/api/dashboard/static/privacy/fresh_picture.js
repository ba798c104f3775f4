// Asks a camera for one whole picture, and waits for it.

import { call, waitFor } from "../api.js";
import { el, fill } from "../dom.js";
import { loadFrame } from "../editor/files.js";
import { button } from "../parts/buttons.js";
import { notice } from "../parts/feedback.js";
import { ask } from "../parts/forms.js";

/** Gives the button, and the place where it reports. `use` gets the picture and its frame. */
export function freshPicture(id, use, signal) {
  const report = el("div.report", { role: "status" });

  async function fetchPicture() {
    if (!(await mayAsk(id))) return;
    const wait = "An agent answers within a minute or so. You can go on drawing.";
    fill(report, notice("clock", "Waiting for the camera.", wait));
    try {
      const frame = await waitFor(`cameras/${id}/privacy`, pictureIn, signal);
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
  return ask("Ask for a fresh picture?", effect, "Ask the camera", send);
}

function pictureIn({ picture, picture_asked_at: askedAt }) {
  if (picture || askedAt) return picture;
  throw new Error("the camera sent no picture: check that its agent runs");
}
