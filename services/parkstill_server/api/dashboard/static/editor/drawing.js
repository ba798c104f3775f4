// The layout being drawn, and every change that can be made to it.

import { distance, isConvex, orderCorners, splitRow } from "./rows.js";

const MOST_STEPS = 200;
// Corners this close, in the picture's pixels, are one corner that neighbours share.
const SAME_CORNER = 0.5;
export const ROW_NUMBERS = {
  count: { label: "Spaces in the row", min: 1, max: 2000 },
  first: { label: "First number", min: 0, max: 999_999 },
};

/** A change replaces `spaces` or `draft` and never alters them, so undoing keeps old ones. */
export class Drawing extends EventTarget {
  /** select, row or space. */
  tool = "select";
  spaces = [];
  /** The corners placed so far, of a row or a space that is not yet added. */
  draft = [];
  selected = new Set();
  row = { count: 10, prefix: "A", first: 1 };
  /** An id that is typed but not yet given to its space, as [from, to]. */
  renaming = null;
  /** The space that the server last refused. Changing it makes another, which ends the mark. */
  refused = null;
  /** The corner that was last moved, which has its neighbours already and takes no more along. */
  #carried = null;
  #past = [];
  #future = [];

  constructor(size, layout) {
    super();
    this.size = size;
    if (layout) this.spaces = this.#fitted(layout);
    this.saved = this.spaces;
  }

  get layout() {
    const rounded = (point) => point.map((value) => Math.round(value * 10) / 10);
    const spaces = this.spaces.map(({ id, points }) => ({ id, points: points.map(rounded) }));
    return { image_size: this.size, spaces };
  }

  get isUnsaved() {
    return this.spaces !== this.saved || this.draft.length > 0 || this.renaming !== null;
  }

  get hasRowOutline() {
    return this.tool === "row" && this.draft.length === 4;
  }

  /** Why the row's numbers, as they are typed now, make no row. */
  get rowProblem() {
    for (const [name, { label, min, max }] of Object.entries(ROW_NUMBERS)) {
      const value = this.row[name];
      if (!Number.isInteger(value) || value < min || value > max) {
        return `“${label}” must be a whole number from ${min} to ${max}.`;
      }
    }
    return null;
  }

  /** The spaces that the draft would add. */
  get preview() {
    if (this.tool === "space") {
      const id = this.#freeIds("", 1, 1)[0];
      return this.draft.length >= 3 ? [{ id, points: this.draft }] : [];
    }
    if (!this.hasRowOutline || this.rowProblem || !isConvex(this.draft)) return [];
    const ids = this.#freeIds(this.row.prefix, this.row.first, this.row.count);
    return splitRow(this.draft, this.row.count).map((points, at) => ({ id: ids[at], points }));
  }

  /** The corners that can be dragged now. Several spaces move only as a whole. */
  get handles() {
    if (this.tool !== "select") return this.draft;
    return this.selected.size === 1 ? this.#selectedCorners : [];
  }

