// Shows which space the server refused, since an id is hard to find among hundreds.

import { middle } from "../parts/space_shapes.js";
import { select } from "./keyboard.js";

// The API starts such a reason with the space's place in the list that was sent.
const ABOUT_A_SPACE = /^spaces\.(\d+)\S*: (.*)/;

/** Marks, selects and reveals the space that `error` is about. Gives the error to show. */
export function markRefused(canvas, sent, error) {
  const [, place, reason] = ABOUT_A_SPACE.exec(error.message) ?? [];
  const space = sent[place];
  if (!space) return error;
  select(canvas, [space]);
  canvas.drawing.update({ refused: space });
  canvas.reveal(middle(space.points));
  canvas.node.scrollIntoView({ block: "nearest" });
  return new Error(`not saved. Mend the space in red: ${reason}`);
}
