// Mouse, pen and touch: a click places or selects, and a drag moves.

import { setAttributes } from "../dom.js";
import { reportingFailure } from "../parts/buttons.js";
import { followPinch } from "./pinch.js";
import { distance } from "./rows.js";

// In screen pixels: how far a click may slip, and how near to a corner it must be.
const SLIP = 4;
const REACH = { mouse: 10, pen: 12, touch: 22 };
const ZOOM_PER_WHEEL_PIXEL = 0.002;

export function followPointer(canvas) {
  let gesture = null;
  followPinch(canvas, () => (gesture = null));

  function onpointerdown(event) {
    if (!event.isPrimary || event.button > 1) return;
    canvas.drawing.keepTypedId();
    canvas.cursor = canvas.handle = null;
    gesture = { start: [event.clientX, event.clientY], ...gestureFor(canvas, event) };
    canvas.node.setPointerCapture(event.pointerId);
  }

  function onpointermove(event) {
    if (!gesture || !event.isPrimary) return;
    if (!gesture.dragging) {
      if (distance(gesture.start, [event.clientX, event.clientY]) < SLIP) return;
      gesture.dragging = true;
      gesture.begin?.();
    }
    gesture.drag(canvas.pointOf(event), event);
  }

  function onpointerup(event) {
    if (!event.isPrimary) return;
    if (gesture && !gesture.dragging) gesture.click?.();
    gesture = null;
  }

  function onwheel(event) {
    event.preventDefault();
    canvas.zoomBy(Math.exp(-event.deltaY * ZOOM_PER_WHEEL_PIXEL), canvas.pointOf(event));
  }

  const onpointercancel = () => (gesture = null);
  setAttributes(canvas.node, {
    onpointerdown: (event) => reportingFailure(() => onpointerdown(event)),
    onpointermove,
    onpointerup,
    onpointercancel,
    onwheel,
  });
}

/** What a press will do, by what lies under it: { begin?, drag, click? }. */
function gestureFor(canvas, event) {
  const { drawing } = canvas;
  let at = canvas.pointOf(event);
  const pan = (to) => canvas.panBy([at[0] - to[0], at[1] - to[1]]);
  if (event.button === 1) return { drag: pan };

  const begin = () => drawing.remember();
  let corner = nearest(
    drawing.handles,
    at,
    (REACH[event.pointerType] ?? REACH.mouse) * canvas.pixel,
  );
  if (corner) {
    const closesSpace = drawing.tool === "space" && corner === drawing.draft[0];
    return {
      begin: () => drawing.grabCorner(),
      drag: (to, { altKey }) => (corner = drawing.moveCorner(corner, to, altKey)),
      click: () => closesSpace && drawing.addDraft(),
    };
  }
  if (drawing.tool !== "select") return { drag: pan, click: () => drawing.placeCorner(at) };

  // Not the event's target, which is gone if this press gave its space a typed id.
  const pressed = document.elementFromPoint(event.clientX, event.clientY);
  const id = pressed?.closest("[data-id]")?.dataset.id;
  function click() {
    const selected = new Set(event.shiftKey ? drawing.selected : []);
    if (id !== undefined && !selected.delete(id)) selected.add(id);
    drawing.update({ selected });
  }
  // Only a selected space moves, so that panning over a crowded picture disturbs nothing.
  if (!drawing.selected.has(id)) return { drag: pan, click };
  function drag(to) {
    drawing.moveSelection([to[0] - at[0], to[1] - at[1]]);
    at = to;
  }
  return { begin, drag, click };
}

function nearest(points, to, reach) {
  const near = points.filter((point) => distance(point, to) <= reach);
  return near.sort((a, b) => distance(a, to) - distance(b, to))[0];
}
