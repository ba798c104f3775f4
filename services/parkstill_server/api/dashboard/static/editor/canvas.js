// Draws the picture and the spaces on it, zoomed and panned.

import { el, fill, setAttributes, svg } from "../dom.js";
import { caption, outline } from "../parts/space_shapes.js";
import { clamp } from "./drawing.js";

const MOST_ZOOM = 24;
const [HANDLE_PX, CURSOR_PX] = [6, 14];
const CAPTION_PX = { smallest: 7, largest: 15 };

export class Canvas {
  /** Where the keyboard places a corner. Null while a pointer is in use. */
  cursor = null;
  /** Which of the drawing's handles the keyboard moves. */
  handle = null;
  #zoom = 1;
  #origin = [0, 0];
  #spaces = svg("g");
  #overlay = svg("g");
  /** The element of each space in view, and the scale that they were made for. */
  #drawn = { shapes: new Map(), pixel: null };

  constructor(drawing, signal) {
    this.drawing = drawing;
    const [width, height] = drawing.size;
    this.picture = svg("image", { width, height, preserveAspectRatio: "none" });
    this.surface = svg(
      "svg",
      svg("rect.blank", { width, height }),
      this.picture,
      this.#spaces,
      this.#overlay,
    );
    const attributes = { tabindex: 0, role: "application", "aria-label": "Picture with spaces" };
    this.node = el("div.canvas", { ...attributes, "--ratio": width / height }, this.surface);
    drawing.addEventListener("change", () => this.draw());
    const resizing = new ResizeObserver(() => this.draw());
    resizing.observe(this.node);
    signal.addEventListener("abort", () => resizing.disconnect());
  }

  /** How many of the picture's pixels one pixel of the screen covers. */
  get pixel() {
    return 1 / (this.surface.getScreenCTM()?.a || 1);
  }

  get middle() {
    return this.#origin.map((value, axis) => value + this.#span[axis] / 2);
  }

  get #span() {
    return this.drawing.size.map((side) => side / this.#zoom);
  }

  pointOf({ clientX, clientY }) {
    const toPicture = this.surface.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toPicture);
    return [x, y];
  }

  /** The point `about` stays where it is on the screen. */
  zoomBy(factor, about = this.cursor ?? this.middle) {
    const before = this.#zoom;
    this.#zoom = clamp(before * factor, 1, MOST_ZOOM);
    this.panBy(
      about.map((value, axis) => (value - this.#origin[axis]) * (1 - before / this.#zoom)),
    );
  }

  panBy(step) {
    this.#origin = this.#origin.map((value, axis) =>
      clamp(value + step[axis], 0, this.drawing.size[axis] - this.#span[axis]),
    );
    this.draw();
  }

  /** Pans just far enough for the point to be in view. */
  reveal(point) {
    const beyond = (value, axis) =>
      value - clamp(value, this.#origin[axis], this.#origin[axis] + this.#span[axis]);
    this.panBy(point.map(beyond));
  }

  draw() {
    const { tool, draft, preview, handles, hasRowOutline } = this.drawing;
    setAttributes(this.surface, { viewBox: [...this.#origin, ...this.#span].join(" ") });
    const { pixel } = this;
    this.#drawSpaces(pixel);
    const handle = ([cx, cy], at) =>
      svg(`circle.${at === this.handle ? "held" : ""}`, { cx, cy, r: HANDLE_PX * pixel });
    const reach = CURSOR_PX * pixel;
    const cross = `M${this.cursor}m${-reach},0h${2 * reach}m${-reach},${-reach}v${2 * reach}`;
    this.node.dataset.tool = tool;
    fill(
      this.#overlay,
      preview.map((space) => shapeOf(space, "preview", pixel)),
      svg(`${hasRowOutline ? "polygon" : "polyline"}.draft`, { points: draft.join(" ") }),
      handles.map(handle),
      this.cursor && tool !== "select" && !hasRowOutline && svg("path.cursor", { d: cross }),
    );
  }

  /** Only those in view that have changed, since making a thousand takes longer than a frame. */
  #drawSpaces(pixel) {
    const { left, top, right, bottom } = this.surface.getBoundingClientRect();
    const low = this.pointOf({ clientX: left, clientY: top });
    const high = this.pointOf({ clientX: right, clientY: bottom });
    const spans = (points, axis) =>
      points.some((point) => point[axis] >= low[axis]) &&
      points.some((point) => point[axis] <= high[axis]);
    const before = this.#drawn;
    const shapes = new Map();
    for (const space of this.drawing.spaces) {
      if (!spans(space.points, 0) || !spans(space.points, 1)) continue;
      const kept = before.pixel === pixel && before.shapes.get(space);
      const shape = kept || this.#spaces.appendChild(shapeOf(space, "drawn", pixel));
      shape.classList.toggle("selected", this.drawing.selected.has(space.id));
      shape.classList.toggle("refused", space === this.drawing.refused);
      shapes.set(space, shape);
    }
    for (const [space, shape] of before.shapes) if (shapes.get(space) !== shape) shape.remove();
    this.#drawn = { shapes, pixel };
  }
}

function shapeOf({ id, points }, kind, pixel) {
  const sizes = { smallest: CAPTION_PX.smallest * pixel, largest: CAPTION_PX.largest * pixel };
  const name = caption(points, id, sizes) ?? svg("title", id);
  return svg(`g.${kind}`, { "data-id": id }, outline(points), name);
}
