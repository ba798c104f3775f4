import { el } from "../../dom.js";
import { number, percent, plural, when } from "../../format.js";
import { badge, card, facts, table } from "../../parts/cards.js";
import { emptyState, notice } from "../../parts/feedback.js";

const SCORES = {
  "Teacher sure": ([, seen]) => percent(seen.confident_share),
  Agreement: ([, seen]) => percent(seen.agreement, 1),
  Labels: ([, seen]) => number(seen.labels),
};
const WEAKEST_SPACES = 10;

/** The training that made the release in use or, while the teacher serves, the latest. */
export function shownTraining(camera) {
  return camera.serving === "release" ? camera.release_training : camera.last_training;
}

export function gateCard(camera, lot) {
  const [title, training] = ["The gate", shownTraining(camera)];
  const { days, last_training: last } = camera;
  if (!training) {
    const advice = `After ${days} days a student is trained, and goes live if it agrees with the teacher.`;
    return card({ title }, emptyState("clock", "No training yet", advice));
  }
  const { gate } = training;
  const verdict = gate.passed ? badge("good", "Passed") : badge("warning", "Refused");
  const split = gate.unproven
    ? "Other lots"
    : `${plural(gate.training_days.length, "day")}, checked on ${gate.validation_days.length}`;
  const hours = Object.entries(gate.by_hour);
  const weakest = Object.entries(gate.by_space)
    .sort(
      ([, a], [, b]) =>
        (a.agreement ?? 1) - (b.agreement ?? 1) || a.confident_share - b.confident_share,
    )
    .slice(0, WEAKEST_SPACES);
  const laterRefusal = gate.passed && !last.gate.passed;
  return card(
    { title, detail: training.release && `Release ${training.release}`, actions: verdict },
    el("p", gate.reason),
    facts(
      ["Finished", when(training.finished_at, lot.timezone)],
      ["Trained on", split],
      ["Teacher sure of", `${percent(gate.confident_share)} of labels`],
    ),
    el("details", el("summary", "By hour"), table({ Hour: ([h]) => `${h}:00`, ...SCORES }, hours)),
    el(
      "details",
      el("summary", "Weakest spaces"),
      table({ Space: ([id]) => id, ...SCORES }, weakest),
    ),
    laterRefusal &&
      notice(
        "warning",
        `A later student was refused on ${when(last.finished_at, lot.timezone)}.`,
        last.gate.reason,
      ),
  );
}
