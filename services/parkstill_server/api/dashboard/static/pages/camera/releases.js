import { call } from "../../api.js";
import { el } from "../../dom.js";
import { number, percent, when } from "../../format.js";
import { interval } from "../../parts/accuracy.js";
import { button, csvLink } from "../../parts/buttons.js";
import { badge, card, table } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { ask } from "../../parts/forms.js";

export function releasesCard(camera, releases, lot, refresh) {
  const columns = {
    Release: ({ number: which, size, sha256 }) =>
      el("strong", { title: `${number(Math.round(size / 1000))} kB, SHA-256 ${sha256}` }, which),
    Made: (release) =>
      noted(when(release.created_at, lot.timezone), release.automatic && "by itself"),
    "Agreement at the gate": ({ gate_agreement: agreement, gate_wrong, gate_unknown }) =>
      noted(
        percent(agreement, 1),
        gate_wrong !== null &&
          `${percent(gate_wrong, 1)} wrong, ${percent(gate_unknown, 1)} unknown`,
      ),
    Accuracy: (release) => noted(percent(release.accuracy, 1), interval(release)),
    "": (release) => {
      if (release.current && camera.serving === "release") return badge("good", "In use");
      const verb = release.number < camera.release ? "Roll back" : "Use";
      return button(verb, () => choose(camera, release, verb).then(refresh));
    },
  };
  const disabled = ["needs_layout", "training"].includes(camera.state);
  const actions = [
    button("Retrain now", () => retrain(camera).then(refresh), { disabled }),
    csvLink("releases", `cameras/${camera.id}/releases`),
  ];
  const advice = "Each student that passes the gate is kept here.";
  const none = emptyState("clock", "No release yet", advice);
  return card({ title: "Releases", actions }, table(columns, releases.toReversed(), none));
}

function noted(value, note) {
  return el("div", value, note && el("div.muted", note));
}

function choose({ id, state }, release, verb) {
  const effect = el(
    "p",
    "The camera runs it from its next poll. No release is deleted.",
    state === "training" && " This cancels the training that is under way.",
    state === "onboarding" && " This stops the camera's learning from new days.",
  );
  const send = () => call("PUT", `cameras/${id}/release`, { number: release.number });
  return ask(`Run release ${release.number}?`, effect, verb, send);
}

function retrain({ id, state }) {
  const effect = el(
    "p",
    "A student is trained on the stored labels and your corrections, and goes live if it passes " +
      "the gate.",
    state === "live" && " The camera runs its release meanwhile, and keeps it on a refusal.",
  );
  return ask("Retrain now?", effect, "Retrain", () => call("POST", `cameras/${id}/retrain`));
}
