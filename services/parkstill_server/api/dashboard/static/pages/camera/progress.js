import { el } from "../../dom.js";
import { number } from "../../format.js";
import { figures } from "../../parts/cards.js";

export function progressSummary(camera) {
  const { days_labelled: labelled, ...counts } = camera.progress;
  const pips = Array.from({ length: camera.days }, (_, at) =>
    el(at < labelled || camera.serving === "release" ? "span.done" : "span"),
  );
  const [occupied, empty] = [counts.confident_occupied, counts.confident_empty];
  return figures(
    ["Learning", day(camera), el("span.pips", { "aria-hidden": true }, pips)],
    [
      "Frames labelled",
      number(counts.frames_labelled),
      `${number(counts.frames_waiting)} waiting, ${number(counts.frames_unusable)} unusable`,
    ],
    [
      "Confident labels",
      number(occupied + empty),
      `${number(occupied)} occupied, ${number(empty)} free`,
    ],
    ["Judged by", ...judge(camera)],
  );
}

function day({ state, learning, days, progress: { days_labelled: labelled } }) {
  if (state === "needs_layout") return "Its spaces";
  if (state === "live") return learning === "collecting" ? "Gathering crops" : "Done";
  if (learning === "retraining") return "Retraining";
  // A refusal at the gate makes it go on past its days.
  return labelled > days ? `Day ${labelled}` : `Day ${labelled} of ${days}`;
}

function judge({ state, serving, release }) {
  if (serving === "nothing") return ["Nobody", "until its spaces are adopted"];
  if (serving === "release") return ["Student", `release ${release}`];
  return ["Teacher", state === "training" ? "while a student trains" : "on the server"];
}
