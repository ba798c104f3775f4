// Each camera's spaces, drawn without its picture, so that readers may see them too.

import { get, isAdmin } from "../../api.js";
import { el, fill, setAttributes, svg } from "../../dom.js";
import { linkButton } from "../../parts/buttons.js";
import { emptyState } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";
import { caption, legend, outline, shortestSide, shrunk } from "../../parts/space_shapes.js";
import { spaceActions } from "./space_actions.js";

const STATUSES = { empty: "Free", occupied: "Occupied", unknown: "Unknown", closed: "Closed" };
const SIGNS = { unknown: "?", closed: "×" };
// A view with more spaces takes the page's whole width.
const MANY_SPACES = 200;
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

export function planPanel(lot, polling, onEdit) {
  const selected = new Set();
  let [byView, actions] = [new Map(), null];

  const load = () => Promise.all([get(`lots/${lot.id}/plan`), get(`lots/${lot.id}/spaces`)]);
  const node = panel(load, draw, polling);

  function draw([views, spaces]) {
    if (views.length === 0) return noSpaces(lot);
    byView = new Map(spaces.flatMap((space) => space.seen_as.map((name) => [name, space])));
    for (const name of selected) if (!byView.has(name)) selected.delete(name);
    // A new element, so that the old one keeps the focus until the panel has noted its place.
    actions = el("div.selection");
    drawActions();
    const key = {
      ...STATUSES,
      ...(spaces.some(isSpecial) && { special: "Accessible, charging or loading" }),
      ...(spaces.some(isShared) && { shared: "Shared between cameras" }),
    };
    return [views.map(drawView), legend(key), isAdmin() && actions];
  }

  function drawView({ camera, spaces }) {
    // The two lists are read apart, and a new layout may have come between them.
    const known = spaces.filter(({ id }) => byView.has(`${camera}:${id}`));
    const shapes = known.map(({ id, points }, at) => {
      const name = `${camera}:${id}`;
      const shape = drawSpace(id, points, byView.get(name));
      if (isAdmin()) makeSelectable(shape, name, at === 0);
      return shape;
    });
    const attributes = { viewBox: bounds(spaces), role: "group", "aria-label": `Camera ${camera}` };
    const name = isAdmin() ? el("a", { href: `#/cameras/${camera}` }, camera) : camera;
    const plan = svg(`svg.plan.${spaces.length > MANY_SPACES ? "large" : ""}`, attributes, shapes);
    return el("figure", el("figcaption", "Camera ", name), plan);
  }

  function makeSelectable(shape, name, isFirst) {
    function toggle() {
      if (!selected.delete(name)) selected.add(name);
      shape.ariaChecked = selected.has(name);
      drawActions();
    }
    function onkeydown(event) {
      const all = [...shape.parentNode.children];
      if (event.key in STEPS) all[all.indexOf(shape) + STEPS[event.key]]?.focus();
      else if ([" ", "Enter"].includes(event.key)) toggle();
      else return;
      event.preventDefault();
    }
    const state = { role: "checkbox", "aria-checked": selected.has(name) };
    setAttributes(shape, { ...state, tabindex: isFirst ? 0 : -1, onclick: toggle, onkeydown });
  }

  function drawActions() {
    const spaces = [...new Set([...selected].map((name) => byView.get(name)))];
    fill(actions, spaceActions(lot, spaces, finishEditing));
  }

  async function finishEditing() {
    selected.clear();
    const shapes = node.querySelectorAll("[aria-checked=true]");
    for (const shape of shapes) shape.ariaChecked = false;
    shapes[0]?.focus({ preventScroll: true });
    drawActions();
    await onEdit();
  }
  return node;
}

const isSpecial = (space) => space.kind !== "standard";
const isShared = (space) => space.seen_as.length > 1;

/** Shape tells the status too: a car fills an occupied space, and a sign marks the other two. */
function drawSpace(id, points, space) {
  const { status, kind, seen_as: names } = space;
  const notes = [
    STATUSES[status].toLowerCase(),
    isSpecial(space) && kind,
    isShared(space) && `shared as ${names.join(" and ")}`,
  ];
  const [side, [cx, cy]] = [shortestSide(points), shrunk(points, 0.68)[0]];
  return svg(
    `g.space.${status}.${isSpecial(space) ? "special" : ""}`,
    { role: "img", "--side": side },
    svg("title", `${id}: ${notes.filter(Boolean).join(", ")}`),
    outline(shrunk(points, 0.93)),
    status === "occupied" && outline(shrunk(points, 0.56), "car"),
    isShared(space) && svg("circle", { cx, cy, r: side / 11 }),
    caption(points, SIGNS[status] ?? id),
  );
}

function bounds(spaces) {
  const points = spaces.flatMap((space) => space.points);
  const extreme = (pick, axis) => points.reduce((best, p) => pick(best, p[axis]), points[0][axis]);
  const [left, top] = [extreme(Math.min, 0), extreme(Math.min, 1)];
  return [left, top, extreme(Math.max, 0) - left, extreme(Math.max, 1) - top].join(" ");
}

function noSpaces(lot) {
  const add = isAdmin() && linkButton("Add a camera", `#/add-camera?lot=${lot.id}`);
  return emptyState(
    "camera",
    "No spaces yet",
    "They appear once a camera's spaces are adopted.",
    add,
  );
}
