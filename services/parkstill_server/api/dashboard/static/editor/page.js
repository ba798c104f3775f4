import { call, find, get } from "../api.js";
import { download, el, fill, setAttributes } from "../dom.js";
import { ago, plural } from "../format.js";
import { button, choices, fileButton, iconButton } from "../parts/buttons.js";
import { facts, heading } from "../parts/cards.js";
import { emptyState, notice, toast } from "../parts/feedback.js";
import { ask } from "../parts/forms.js";
import { refreshPage } from "../parts/panel.js";
import { showBlackout } from "../privacy/blackout.js";
import { freshPicture } from "../privacy/fresh_picture.js";
import { Canvas } from "./canvas.js";
import { Drawing } from "./drawing.js";
import { importLayout, loadFrame, loadPicture } from "./files.js";
import { proposedStart, spaceFinder } from "./finding.js";
import { inspector } from "./inspector.js";
import { SHORTCUTS, ZOOM_STEP, chooseTool, followKeyboard } from "./keyboard.js";
import { followPointer } from "./pointer.js";
import { markRefused } from "./refusal.js";

const TOOLS = { select: "Select", row: "Row", space: "One space" };
const ON_OWN_PICTURE = "On your picture, which only Find spaces would upload.";
const MASKED = " Fresh picture shows what is masked.";

const hasMoved = (camera) => camera.faults.some(({ code }) => code === "moved");

export default async function editorPage({ id, query, signal }) {
  const path = `cameras/${id}`;
  const [camera, privacy, newest] = await Promise.all([
    get(path),
    get(`${path}/privacy`),
    find(`${path}/frames/latest`),
  ]);
  const proposed = hasMoved(camera) ? null : await proposedStart(camera, query);
  // A dark frame is nothing to draw on, but a moved camera's earlier ones show the wrong view.
  const clear = newest?.unusable && !hasMoved(camera) ? await find(`${path}/labels/latest`) : null;
  const frame = proposed?.frame ?? privacy.picture ?? clear ?? newest;
  const [layout, picture] = await Promise.all([
    proposed?.layout ?? (camera.layout_version && get(`${path}/layout`)),
    // Spaces can still be edited if the frame's file is gone.
    frame && loadFrame(id, frame).catch(() => null),
  ]);
  const page = { title: `Spaces of ${camera.name}`, content: el("div.stack") };

  function open(start, backdrop, note) {
    const drawing = new Drawing(backdrop?.size ?? start.image_size, start);
    if (!start) drawing.tool = "row";
    if (start !== layout) drawing.saved = null;
    const canvas = new Canvas(drawing, signal);
    setAttributes(canvas.picture, { href: backdrop?.href });
    showBlackout(canvas, privacy.blackout);
    followPointer(canvas);
    followKeyboard(canvas, signal);
    page.hasUnsavedWork = () => drawing.isUnsaved;
    const detail = el("span", note);
    // The server takes the picture that was on show as the view of redrawn spaces.
    const view = { frame: picture && backdrop === picture ? frame.id : null, new_view: false };
    let ownPicture = backdrop?.file;
    function usePicture({ href, file }) {
      [view.frame, ownPicture] = [null, file];
      setAttributes(canvas.picture, { href });
      detail.textContent = ON_OWN_PICTURE;
    }
    function useFresh({ href }, fresh) {
      [view.frame, ownPicture] = [fresh.id, null];
      setAttributes(canvas.picture, { href });
      detail.textContent = "On a fresh picture.";
    }
    const fresh = freshPicture(id, useFresh, signal);
    const finder = spaceFinder(camera, drawing, {
      hasMoved: hasMoved(camera),
      ownPicture: () => ownPicture,
      signal,
    });
    const viewToSave = () => ({ ...view, new_view: view.new_view || finder.isCarried() });
    const actions = [
      finder.button,
      fresh.button,
      pictureButton(usePicture),
      fileActions(camera, canvas, viewToSave, signal),
    ];
    fill(
      page.content,
      top(camera, detail, actions),
      hasMoved(camera) && movedNotice(view),
      fresh.report,
      finder.report,
      workspace(canvas, id),
    );
  }

  const masked = privacy.masks_all && frame !== privacy.picture ? MASKED : "";
  if (picture) open(layout, picture, `On a frame taken ${ago(frame.captured_at)}.${masked}`);
  else if (layout) open(layout, null, "No frame is stored. Ask for a fresh picture, or choose one.");
  else fill(page.content, top(camera), nothingToDrawOn(id, open));
  return page;
}

