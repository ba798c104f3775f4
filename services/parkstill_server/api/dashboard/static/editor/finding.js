// "Find spaces": the server searches the view, and the result joins the drawing, unsaved.

import { call, get, waitFor } from "../api.js";
import { el, fill } from "../dom.js";
import { listed, plural } from "../format.js";
import { button } from "../parts/buttons.js";
import { isChecked } from "../parts/camera_state.js";
import { notice } from "../parts/feedback.js";
import { ask } from "../parts/forms.js";

/** The proposal as a layout to start from, if the address asks for it and there is one. */
export async function proposedStart(camera, query) {
  if (!query.has("proposal") || isChecked(camera)) return null;
  const { image_size, spaces, informal, frame } = await get(`cameras/${camera.id}/proposal`);
  const chosen = [
    ...spaces,
    ...informal.filter((place) => query.getAll("also").includes(place.id)),
  ];
  return chosen.length > 0 ? { layout: { image_size, spaces: chosen }, frame } : null;
}

/** Gives the button, and the place where it reports. `ownPicture()` is the chosen file, if any. */
export function spaceFinder(camera, drawing, { hasMoved, ownPicture, signal }) {
  const path = `cameras/${camera.id}/searches`;
  const report = el("div.report", { role: "status" });
  const carried = new Set();
  // Undo may take the spaces back to the old view.
  const isCarried = () => drawing.spaces.some(carried.has, carried);

  async function findSpaces() {
    drawing.finish();
    const picture = ownPicture();
    const moved = hasMoved && drawing.spaces.length > 0 && !isCarried();
    if (picture && !(await maySend())) return;
    fill(report, notice("clock", "Looking for spaces.", "This may take a minute."));
    try {
      const { id } = await call("POST", path, picture ?? undefined);
      if (await waitFor(`${path}/${id}`, isDone, signal)) await merge(`${path}/${id}/merge`, moved);
    } catch (error) {
      fill(report);
      throw error;
    }
  }

  async function merge(address, moved) {
    const before = drawing.spaces;
    const layout = before.length > 0 ? drawing.layout : null;
    const result = await call("POST", address, { layout, moved });
    if (drawing.spaces !== before) return merge(address, moved); // It was edited meanwhile.
    if (moved || result.added.length > 0) drawing.replace(result.layout);
    drawing.update({ tool: "select", draft: [], selected: new Set(result.added) });
    if (hasMoved) for (const space of drawing.spaces) carried.add(space);
    fill(report, moved ? carriedNotice(result) : addedNotice(result));
  }

  return { button: button("Find spaces", findSpaces), report, isCarried };
}

function maySend() {
  const effect = "Your picture is sent to the server, which deletes it once it has looked.";
  return ask("Search your picture?", effect, "Send and search", () => true);
}

function isDone({ done, failure }) {
  if (!done && failure) throw new Error(failure);
  return done;
}

function addedNotice({ added }) {
  if (added.length === 0)
    return notice("good", "Nothing is missing.", "No more spaces were found.");
  const advice = "They are selected. Check them, then save.";
  return notice("good", `Added ${plural(added.length, "space")}.`, advice);
}

function carriedNotice({ layout, lost, ambiguous }) {
  const title = `Carried ${plural(layout.spaces.length, "space")} over to the new view.`;
  const advice = [
    lost.length > 0 && `No longer in the picture: ${listed(lost)}. `,
    ambiguous && "The rows fit about as well one space further along. ",
    "Check that each id is on its own space, then save.",
  ];
  return notice(ambiguous || lost.length > 0 ? "warning" : "good", title, advice);
}
