// Two fingers zoom and pan the picture.

import { middle } from "../parts/space_shapes.js";
import { distance } from "./rows.js";

/** `onPinch` is called as a second finger lands, so that the first places and drags nothing. */
export function followPinch(canvas, onPinch) {
  const fingers = new Map();
  const inPicture = ([clientX, clientY]) => canvas.pointOf({ clientX, clientY });

  function land(event) {
    if (event.pointerType !== "touch") return;
    if (event.isPrimary) fingers.clear();
    fingers.set(event.pointerId, [event.clientX, event.clientY]);
    if (fingers.size === 1) return;
    // Zooming draws the spaces again, and the one under this finger would take its events away.
    canvas.node.setPointerCapture(event.pointerId);
    onPinch();
  }

  function move(event) {
    if (!fingers.has(event.pointerId)) return;
    const before = [...fingers.values()];
    fingers.set(event.pointerId, [event.clientX, event.clientY]);
    const after = [...fingers.values()];
    if (fingers.size !== 2 || distance(...before) === 0 || distance(...after) === 0) return;
    const held = inPicture(middle(before));
    canvas.zoomBy(distance(...after) / distance(...before), held);
    const reached = inPicture(middle(after));
    canvas.panBy([held[0] - reached[0], held[1] - reached[1]]);
  }

  const lift = (event) => fingers.delete(event.pointerId);
  canvas.node.addEventListener("pointerdown", land);
  canvas.node.addEventListener("pointermove", move);
  canvas.node.addEventListener("pointerup", lift);
  canvas.node.addEventListener("pointercancel", lift);
}
