// One crop at a time, marked by keyboard. The page is never told what a model said.

import { address, call, get } from "../api.js";
import { el, fill, svg } from "../dom.js";
import { number, plural } from "../format.js";
import { button, linkButton } from "../parts/buttons.js";
import { card, heading } from "../parts/cards.js";
import { emptyState, notice } from "../parts/feedback.js";
import { outline } from "../parts/space_shapes.js";

const MARKS = [
  ["f", "Free", "empty"],
  ["o", "Occupied", "occupied"],
  ["c", "Can't tell", "cannot_tell"],
];

export default async function markingPage({ query, signal }) {
  const scope = { lot: query.get("lot"), camera: query.get("camera") };
  const toLot = scope.lot ? `#/lots/${scope.lot}` : "#/";
  const back = scope.camera ? `#/cameras/${scope.camera}` : toLot;
  const [stage, progress] = [el("div"), el("p.muted", { role: "status" })];
  const [marked, skipped] = [[], new Set()];
  let { checks, waiting } = await get("spot-checks", scope);
  // Null while a picture loads, so that no key marks a crop that was not seen.
  let shown = null;
  let isSending = false;

  const pathOf = ({ camera, id }) => `cameras/${camera}/spot-checks/${id}`;

  function setShown(check) {
    shown = check;
    for (const each of markButtons) each.ariaDisabled = check ? null : true;
  }

  async function send(check, mark) {
    isSending = true;
    try {
      await call("PUT", `${pathOf(check)}/mark`, { mark });
    } finally {
      isSending = false;
    }
  }

  async function give(mark) {
    if (!shown || isSending) return;
    await send(shown, mark);
    marked.push(checks.shift());
    waiting -= 1;
    await showNext();
  }

  async function undo() {
    if (marked.length === 0 || isSending) return;
    await send(marked.at(-1), null);
    checks.unshift(marked.pop());
    waiting += 1;
    await showNext();
  }

  async function showNext() {
    setShown(null);
    if (checks.length === 0) {
      ({ checks, waiting } = await get("spot-checks", scope));
      checks = checks.filter(({ id }) => !skipped.has(id));
    }
    fill(progress, `${number(marked.length)} marked, ${plural(waiting, "crop")} waiting`);
    for (const each of markButtons) each.hidden = checks.length === 0;
    fill(stage, checks.length > 0 ? picture(checks[0]) : finished());
  }

  function picture(check) {
    const node = el(
      "div.overlaid",
      el("img.frame", {
        src: address(`${pathOf(check)}/image`),
        alt: "The space to mark",
        width: 160,
        height: 160,
        onload: () => check === checks[0] && setShown(check),
        onerror: () => fill(node, notice("warning", null, "This crop did not load.", skip(check))),
      }),
      svg("svg", { viewBox: "0 0 1 1", "aria-hidden": true }, outline(check.points)),
    );
    return node;
  }

  function skip(check) {
    return button("Skip it", () => {
      skipped.add(check.id);
      checks = checks.filter((each) => each !== check);
      return showNext();
    });
  }

  function finished() {
    const advice = "Crops arrive through the day from live cameras that have spot checks on.";
    const onward = linkButton("See the accuracy", back, { kind: "primary" });
    return emptyState("good", "Nothing is waiting", advice, onward);
  }

  const byKey = new Map();
  function keyed(key, label, action) {
    const made = button([label, el("kbd", { "aria-hidden": true }, key.toUpperCase())], action, {
      "aria-keyshortcuts": key,
    });
    byKey.set(key, made);
    return made;
  }
  const markButtons = MARKS.map(([key, label, mark]) => keyed(key, label, () => give(mark)));
  const controls = el("div.actions", markButtons, keyed("u", "Undo", undo));
  function onKey({ key, repeat, ctrlKey, metaKey, altKey }) {
    const isPlain = !(repeat || ctrlKey || metaKey || altKey);
    if (isPlain && !document.querySelector("dialog")) byKey.get(key.toLowerCase())?.click();
  }
  addEventListener("keydown", onKey, { signal });
  await showNext();

  const detail =
    "Is a vehicle parked in the outlined space? Choose Can't tell only if you would have to guess.";
  const content = [
    heading({ title: "Spot checks", trail: [[scope.camera ?? scope.lot ?? "Lots", back]] }),
    card({ title: "Mark each crop", detail }, el("div.marking", stage, controls, progress)),
  ];
  return { title: "Spot checks", content };
}
