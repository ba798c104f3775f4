// Splits a row's outline into equal spaces, as the camera sees them.

import { middle } from "../parts/space_shapes.js";

/** Four corners in any order, put in order round the row with a long side first. */
export function orderCorners(corners) {
  const [x0, y0] = middle(corners);
  const angle = ([x, y]) => Math.atan2(y - y0, x - x0);
  const round = corners.toSorted((a, b) => angle(a) - angle(b));
  // Numbering starts at the corner that was placed first.
  const start = round.indexOf(corners[0]);
  const [a, b, c, d] = round.map((_, at) => round[(start + at) % 4]);
  const isLong = distance(a, b) + distance(d, c) >= distance(a, d) + distance(b, c);
  return isLong ? [a, b, c, d] : turned([a, b, c, d]);
}

/** The same outline, split the other way. */
export function turned([a, b, c, d]) {
  return [a, d, c, b];
}

/** Only such an outline can be a rectangle on the ground. */
export function isConvex(corners) {
  const turns = corners.map(([x, y], at) => {
    const [[x1, y1], [x2, y2]] = [corners[(at + 1) % 4], corners[(at + 2) % 4]];
    return Math.sign((x1 - x) * (y2 - y1) - (y1 - y) * (x2 - x1));
  });
  return turns.every((turn) => turn !== 0 && turn === turns[0]);
}

/** Spaces of equal width on the ground, so the far ones are narrower in the picture. */
export function splitRow(corners, count) {
  const project = fromUnitSquare(corners);
  return Array.from({ length: count }, (_, at) => {
    const [from, to] = [at / count, (at + 1) / count];
    return [project(from, 0), project(to, 0), project(to, 1), project(from, 1)];
  });
}

export function distance([x0, y0], [x1, y1]) {
  return Math.hypot(x1 - x0, y1 - y0);
}

/** The projective map that takes (0, 0), (1, 0), (1, 1) and (0, 1) to the corners. */
function fromUnitSquare([[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [skewX, skewY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (skewX * (y3 - y2) - (x3 - x2) * skewY) / determinant;
  const h = ((x1 - x2) * skewY - skewX * (y1 - y2)) / determinant;
  return (u, v) => {
    const depth = g * u + h * v + 1;
    const mix = (p0, p1, p3) => (p0 + (p1 - p0 + g * p1) * u + (p3 - p0 + h * p3) * v) / depth;
    return [mix(x0, x1, x3), mix(y0, y1, y3)];
  };
}
