// Layouts and pictures, to and from the operator's computer.

import { call } from "../api.js";
import { el } from "../dom.js";
import { sentence } from "../parts/feedback.js";
import { ask, field, input } from "../parts/forms.js";

/** Asks for whatever the file does not say. Resolves to null if that is cancelled. */
export async function importLayout(file, size, known = {}) {
  try {
    return await call("POST", "layouts/convert", file, known);
  } catch (error) {
    const fields = missingFields(error.message, size, known);
    if (!fields) throw error;
    const question = [el("p", sentence(error.message)), fields];
    const answer = await ask("About this file", question, "Import", (values) => values);
    return answer && importLayout(file, size, { ...known, ...answer });
  }
}

export function exportLayout(layout, name) {
  const href = URL.createObjectURL(
    new Blob([JSON.stringify(layout)], { type: "application/json" }),
  );
  el("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export async function loadPicture(href) {
  const image = el("img", { src: href });
  await image.decode().catch(() => {
    throw new Error("that picture cannot be read");
  });
  return { href, size: [image.naturalWidth, image.naturalHeight] };
}

function missingFields(reason, [width, height], known) {
  if (reason.includes("name the image")) {
    return field("Image name", input("image", { required: true }));
  }
  if (!reason.includes("picture size") || known.width) return null;
  const side = (name, value) => input(name, { type: "number", required: true, min: 16, value });
  return el(
    "div.field-row",
    field("Width", side("width", width)),
    field("Height", side("height", height)),
  );
}
