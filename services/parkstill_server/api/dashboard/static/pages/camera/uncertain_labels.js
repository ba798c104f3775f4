// The teacher's least certain crops, where a click corrects a label.

import { address, call, get } from "../../api.js";
import { el, setAttributes, svg } from "../../dom.js";
import { percent, when } from "../../format.js";
import { button } from "../../parts/buttons.js";
import { card } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";
import { outline } from "../../parts/space_shapes.js";

const NAMES = { empty: "Free", occupied: "Occupied" };
const [BATCH, MOST] = [12, 120];

/** `labelled` gives how many frames have labels. The card follows it. */
export function uncertainLabelsCard(id, lot, { signal, seconds }, labelled) {
  let [limit, shownFor] = [BATCH, labelled()];
  function showMore() {
    limit = Math.min(limit + BATCH, MOST);
    return grid.refresh();
  }
  function draw(labels) {
    if (labels.length === 0) {
      const advice = "The teacher labels frames while the camera learns, once it has spaces.";
      return emptyState("clock", "No labels are stored", advice);
    }
    const tiles = labels.map((label) => tile(id, lot, label));
    const hasMore = labels.length === limit && limit < MOST;
    return [el("ul.crops", tiles), hasMore && el("div.actions", button("Show more", showMore))];
  }
  const grid = panel(() => get(`cameras/${id}/labels/least-certain`, { limit }), draw);
  const timer = setInterval(() => {
    // Tiles must not move under the pointer or the keyboard.
    const isInUse = grid.querySelector(".crops:hover, .crops :focus-visible");
    if (signal.aborted) clearInterval(timer);
    else if (shownFor !== labelled() && !isInUse) {
      shownFor = labelled();
      grid.refresh();
    }
  }, seconds * 1000);
  const detail =
    "Optional. Say what a space really was, and the next training takes your word. " +
    "Press again to take that back.";
  return card({ title: "Least certain labels", detail }, grid);
}

function tile(id, lot, { frame, space_id, points, status, confidence, correction }) {
  const path = `cameras/${id}/frames/${frame.id}`;
  const buttons = Object.entries(NAMES).map(([value, name]) =>
    button(name, () => correct(value === correction ? null : value), { value, once: true }),
  );
  function mark() {
    for (const each of buttons) setAttributes(each, { "aria-pressed": each.value === correction });
  }
  async function correct(value) {
    await call("PUT", `${path}/correction`, { space_id, status: value });
    correction = value;
    mark();
  }
  mark();
  const name = `Space ${space_id}, ${when(frame.captured_at, lot.timezone)}`;
  const src = address(`${path}/close-up`, { space_id });
  return el(
    "li",
    el(
      "div.overlaid",
      el("img.frame", { src, alt: name, title: name, width: 192, height: 192, loading: "lazy" }),
      svg("svg", { viewBox: "0 0 1 1", "aria-hidden": true }, outline(points)),
    ),
    el("p", el("strong", space_id), el("span.muted", ` ${NAMES[status]}? ${percent(confidence)}`)),
    el("div.actions", { role: "group", "aria-label": name }, buttons),
  );
}
