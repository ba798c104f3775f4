// The panel beside the picture: what to do next, and the settings of what is drawn or selected.

import { el, fill } from "../dom.js";
import { plural } from "../format.js";
import { button } from "../parts/buttons.js";
import { notice } from "../parts/feedback.js";
import { field, form, input } from "../parts/forms.js";
import { ROW_NUMBERS } from "./drawing.js";
import { chooseTool } from "./keyboard.js";
import { turned } from "./rows.js";

export function inspector(canvas) {
  const { drawing } = canvas;
  const [advice, controls] = [el("div", { role: "status" }), el("div.stack")];
  let shown, isTyping;
  function draw() {
    const text = adviceFor(drawing);
    if (text !== advice.textContent) fill(advice, notice("info", null, text));
    // Drawn again only for a new subject, or a field would lose its focus at each keystroke.
    const { tool, selected, hasRowOutline, preview, draft } = drawing;
    const stage = hasRowOutline || [preview.length, draft.length > 0];
    const subject = JSON.stringify([tool, [...selected], stage]);
    const wasUndone = isTyping && !drawing.renaming && !controls.contains(document.activeElement);
    isTyping = drawing.renaming !== null;
    if (subject === shown && !wasUndone) return;
    shown = subject;
    isTyping = false;
    drawing.renaming = null;
    fill(controls, controlsFor(canvas));
  }
  drawing.addEventListener("change", draw);
  draw();
  return el("div.stack", advice, controls);
}

function adviceFor({ tool, draft, selected, preview, hasRowOutline, rowProblem }) {
  if (hasRowOutline) {
    if (rowProblem) return rowProblem;
    return preview.length
      ? "Set the number of spaces, and drag the corners until the lines meet the paint."
      : "This outline has a dent or a twist. Drag a corner to mend it.";
  }
  if (tool === "row") {
    return `Click the four outer corners of a row, starting at its first space: ${draft.length} of 4.`;
  }
  if (tool === "space") return "Click round one space, then on its first corner again.";
  if (selected.size > 1) return "Drag any of the selected spaces to move them all.";
  return selected.size
    ? "Drag a corner, and its neighbours follow unless Alt is held. Drag the middle to move it."
    : "Click a space to select it, with Shift for several. Drag to pan, and scroll or pinch to zoom.";
}

function controlsFor(canvas) {
  const { drawing } = canvas;
  // The control that was used is about to go, so the keyboard returns to the picture.
  const thenDraw = (action) => (values) => {
    action(values);
    canvas.node.focus({ preventScroll: true });
  };
  const add = thenDraw(() => drawing.addDraft());
  const drop = button(
    "Drop",
    thenDraw(() => chooseTool(canvas, drawing.tool)),
  );
  if (drawing.hasRowOutline) {
    const turn = button("Turn", () => drawing.change({ draft: turned(drawing.draft) }), {
      title: "Split the row the other way",
    });
    return form(rowFields(drawing), "Add row", add, { beside: [turn, drop] });
  }
  if (drawing.preview.length > 0) return form(null, "Add space", add, { beside: drop });
  if (drawing.draft.length > 0) return el("div.actions", drop);
  if (drawing.selected.size === 0) return null;

  const removal = `Delete ${plural(drawing.selected.size, "space")}`;
  const remove = button(
    removal,
    thenDraw(() => drawing.deleteSelection()),
    { kind: "danger" },
  );
  if (drawing.selected.size > 1) return el("div.actions", remove);
  const [id] = drawing.selected;
  const name = input("name", { value: id, required: true, maxlength: 64, pattern: ".*\\S.*" });
  name.addEventListener("input", () => {
    const typed = name.value.trim();
    drawing.update({ renaming: typed && typed !== id ? [id, typed] : null });
  });
  const rename = thenDraw((values) => drawing.rename(id, values.name.trim()));
  const named = field("Space id", name, "History and feeds use this id.");
  return form(named, "Rename", rename, { kind: "", beside: remove });
}

function rowFields(drawing) {
  function setting(name, attributes) {
    const control = input(name, { ...attributes, value: drawing.row[name] });
    control.addEventListener("input", () => {
      const value = control.type === "number" ? control.valueAsNumber : control.value.trim();
      drawing.update({ row: { ...drawing.row, [name]: Number.isNaN(value) ? null : value } });
    });
    return control;
  }
  function whole(name) {
    const { label, min, max } = ROW_NUMBERS[name];
    return field(label, setting(name, { type: "number", required: true, min, max }));
  }
  return [
    whole("count"),
    el("div.field-row", field("Prefix", setting("prefix", { maxlength: 50 })), whole("first")),
  ];
}
