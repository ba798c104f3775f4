// Draws the picture and the spaces on it, zoomed and panned.

import { el, fill, setAttributes, svg } from "../dom.js";
import { caption, outline } from "../parts/space_shapes.js";
import { clamp } from "./drawing.js";

const MOST_ZOOM = 24;
const [HANDLE_PX, CURSOR_PX, CAPTION_PX] = [6, 14, 15];

export class Canvas {
  /** Where the keyboard places a corner. Null while a pointer is in use. */
  cursor = null;
  /** Which of the drawing's handles the keyboard moves. */
  handle = null;
  #zoom = 1;
  #origin = [0, 0];
  #layer = svg("g");

  constructor(drawing, signal) {
    this.drawing = drawing;
    const [width, height] = drawing.size;
    this.picture = svg("image", { width, height, preserveAspectRatio: "none" });
    this.surface = svg("svg", svg("rect.blank", { width, height }), this.picture, this.#layer);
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
    const { tool, spaces, selected, draft, preview, handles, hasRowOutline } = this.drawing;
    setAttributes(this.surface, { viewBox: [...this.#origin, ...this.#span].join(" ") });
    const { pixel } = this;
    const shape = ({ id, points }, kind) =>
      svg(`g.${kind}`, { "data-id": id }, outline(points), caption(points, id, CAPTION_PX * pixel));
    const handle = ([cx, cy], at) =>
      svg(`circle.${at === this.handle ? "held" : ""}`, { cx, cy, r: HANDLE_PX * pixel });
    const reach = CURSOR_PX * pixel;
    const cross = `M${this.cursor}m${-reach},0h${2 * reach}m${-reach},${-reach}v${2 * reach}`;
    this.node.dataset.tool = tool;
    fill(
      this.#layer,
      spaces.map((space) => shape(space, selected.has(space.id) ? "drawn.selected" : "drawn")),
      preview.map((space) => shape(space, "preview")),
      svg(`${hasRowOutline ? "polygon" : "polyline"}.draft`, { points: draft.join(" ") }),
      handles.map(handle),
      this.cursor && tool !== "select" && !hasRowOutline && svg("path.cursor", { d: cross }),
    );
  }
}