function top({ id, name }, detail, actions) {
  const trail = [
    ["Cameras", "#/cameras"],
    [name, `#/cameras/${id}`],
  ];
  return heading({ title: "Draw the spaces", trail, detail, actions });
}

function movedNotice(view) {
  const advice =
    "Find spaces carries them over to its new view. Or move them, or say that they fit already. " +
    "First ask for a fresh picture, or choose a new one with Picture.";
  const box = el("input", { type: "checkbox" });
  box.addEventListener("change", () => (view.new_view = box.checked));
  return notice("warning", "The camera has moved.", advice, el("label.tick", box, "They fit"));
}

function nothingToDrawOn(id, open) {
  const actions = [
    button("Look again", refreshPage, { kind: "primary" }),
    pictureButton((picture) => open(null, picture, ON_OWN_PICTURE)),
    importButton(id, null, (layout) => open(layout, null, "From your file.")),
  ];
  const advice = "Start the camera's agent, or begin with a picture or a layout that you have.";
  return el(
    "section.card",
    emptyState("camera", "No frame yet", advice, el("div.actions", actions)),
  );
}

function fileActions(camera, canvas, viewToSave, signal) {
  const { drawing } = canvas;
  function replace(layout) {
    drawing.replace(layout);
    toast(`Imported ${plural(layout.spaces.length, "space")}. Undo brings back the old ones.`);
  }
  function exportAll() {
    drawing.finish();
    download(`${camera.id}-layout.json`, JSON.stringify(drawing.layout));
  }
  return [
    importButton(camera.id, drawing.size, replace),
    button("Export", exportAll, { symbol: "download" }),
    button("Save", () => save(camera, canvas, viewToSave(), signal), { kind: "primary" }),
  ];
}

function pictureButton(use) {
  return fileButton("Picture", "image/*", (file) =>
    loadPicture(URL.createObjectURL(file)).then((picture) => use({ ...picture, file })),
  );
}

function importButton(camera, size, use) {
  // Any file may be chosen: its content tells its kind, and a refusal says what to do.
  return fileButton("Import", null, async (file) => {
    const layout = await importLayout(file, camera, size);
    if (layout) use(layout);
  });
}

async function save(camera, canvas, view, signal) {
  const { drawing } = canvas;
  drawing.finish();
  if (drawing.spaces.length === 0) throw new Error("draw at least one space first");
  const path = `cameras/${camera.id}`;
  const { spaces, layout } = drawing;
  const { layout_version: stored } = await get(path);
  if (stored !== camera.layout_version && !(await mayOverwrite())) return;
  const saved = await call("PUT", `${path}/layout`, layout, view).catch((error) => {
    throw markRefused(canvas, spaces, error);
  });
  [camera.layout_version, drawing.saved] = [saved.version, spaces];
  toast(`Saved ${plural(spaces.length, "space")}.`);
  if (!signal.aborted) location.hash = `#/${path}`;
}

function mayOverwrite() {
  const effect =
    "Other spaces were saved for this camera after you opened it. Yours would replace them all. " +
    "To keep both, cancel, export yours and load the page again.";
  return ask("Replace the newer spaces?", effect, "Replace", () => true, "danger");
}

function workspace(canvas, id) {
  const keys = el("details", el("summary", "Keyboard"), facts(...SHORTCUTS));
  const blackout = el("p", el("a", { href: `#/cameras/${id}/privacy` }, "Draw blackout areas"));
  return el(
    "div.editor",
    el("section.card", toolbar(canvas), canvas.node),
    el("aside.card", inspector(canvas), blackout, keys),
  );
}

function toolbar(canvas) {
  const { drawing } = canvas;
  const tools = choices("Tool", TOOLS, drawing.tool, (tool) => {
    tools.mark(drawing.tool); // It stays, if a typed id is refused.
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
