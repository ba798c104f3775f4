// Each camera's spaces, drawn without its picture, so that readers may see them too.

import { get, isOperator } from "../../api.js";
import { el, fill, setAttributes, svg } from "../../dom.js";
import { plural, words } from "../../format.js";
import { choices, linkButton } from "../../parts/buttons.js";
import { emptyState } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";
import { remember, remembered } from "../../parts/remembered.js";
import { legend } from "../../parts/space_shapes.js";
import { asGrid, drawPlan, drawSpace, isShared, isSpecial, kindSign } from "./plan_drawing.js";
import { shareByIdButton } from "./sharing.js";
import { spaceActions } from "./space_actions.js";

const LOOKS = { plan: "Plan", grid: "Grid" };
const KEY = { empty: "Free", occupied: "Occupied", unseen: "Unknown", closed: "Closed" };
// A view with more spaces takes the page's whole width.
const MANY_SPACES = 200;
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** Its `picker` chooses between the camera's own view and equal tiles. */
export function planPanel(lot, polling, onEdit) {
  // Spaces as their cameras name them, in the order of their selection.
  const selected = new Set();
  let [byView, shapes, actions] = [new Map(), new Map(), null];
  let look = remembered("spaces", Object.keys(LOOKS)) ?? "plan";

  const load = () => Promise.all([get(`lots/${lot.id}/plan`), get(`lots/${lot.id}/spaces`), look]);
  const node = panel(load, draw, polling);
  const picker = choices("Show spaces as", LOOKS, look, (chosen) => {
    remember("spaces", (look = chosen));
    return node.refresh();
  });

  function draw([views, spaces]) {
    if (views.length === 0) return noSpaces(lot);
    byView = new Map(spaces.flatMap((space) => space.seen_as.map((name) => [name, space])));
    shapes = new Map();
    for (const name of selected) if (!byView.has(name)) selected.delete(name);
    // A new element, so that the old one keeps the focus until the panel has noted its place.
    actions = el("div.actions.selection");
    drawActions();
    return [views.map(drawView), drawKey(spaces), isOperator() && actions];
  }

  function drawView({ camera, camera_name: title, spaces }) {
    const outlines = look === "grid" ? asGrid(spaces) : spaces;
    // The two lists are read apart, and a new layout may have come between them.
    const known = outlines.filter(({ id }) => byView.has(`${camera}:${id}`));
    const names = known.map(({ id }) => `${camera}:${id}`);
    const drawn = names.map((name, at) => {
      shapes.set(name, drawSpace(known[at], byView.get(name)));
      if (isOperator()) makeSelectable(names, at);
      return shapes.get(name);
    });
    const note = el("span");
    const onFit = (left) => fill(note, left > 0 && `. Grid shows ${plural(left, "more id")}.`);
    const plan = drawPlan(`Camera ${title}`, outlines, drawn, onFit);
    plan.classList.toggle("grid", look === "grid");
    plan.classList.toggle("large", look === "plan" && spaces.length > MANY_SPACES);
    plan.style.setProperty("--width", `${plan.viewBox.baseVal.width}px`);
    const name = isOperator() ? el("a", { href: `#/cameras/${camera}` }, title) : title;
    // The id too, since a space goes by `camera:space`.
    const id = title !== camera && ` (${camera})`;
    return el("figure", el("figcaption", "Camera ", name, id, note), plan);
  }

  /** `names` are one camera's. Shift takes all from the space selected last to this one. */
  function makeSelectable(names, at) {
    function toggle({ shiftKey }) {
      const from = shiftKey ? names.indexOf([...selected].at(-1)) : -1;
      if (from >= 0) {
        const run = names.slice(Math.min(from, at), Math.max(from, at) + 1);
        for (const name of from < at ? run : run.reverse()) selected.add(name);
      } else if (!selected.delete(names[at])) selected.add(names[at]);
      for (const name of names) shapes.get(name).ariaChecked = selected.has(name);
      drawActions();
    }
    function onkeydown(event) {
      if (event.key in STEPS) shapes.get(names[at + STEPS[event.key]])?.focus();
      else if ([" ", "Enter"].includes(event.key)) toggle(event);
      else return;
      event.preventDefault();
    }
    const state = { role: "checkbox", "aria-checked": selected.has(names[at]) };
    const tabindex = at === 0 ? 0 : -1;
    setAttributes(shapes.get(names[at]), { ...state, tabindex, onclick: toggle, onkeydown });
  }

  function drawActions() {
    const picked = new Map([...selected].map((name) => [name, byView.get(name)]));
    const byId = picked.size === 0 && shareByIdButton(lot, byView, onEdit);
    fill(actions, spaceActions(lot, picked, finishEditing), byId);
  }

  async function finishEditing() {
    selected.clear();
    const checked = node.querySelectorAll("[aria-checked=true]");
    for (const shape of checked) shape.ariaChecked = false;
    checked[0]?.focus({ preventScroll: true });
    drawActions();
    await onEdit();
  }
  return Object.assign(node, { picker });
}

function drawKey(spaces) {
  const key = legend({
    ...KEY,
    ...(spaces.some(isShared) && { shared: "Shared between cameras" }),
  });
  for (const kind of new Set(spaces.filter(isSpecial).map((space) => space.kind))) {
    const sign = svg("svg", { viewBox: "-8 -8 16 16", width: 16, height: 16 }, kindSign(kind));
    key.append(el("li", sign, words(kind)));
  }
  return key;
}

function noSpaces(lot) {
  const add = isOperator() && linkButton("Add a camera", `#/add-camera?lot=${lot.id}`);
  return emptyState(
    "camera",
    "No spaces yet",
    "They appear once a camera's spaces are adopted.",
    add,
  );
}
