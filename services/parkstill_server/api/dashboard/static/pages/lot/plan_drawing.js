// One camera's spaces as SVG. Ids, signs and hatching keep their size however far a space is.

import { svg } from "../../dom.js";
import { icon } from "../../parts/icons.js";
import { middle, outline, shortestSide, shrunk } from "../../parts/space_shapes.js";

export const STATUSES = {
  empty: "Free",
  occupied: "Occupied",
  unknown: "Unknown",
  closed: "Closed",
};
export const isSpecial = (space) => space.kind !== "standard";
export const isShared = (space) => space.seen_as.length > 1;

// In pixels on the screen.
const [SMALLEST_ID, LARGEST_ID] = [10, 14];
const [TILE_HEIGHT, WIDEST_GRID] = [44, 560];
// Over the size of the type.
const LETTER_WIDTH = 0.65;
let plansMade = 0;

/** `onFit` is told how many ids are left out, each time that the plan's size changes. */
export function drawPlan(label, outlines, shapes, onFit) {
  const id = `unseen-${++plansMade}`;
  const attributes = { viewBox: bounds(outlines), role: "group", "aria-label": label };
  const hatching = svg(
    "pattern",
    { id, width: 5, height: 5, patternUnits: "userSpaceOnUse" },
    svg("rect", { width: 5, height: 5 }),
    svg("path", { d: "M1,0V5" }),
  );
  const plan = svg("svg.plan", { ...attributes, "--unseen": `url(#${id})` }, hatching, shapes);
  function fit() {
    if (!plan.isConnected) return;
    const scale = plan.getScreenCTM().a;
    plan.style.setProperty("--pixel", 1 / scale);
    hatching.setAttribute("patternTransform", `rotate(45) scale(${1 / scale})`);
    for (const text of plan.querySelectorAll("text")) {
      const size = Math.min(LARGEST_ID, text.dataset.room * scale);
      text.setAttribute("font-size", size / scale);
      text.classList.toggle("cramped", size < SMALLEST_ID);
    }
    onFit(plan.querySelectorAll(".cramped").length);
  }
  new ResizeObserver(fit).observe(plan);
  return plan;
}

/** The same spaces as equal tiles, in their layout's order. */
export function asGrid(outlines) {
  const letters = outlines.reduce((most, { id }) => Math.max(most, id.length), 3);
  const [width, height] = [letters * LARGEST_ID * LETTER_WIDTH + 18, TILE_HEIGHT];
  const across = Math.max(1, Math.floor(Math.min(innerWidth - 64, WIDEST_GRID) / width));
  return outlines.map(({ id }, at) => {
    const [x, y] = [(at % across) * width, Math.floor(at / across) * height];
    const corner = (right, down) => [x + right * width, y + down * height];
    return { id, points: [corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 1)] };
  });
}

/** Shape tells the status too: a car fills an occupied space, and an unknown one is hatched. */
export function drawSpace({ id, points }, space) {
  const { status, kind, seen_as: names } = space;
  const notes = [
    STATUSES[status].toLowerCase(),
    isSpecial(space) && kind,
    isShared(space) && `shared as ${names.join(" and ")}`,
  ];
  const [x, y] = middle(points);
  const corners = shrunk(points, 0.85).sort((a, b) => a[0] + a[1] - b[0] - b[1]);
  const sign = ([left, top], ...content) => svg("g.sign", { "--x": left, "--y": top }, content);
  return svg(
    `g.space.${status}.${kind}`,
    { role: "img", "--side": shortestSide(points) },
    svg("title", `${id}: ${notes.filter(Boolean).join(", ")}`),
    outline(shrunk(points, 0.93)),
    status === "occupied" && outline(shrunk(points, 0.56), "car"),
    isShared(space) && sign(corners.at(-1), svg("circle", { r: 3 })),
    isSpecial(space) && sign(corners[0], kindSign(kind)),
    svg("text", { x, y, "data-room": roomFor(id, points) }, id),
  );
}

/** Drawn round the origin, in pixels. */
export function kindSign(kind) {
  const box = { x: -8, y: -8, width: 16, height: 16, rx: 3 };
  const symbol = svg("g", { transform: "translate(-7 -7) scale(0.583)" }, ...icon(kind).children);
  return svg(`g.kind-sign.${kind}`, svg("rect", box), symbol);
}

/** The largest type in which a text fits across the middle of an outline. */
function roomFor(text, points) {
  const centre = middle(points);
  const [across, down] = [0, 1].map((axis) => {
    const other = 1 - axis;
    const crossings = points.flatMap((from, at) => {
      const to = points[(at + 1) % points.length];
      const share = (centre[other] - from[other]) / (to[other] - from[other]);
      return share >= 0 && share <= 1 ? [from[axis] + share * (to[axis] - from[axis])] : [];
    });
    return Math.max(...crossings) - Math.min(...crossings);
  });
  return 0.8 * Math.min(down, across / (LETTER_WIDTH * text.length));
}

function bounds(outlines) {
  const points = outlines.flatMap((space) => space.points);
  const extreme = (pick, axis) => points.reduce((best, p) => pick(best, p[axis]), points[0][axis]);
  const [left, top] = [extreme(Math.min, 0), extreme(Math.min, 1)];
  return [left, top, extreme(Math.max, 0) - left, extreme(Math.max, 1) - top].join(" ");
}
