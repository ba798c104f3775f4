// Spaces as SVG, for the plan, the teacher's view and the editor.

import { el, svg } from "../dom.js";

export const outline = (points, kind = "outline") =>
  svg(`polygon.${kind}`, { points: points.join(" ") });

export function middle(points) {
  const mean = (axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  return [mean(0), mean(1)];
}

export function shortestSide(points) {
  const sides = points.map(([x, y], at) => {
    const [nextX, nextY] = points[(at + 1) % points.length];
    return Math.hypot(nextX - x, nextY - y);
  });
  // A drawn polygon may have a tiny side, which says nothing of its size.
  return Math.max(Math.min(...sides), Math.max(...sides) / 4);
}

export function shrunk(points, share) {
  const [x0, y0] = middle(points);
  return points.map(([x, y]) => [x0 + (x - x0) * share, y0 + (y - y0) * share]);
}

/** Text in the middle of a space, sized to fit it. Null if it would be under `smallest`. */
export function caption(points, text, { smallest = 0, largest = Infinity } = {}) {
  const [x, y] = middle(points);
  const size = Math.min(largest, shortestSide(points) / Math.max(3.4, text.length * 0.8));
  return size < smallest ? null : svg("text", { x, y, "font-size": size }, text);
}

/** `entries` is { class name: label }. */
export function legend(entries) {
  const items = Object.entries(entries).map(([kind, label]) =>
    el("li", el(`span.swatch.${kind}`), label),
  );
  return el("ul.legend", items);
}
