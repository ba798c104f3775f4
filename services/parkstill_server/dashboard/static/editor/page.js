import { call, find, get } from "../api.js";
import { el, fill, setAttributes } from "../dom.js";
import { ago, plural } from "../format.js";
import { button, choices, fileButton, iconButton } from "../parts/buttons.js";
import { frameAddress } from "../parts/camera_state.js";
import { facts, heading } from "../parts/cards.js";
import { emptyState, toast } from "../parts/feedback.js";
import { Canvas } from "./canvas.js";
import { Drawing } from "./drawing.js";
import { exportLayout, importLayout, loadPicture } from "./files.js";
import { inspector } from "./inspector.js";
import { SHORTCUTS, ZOOM_STEP, chooseTool, followKeyboard } from "./keyboard.js";
import { followPointer } from "./pointer.js";

const TOOLS = { select: "Select", row: "Row", space: "One space" };
const LIKELY_SIZE = [1920, 1080];

export default async function editorPage({ id, signal }) {
  const path = `cameras/${id}`;
  const [camera, frame] = await Promise.all([get(path), find(`${path}/frames/latest`)]);
  const [layout, picture] = await Promise.all([
    camera.layout_version && get(`${path}/layout`),
    // Spaces can still be edited if the frame's file is gone.
    frame && loadPicture(frameAddress(id, frame)).catch(() => null),
  ]);
  const page = { title: `Spaces of ${id}`, content: el("div.stack") };

  function open(start, backdrop, note) {
    const drawing = new Drawing(backdrop?.size ?? start.image_size, start);
    if (!start) drawing.tool = "row";
    if (start !== layout) drawing.saved = null;
    const canvas = new Canvas(drawing, signal);
    setAttributes(canvas.picture, { href: backdrop?.href });
    followPointer(canvas);
    followKeyboard(canvas);
    page.hasUnsavedWork = () => drawing.spaces !== drawing.saved;
    fill(page.content, top(id, note, fileActions(camera, canvas)), workspace(canvas));
  }

  if (picture) open(layout, picture, `On the newest frame, taken ${ago(frame.captured_at)}.`);
  else if (layout) open(layout, null, "No frame is stored. Choose a picture to see the lot.");
  else fill(page.content, top(id), nothingToDrawOn(open));
  return page;
}

function top(id, detail, actions) {
  const trail = [
    ["Cameras", "#/cameras"],
    [id, `#/cameras/${id}`],
  ];
  return heading({ title: "Draw the spaces", trail, detail, actions });
}

function nothingToDrawOn(open) {
  const actions = [
    button("Look again", () => dispatchEvent(new Event("pagestale")), { kind: "primary" }),
    pictureButton((picture) => open(null, picture, "On your picture, which is not uploaded.")),
    importButton(LIKELY_SIZE, (layout) => open(layout, null, "From your file.")),
  ];
  const advice = "Start the camera's agent, or begin with a picture or a layout that you have.";
  return el(
    "section.card",
    emptyState("camera", "No frame yet", advice, el("div.actions", actions)),
  );
}

function fileActions(camera, { drawing, picture }) {
  function replace(layout) {
    drawing.replace(layout);
    toast(`Imported ${plural(layout.spaces.length, "space")}. Undo brings back the old ones.`);
  }
  return [
    pictureButton(({ href }) => setAttributes(picture, { href })),
    importButton(drawing.size, replace),
    button("Export", () => exportLayout(drawing.layout, `${camera.id}-layout.json`), {
      symbol: "download",
    }),
    button("Save", () => save(camera, drawing), { kind: "primary" }),
  ];
}

function pictureButton(use) {
  return fileButton("Picture", "image/*", (file) =>
    loadPicture(URL.createObjectURL(file)).then(use),
  );
}

function importButton(size, use) {
  return fileButton("Import", ".json,.xml,.csv", async (file) => {
    const layout = await importLayout(file, size);
    if (layout) use(layout);
  });
}

async function save(camera, drawing) {
  drawing.addDraft(); // What is on the screen is what gets saved.
  if (drawing.spaces.length === 0) throw new Error("draw at least one space first");
  // Saving says that the spaces fit the picture as it is now, even if none was changed.
  const query = { new_view: camera.faults.some(({ code }) => code === "moved") };
  const { spaces, layout } = drawing;
  await call("PUT", `cameras/${camera.id}/layout`, layout, query);
  drawing.saved = spaces;
  toast(`Saved ${plural(spaces.length, "space")}.`);
  location.hash = `#/cameras/${camera.id}`;
}

function workspace(canvas) {
  const keys = el("details", el("summary", "Keyboard"), facts(...SHORTCUTS));
  return el(
    "div.editor",
    el("section.card", toolbar(canvas), canvas.node),
    el("aside.card", inspector(canvas), keys),
  );
}

function toolbar(canvas) {
  const { drawing } = canvas;
  const tools = choices("Tool", TOOLS, drawing.tool, (tool) => {
    chooseTool(canvas, tool);
    canvas.node.focus({ preventScroll: true });
  });
  const undo = iconButton("undo", "Undo", () => drawing.undo());
  const redo = iconButton("redo", "Redo", () => drawing.redo());
  const count = el("strong.count");
  function draw() {
    tools.mark(drawing.tool);
    [undo.disabled, redo.disabled] = [!drawing.canUndo, !drawing.canRedo];
    count.textContent = plural(drawing.spaces.length, "space");
  }
  drawing.addEventListener("change", draw);
  draw();
  const zooms = [
    iconButton("minus", "Zoom out", () => canvas.zoomBy(1 / ZOOM_STEP)),
    iconButton("add", "Zoom in", () => canvas.zoomBy(ZOOM_STEP)),
    iconButton("fit", "Zoom to fit", () => canvas.zoomBy(0)),
  ];
  return el("div.actions", tools, undo, redo, count, zooms);
}
