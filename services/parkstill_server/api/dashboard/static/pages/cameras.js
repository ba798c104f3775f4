import { el } from "../dom.js";
import { ago, number } from "../format.js";
import { csvLink, linkButton } from "../parts/buttons.js";
import { stateBadge, uncheckedBadge } from "../parts/camera_state.js";
import { heading, table } from "../parts/cards.js";
import { emptyState } from "../parts/feedback.js";
import { pagedPanel } from "../parts/paging.js";

const COLUMNS = {
  Camera: (camera) => el("a.name", { href: `#/cameras/${camera.id}` }, camera.id),
  Lot: (camera) => el("a", { href: `#/lots/${camera.lot}` }, camera.lot),
  State: (camera) => el("span.badges", stateBadge(camera), uncheckedBadge(camera)),
  Release: (camera) => number(camera.release),
  "Last contact": (camera) => el("span.muted", ago(camera.last_contact_at)),
};

export default function camerasPage({ signal }) {
  const add = () => linkButton("Add a camera", "#/add-camera", { kind: "primary", symbol: "add" });
  const draw = (rows) =>
    rows.length > 0
      ? table(COLUMNS, rows)
      : emptyState("camera", "No cameras yet", "Any fixed camera that sees spaces will do.", add());
  const list = el("section.card", pagedPanel("cameras", draw, { signal, seconds: 15 }));
  const top = heading({ title: "Cameras", actions: [csvLink("cameras", "cameras"), add()] });
  return { title: "Cameras", content: [top, list] };
}
