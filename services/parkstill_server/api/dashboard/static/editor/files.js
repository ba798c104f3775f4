// Layouts and pictures from the operator's computer.

import { call } from "../api.js";
import { el } from "../dom.js";
import { plural } from "../format.js";
import { frameAddress } from "../parts/camera_state.js";
import { sentence } from "../parts/feedback.js";
import { ask, field, input } from "../parts/forms.js";

/** Asks for whatever the file does not say. Resolves to null if that is cancelled. */
export async function importLayout(file, camera, size, known = {}) {
  try {
    return await agreed(await call("POST", "layouts/convert", file, { ...known, camera }));
  } catch (error) {
    const fields = missingFields(error.message, size, known);
    if (!fields) throw error;
    const question = [el("p", sentence(error.message)), fields];
    const answer = await ask("About this file", question, "Import", (values) => values);
    return answer && importLayout(file, camera, size, { ...known, ...answer });
  }
}

/** Shows what was left out or renamed before it is used. Resolves to null if that is cancelled. */
function agreed(layout) {
  const { notes, renamed, spaces } = layout;
  if (notes.length === 0) return layout;
  const inFile = new Map(Object.entries(renamed).map(([own, given]) => [given, own]));
  const box = el("input", { type: "checkbox" });
  const content = [
    notes.map((note) => el("p", note)),
    inFile.size > 0 && el("label.tick", box, "Use the file's ids instead"),
  ];
  const withOwnId = (space) => ({ ...space, id: inFile.get(space.id) ?? space.id });
  const choose = () => (box.checked ? { ...layout, spaces: spaces.map(withOwnId) } : layout);
  return ask(`Import ${plural(spaces.length, "space")}?`, content, "Import", choose);
}

/** Fetched, since a browser reuses an image by its address, and a frame may be masked meanwhile. */
export async function loadFrame(id, frame) {
  const answer = await fetch(frameAddress(id, frame));
  return loadPicture(URL.createObjectURL(await answer.blob()));
}

export async function loadPicture(href) {
  const image = el("img", { src: href });
  await image.decode().catch(() => {
    throw new Error("that picture cannot be read");
  });
  return { href, size: [image.naturalWidth, image.naturalHeight] };
}

/** `size` is that of the picture on show, or null if there is none. */
function missingFields(reason, size, known) {
  if (reason.includes("name the image")) {
    return field("Image name", input("image", { required: true }));
  }
  if (!reason.includes("picture size") || known.width) return null;
  const side = (name, value) => input(name, { type: "number", required: true, min: 16, value });
  const source = size
    ? "These are a guess, from the picture on show. Change them if the file was drawn on another."
    : "This camera has no frame to tell the size from. Give it in pixels, such as 1920 by 1080.";
  return [
    el(
      "div.field-row",
      field("Width", side("width", size?.[0])),
      field("Height", side("height", size?.[1])),
    ),
    el("small.muted", source),
  ];
}