  get #selectedCorners() {
    return this.spaces.filter(({ id }) => this.selected.has(id)).flatMap(({ points }) => points);
  }

  get canUndo() {
    return this.#past.length > 0 || this.renaming !== null;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  update(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new Event("change"));
  }

  /** Begins a step that can be undone. A whole drag is one step. */
  remember() {
    this.#past = [...this.#past.slice(1 - MOST_STEPS), this.#snapshot()];
    this.#future = [];
  }

  change(changes) {
    this.remember();
    this.update(changes);
  }

  undo() {
    // An id that is typed is the newest step, even if it could not be given.
    if (this.renaming) return this.update({ renaming: null });
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.keepTypedId();
    this.#travel(this.#future, this.#past);
  }

  placeCorner(point) {
    if (this.hasRowOutline) return;
    const draft = [...this.draft, this.inside(point)];
    this.change({ draft: this.tool === "row" && draft.length === 4 ? orderCorners(draft) : draft });
  }

  addDraft() {
    const added = this.preview;
    if (added.length === 0) return;
    const row = this.tool === "row" ? nextRow(this.row) : this.row;
    this.change({ spaces: [...this.spaces, ...added], draft: [], row });
  }

  /** Makes what is on the screen a part of `spaces`, or says why it cannot be. */
  finish() {
    this.keepTypedId();
    this.addDraft();
    if (this.hasRowOutline && this.rowProblem) throw new Error(this.rowProblem);
    if (this.draft.length > 0) throw new Error("finish the yellow outline first, or drop it");
  }

  /** Called before the selection changes. Throws if the id is taken, so that it stays in view. */
  keepTypedId() {
    if (this.renaming) this.rename(...this.renaming);
  }

  /** Begins a drag, in which the corner takes along those that it shares now. */
  grabCorner() {
    this.#carried = null;
    this.remember();
  }

  /** Neighbours that share the corner follow it, unless it moves `alone`. */
  moveCorner(from, to, alone) {
    const target = this.inside(to);
    const gathers = !alone && from !== this.#carried;
    this.#carried = target;
    const moved = (points) =>
      points.map((point) =>
        point === from || (gathers && distance(point, from) < SAME_CORNER) ? target : point,
      );
    if (this.tool !== "select") this.update({ draft: moved(this.draft) });
    else
      this.#reshape((space) =>
        alone && !this.selected.has(space.id) ? space.points : moved(space.points),
      );
    return target;
  }

  /** Stops at the picture's edge, so that no space is squeezed. */
  moveSelection(step) {
    const [dx, dy] = step.map((wanted, axis) =>
      this.#selectedCorners.reduce(
        (allowed, point) => clamp(allowed, -point[axis], this.size[axis] - point[axis]),
        wanted,
      ),
    );
    this.#reshape(({ id, points }) =>
      this.selected.has(id) ? points.map(([x, y]) => [x + dx, y + dy]) : points,
    );
  }

  deleteSelection() {
    if (this.selected.size === 0) return;
    const spaces = this.spaces.filter(({ id }) => !this.selected.has(id));
    this.change({ spaces, selected: new Set() });
  }

  rename(from, to) {
    if (to === from) return;
    if (this.spaces.some(({ id }) => id === to)) throw new Error(`there is already a space ${to}`);
    const spaces = this.spaces.map((space) => (space.id === from ? { ...space, id: to } : space));
    this.change({ spaces, selected: new Set([to]), renaming: null });
  }

  replace(layout) {
    this.change({ spaces: this.#fitted(layout), draft: [], selected: new Set() });
  }

  inside(point) {
    return point.map((value, axis) => clamp(value, 0, this.size[axis]));
  }

  #reshape(pointsOf) {
    // A space that stays as it is keeps its identity, which spares the canvas from drawing it.
    const spaces = this.spaces.map((space) => {
      const points = pointsOf(space);
      return points.every((point, at) => point === space.points[at]) ? space : { ...space, points };
    });
    this.update({ spaces });
  }

  #fitted({ image_size: size, spaces }) {
    const scaled = (point) => point.map((value, axis) => (value * this.size[axis]) / size[axis]);
    return spaces.map(({ id, points }) => ({ id, points: points.map(scaled) }));
  }

  #freeIds(prefix, first, count) {
    const taken = new Set(this.spaces.map(({ id }) => id));
    const ids = [];
    for (let number = first; ids.length < count; number++) {
      if (!taken.has(`${prefix}${number}`)) ids.push(`${prefix}${number}`);
    }
    return ids;
  }

  #snapshot() {
    const { tool, spaces, draft, selected, row } = this;
    return { tool, spaces, draft, selected, row };
  }

  #travel(from, to) {
    if (from.length === 0) return;
    to.push(this.#snapshot());
    const step = from.pop();
    // The row's fields are not steps of their own, and go back only with the row that they made.
    this.update(step.spaces === this.spaces ? { ...step, row: this.row } : step);
  }
}

export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** Row A is followed by row B. Any other prefix stays, and its numbers go on. */
function nextRow(row) {
  if (!/^[A-Y]$/.test(row.prefix)) return row;
  return { ...row, prefix: String.fromCharCode(row.prefix.charCodeAt(0) + 1) };
}
