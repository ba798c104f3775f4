import { find } from "../../api.js";
import { el, setAttributes, svg } from "../../dom.js";
import { percent, when } from "../../format.js";
import { frameAddress } from "../../parts/camera_state.js";
import { emptyState } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";
import { caption, legend, middle, outline, shortestSide } from "../../parts/space_shapes.js";

export function teacherView(id, lot, polling) {
  const load = async () =>
    (await find(`cameras/${id}/labels/latest`)) ?? find(`cameras/${id}/frames/latest`);
  // Kept between drawings, since a frame is never cached and a new element would fetch it again.
  const picture = el("img.frame");
  function draw(frame) {
    if (!frame) {
      const advice = "Frames arrive while the camera learns, and are deleted some weeks later.";
      return emptyState("camera", "No frame is stored", advice);
    }
    const taken = when(frame.captured_at, lot.timezone);
    const src = frameAddress(id, frame);
    if (picture.getAttribute("src") !== src)
      setAttributes(picture, { src, alt: `The view on ${taken}` });
    const note = frame.labels ? "The newest labelled frame" : "Not labelled yet";
    return [
      el(
        "figure",
        el("div.overlaid", picture, frame.labels && overlay(frame)),
        el("figcaption", `${note}, from ${taken}.`),
      ),
      frame.labels &&
        legend({ empty: "Free", dotted: "Occupied", unknown: "Unsure" }),
    ];
  }
  return panel(load, draw, polling);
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
