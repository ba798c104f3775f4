// Everything that the pointer does, by keyboard.

import { reportingFailure } from "../parts/buttons.js";
import { middle } from "../parts/space_shapes.js";

export const SHORTCUTS = [
  ["V, R, S", "Select, row or one space"],
  ["Arrows", "Move the cursor, corner or selection. Shift goes faster"],
  ["Space", "Place a corner at the cursor"],
  ["Enter, Esc", "Add what is drawn, or drop it"],
  ["N, P", "Next or previous space"],
  ["C", "Next corner"],
  ["Delete", "Delete the selection"],
  ["+, −, 0", "Zoom in, out or to fit"],
  ["Ctrl+Z, Y, A", "Undo, redo or select all"],
];
export const ZOOM_STEP = 1.5;
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const FAST = 20;

export function followKeyboard(canvas, signal) {
  const { drawing } = canvas;
  const plain = {
    v: () => chooseTool(canvas, "select"),
    r: () => chooseTool(canvas, "row"),
    s: () => chooseTool(canvas, "space"),
    " ": () => drawing.tool !== "select" && drawing.placeCorner(canvas.cursor ?? canvas.middle),
    enter: () => drawing.addDraft(),
    escape: () => chooseTool(canvas, drawing.tool),
    n: () => stepSelection(canvas, 1),
    p: () => stepSelection(canvas, -1),
    c: () => nextHandle(canvas),
    delete: () => drawing.deleteSelection(),
    backspace: () => drawing.deleteSelection(),
    "+": () => canvas.zoomBy(ZOOM_STEP),
    "=": () => canvas.zoomBy(ZOOM_STEP),
    "-": () => canvas.zoomBy(1 / ZOOM_STEP),
    0: () => canvas.zoomBy(0),
  };
  for (const [key, direction] of Object.entries(ARROWS)) {
    plain[key] = (event) => nudge(canvas, direction, event);
  }
  function selectAll() {
    drawing.keepTypedId();
    select(canvas, drawing.spaces);
  }
  const withControl = { a: selectAll };
  const anywhere = {
    z: ({ shiftKey }) => (shiftKey ? drawing.redo() : drawing.undo()),
    y: () => drawing.redo(),
  };
  canvas.node.addEventListener("keydown", (event) => {
    const action = (event.ctrlKey || event.metaKey ? withControl : plain)[event.key.toLowerCase()];
    run(action, event);
  });
  function onPageKey(event) {
    // A field undoes its own typing, and what is behind a dialog must not change.
    const isElsewhere = event.target.closest("dialog, textarea, input:not([type=checkbox])");
    if (isElsewhere || !canvas.node.isConnected || !(event.ctrlKey || event.metaKey)) return;
    run(anywhere[event.key.toLowerCase()], event);
  }
  document.addEventListener("keydown", onPageKey, { signal });
}

function run(action, event) {
  if (!action) return;
  event.preventDefault();
  reportingFailure(() => action(event));
}

export function chooseTool(canvas, tool) {
  canvas.drawing.keepTypedId();
  canvas.handle = null;
  if (canvas.drawing.draft.length > 0) canvas.drawing.remember();
  canvas.drawing.update({ tool, draft: [], selected: new Set() });
}

export function select(canvas, spaces) {
  chooseTool(canvas, "select");
  canvas.drawing.update({ selected: new Set(spaces.map(({ id }) => id)) });
}

function stepSelection(canvas, step) {
  canvas.drawing.keepTypedId();
  const { spaces, selected } = canvas.drawing;
  if (spaces.length === 0) return;
  const at = spaces.findIndex(({ id }) => selected.has(id));
  const next = spaces.at(at < 0 ? Math.min(step, 0) : (at + step) % spaces.length);
  select(canvas, [next]);
  canvas.reveal(middle(next.points));
}

/** After the last corner comes none, so that the arrows move the whole again. */
function nextHandle(canvas) {
  const next = (canvas.handle ?? -1) + 1;
  canvas.handle = next < canvas.drawing.handles.length ? next : null;
  canvas.draw();
}

function nudge(canvas, direction, { shiftKey, altKey, repeat }) {
  const { drawing } = canvas;
  const step = direction.map((sign) => sign * canvas.pixel * (shiftKey ? FAST : 1));
  const moved = ([x, y]) => [x + step[0], y + step[1]];
  const corner = drawing.handles[canvas.handle];
  if (!repeat && (corner || drawing.selected.size > 0)) drawing.remember();
  if (corner) canvas.reveal(drawing.moveCorner(corner, moved(corner), altKey));
  else if (drawing.selected.size > 0) drawing.moveSelection(step);
  else if (drawing.tool === "select") canvas.panBy(step);
  else {
    canvas.cursor = drawing.inside(moved(canvas.cursor ?? canvas.middle));
    canvas.reveal(canvas.cursor);
  }
}
