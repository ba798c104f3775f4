import { find } from "../../api.js";
import { el, setAttributes, svg } from "../../dom.js";
import { percent, when } from "../../format.js";
import { frameAddress } from "../../parts/camera_state.js";
import { emptyState, notice } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";
import { caption, legend, middle, outline, shortestSide } from "../../parts/space_shapes.js";
import { freshPicture } from "../../privacy/fresh_picture.js";

const VIEW_FAULTS = ["blind", "moved", "obscured"];

/** `camera` gives the camera as it was last fetched. */
export function teacherView(id, lot, polling, camera) {
  let fresh = null;
  function showFresh(_, frame) {
    fresh = { ...frame, note: "A fresh picture" };
    node.refresh();
  }
  const asking = freshPicture(id, showFresh, polling.signal);

  async function load() {
    const [labelled, newest] = await Promise.all(
      ["labels", "frames"].map((kind) => find(`cameras/${id}/${kind}/latest`)),
    );
    const isFaulty = camera().faults.some(({ code }) => VIEW_FAULTS.includes(code));
    if (!isFaulty) fresh = null;
    // A faulty frame gets no labels, so the labelled one would show a view that is gone.
    const isCurrent = newest && !isFromOnboarding(newest, camera());
    const showsFault = isCurrent && (newest.unusable || (isFaulty && newest.id !== labelled?.id));
    const isOutdated = isFaulty && !fresh && !showsFault && camera().serving === "release";
    return [fresh ?? (showsFault ? newest : (labelled ?? newest)), isOutdated];
  }

  function draw([frame, isOutdated]) {
    const why = "A live camera sends no picture unless it is asked to.";
    return [
      isOutdated && notice("info", "The fault is not shown here.", why, asking.button),
      asking.report,
      drawFrame(frame),
    ];
  }

  // Kept between drawings, since a frame is never cached and a new element would fetch it again.
  const picture = el("img.frame");
  function drawFrame(frame) {
    if (!frame) {
      const advice = "Frames arrive while the camera learns, and are deleted some weeks later.";
      return emptyState("camera", "No frame is stored", advice);
    }
    const taken = when(frame.captured_at, lot.timezone);
    const src = frameAddress(id, frame);
    if (picture.getAttribute("src") !== src)
      setAttributes(picture, { src, alt: `The view on ${taken}` });
    const unlabelled = frame.unusable ? "The newest frame, which is unusable" : "The newest frame";
    const note = frame.note ?? (frame.labels ? "The newest labelled frame" : unlabelled);
    return [
      el(
        "figure",
        el("div.overlaid", picture, frame.labels && overlay(frame)),
        el("figcaption", `${note}, from ${taken}.`),
      ),
      frame.labels && legend({ empty: "Free", dotted: "Occupied", unknown: "Unsure" }),
    ];
  }
  const node = panel(load, draw, polling);
  return node;
}

/** A camera goes live at midnight, so its last frame is often dark, and says nothing of today. */
function isFromOnboarding(frame, { serving, release_training: training }) {
  return serving === "release" && new Date(frame.captured_at) < new Date(training?.finished_at);
}

function overlay({ image_size: size, labels }) {
  const shapes = labels.map(({ space_id: id, points, status, confidence, confident }) => {
    const [cx, cy] = middle(points);
    const dot = status === "occupied" && svg("circle", { cx, cy, r: shortestSide(points) / 9 });
    return svg(
      `g.${confident ? status : "unknown"}`,
      { role: "img" },
      svg("title", `${id}: ${status}, ${percent(confidence)} sure`),
      outline(points),
      confident ? dot : caption(points, "?"),
    );
  });
  return svg("svg", { viewBox: `0 0 ${size.join(" ")}`, preserveAspectRatio: "none" }, shapes);
}
