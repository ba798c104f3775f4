// Draws a camera's blackout areas, with the layout editor's canvas and keys.

import { call } from "../api.js";
import { el, fill, setAttributes, svg } from "../dom.js";
import { Canvas } from "../editor/canvas.js";
import { Drawing } from "../editor/drawing.js";
import { loadPicture } from "../editor/files.js";
import { chooseTool, followKeyboard } from "../editor/keyboard.js";
import { followPointer } from "../editor/pointer.js";
import { plural } from "../format.js";
import { button, choices, fileButton, iconButton } from "../parts/buttons.js";
import { card } from "../parts/cards.js";
import { toast } from "../parts/feedback.js";
import { ask } from "../parts/forms.js";
import { outline } from "../parts/space_shapes.js";
import { freshPicture } from "./fresh_picture.js";

const TOOLS = { space: "Draw", select: "Select" };
const WITHOUT_PICTURE = [1280, 720];
const HOW =
  "Click each corner of a window or a pavement, then the first again. By keyboard: arrows, " +
  "Space for a corner, Enter to close. Your own picture is not uploaded.";

/** Shows `areas` on a canvas that is for drawing something else. */
export function showBlackout(canvas, areas) {
  const shapes = areas.map((area) => outline(scaled(area, canvas.drawing.size), "blackout"));
  canvas.picture.after(svg("g", shapes));
}

/** Gives the card, whose `hasUnsavedWork()` is for the page. */
export function blackoutCard(id, { areas, layout, picture, onSave, signal }) {
  const size = picture?.size ?? layout?.image_size ?? WITHOUT_PICTURE;
  const spaces = areas.map((points, at) => ({ id: `${at + 1}`, points }));
  const drawing = new Drawing(size, { image_size: [1, 1], spaces });
  // An area that is left alone is sent back as it came, so that no frame is rewritten for it.
  const unchanged = new Map(drawing.spaces.map((space, at) => [space, areas[at]]));
  drawing.tool = "space";
  const canvas = new Canvas(drawing, signal);
  const use = ({ href }) => setAttributes(canvas.picture, { href });
  use(picture ?? {});
  canvas.node.classList.add("blacking-out");
  canvas.node.ariaLabel = "Picture with blackout areas";
  if (layout) canvas.picture.after(spacesOf(layout, size));
  followPointer(canvas);
  followKeyboard(canvas, signal);

  async function save() {
    drawing.finish();
    const drawn = drawing.spaces;
    const inShares = ({ points }) => points.map(([x, y]) => [x / size[0], y / size[1]]);
    const body = { areas: drawn.map((space) => unchanged.get(space) ?? inShares(space)) };
    const send = () => call("PUT", `cameras/${id}/blackout`, body);
    const hasNew = drawn.some((space) => !unchanged.has(space));
    if (!(await (hasNew ? mayBlackOut(send) : send()))) return;
    drawn.forEach((space, at) => unchanged.set(space, body.areas[at]));
    drawing.saved = drawn;
    toast(`Saved ${plural(drawn.length, "blackout area")}.`);
    onSave();
  }

  const fresh = freshPicture(id, use, signal);
  const actions = [
    fresh.button,
    fileButton("Picture", "image/*", (file) => loadPicture(URL.createObjectURL(file)).then(use)),
    button("Save", save, { kind: "primary" }),
  ];
  const content = el("div.stack", fresh.report, toolbar(canvas), canvas.node);
  const node = card({ title: "Blackout areas", detail: HOW, actions }, content);
  return Object.assign(node, { hasUnsavedWork: () => drawing.isUnsaved });
}

function mayBlackOut(send) {
  const effect =
    "They are also blacked out of every stored frame, which cannot be undone. " +
    "A space that lies under one is unknown.";
  return ask("Black these areas out?", effect, "Black out", send, "danger");
}

function toolbar(canvas) {
  const { drawing } = canvas;
  const tools = choices("Tool", TOOLS, drawing.tool, (tool) => {
    chooseTool(canvas, tool);
    canvas.node.focus({ preventScroll: true });
  });
  const remove = button("Remove", () => drawing.deleteSelection());
  const count = el("strong");
  function draw() {
    tools.mark(drawing.tool);
    remove.disabled = drawing.selected.size === 0;
    fill(count, plural(drawing.spaces.length, "area"));
  }
  drawing.addEventListener("change", draw);
  draw();
  const undo = iconButton("undo", "Undo", () => drawing.undo());
  return el("div.actions", tools, undo, remove, count);
}

function spacesOf(layout, size) {
  const scale = size.map((side, axis) => side / layout.image_size[axis]);
  const shapes = layout.spaces.map(({ points }) => outline(scaled(points, scale)));
  return svg("g", shapes);
}

function scaled(points, [across, down]) {
  return points.map(([x, y]) => [x * across, y * down]);
}
