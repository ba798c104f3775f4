// What a camera's pictures may show, and erasing them.

import { call, find, get } from "../api.js";
import { el } from "../dom.js";
import { loadFrame } from "../editor/files.js";
import { listed, number, plural, zoneName } from "../format.js";
import { button } from "../parts/buttons.js";
import { card, figures, heading } from "../parts/cards.js";
import { notice, toast } from "../parts/feedback.js";
import { ask, field, input } from "../parts/forms.js";
import { panel } from "../parts/panel.js";
import { blackoutCard } from "./blackout.js";

export default async function privacyPage({ id, signal }) {
  const path = `cameras/${id}`;
  const [camera, privacy, newest] = await Promise.all([
    get(path),
    get(`${path}/privacy`),
    find(`${path}/frames/latest`),
  ]);
  const frame = privacy.picture ?? newest;
  const [lot, layout, picture] = await Promise.all([
    get(`lots/${camera.lot}`),
    camera.layout_version && get(`${path}/layout`),
    frame && loadFrame(id, frame).catch(() => null),
  ]);
  const draw = (now) => storedFrames(now, path, stored.refresh);
  const stored = panel(() => get(`${path}/privacy`), draw, { signal, seconds: 5 });
  const erase = button("Erase a period", () => erasePeriod(path, lot).then(stored.refresh), {
    kind: "danger",
  });
  const onSave = stored.refresh;
  const blackout = blackoutCard(id, { areas: privacy.blackout, layout, picture, onSave, signal });
  const trail = [
    ["Cameras", "#/cameras"],
    [camera.name, `#/${path}`],
  ];
  return {
    title: `Privacy of ${camera.name}`,
    hasUnsavedWork: blackout.hasUnsavedWork,
    content: [
      heading({ title: "Privacy", trail }),
      card({ title: "Stored frames", actions: erase }, stored),
      blackout,
    ],
  };
}

function storedFrames(privacy, path, refresh) {
  const { frames, whole_frames: whole, frames_to_black_out: due, covered_spaces } = privacy;
  const mayMask = privacy.masks_all && whole > 0;
  const why = privacy.masks_all
    ? "Outside the spaces, a masked frame keeps only a small grey picture."
    : "Frames are masked once the spaces are drawn, accepted, or found for good.";
  return [
    figures(
      ["Masked", number(frames - whole)],
      ["Whole", number(whole), due > 0 && `${plural(due, "frame")} still to be blacked out`],
    ),
    el("p.muted", why),
    mayMask && el("div.actions", button("Mask them now", () => mask(path).then(refresh))),
    covered_spaces.length > 0 &&
      notice("warning", "Under a blackout area, and so unknown:", listed(covered_spaces)),
  ];
}

function mask(path) {
  const effect = "What they show outside the spaces is destroyed for good.";
  const send = () => call("POST", `${path}/frames/mask`);
  return ask("Mask the whole frames?", effect, "Mask", send, "danger");
}

async function erasePeriod(path, lot) {
  const time = (name) => input(name, { type: "datetime-local", required: true });
  const fields = [
    el("p", "The pictures of this period go for good. Occupancy and students stay."),
    el("div.field-row", field("From", time("start")), field("Until before", time("end"))),
    el("small.muted", `Times are in ${zoneName(lot.timezone)}.`),
  ];
  const send = (period) => call("DELETE", `${path}/frames`, undefined, period);
  const erased = await ask("Erase a period?", fields, "Erase", send, "danger");
  if (!erased) return;
  const { frames, crop_sheets: sheets } = erased;
  const crops = sheets > 0 ? `, and the crops of ${plural(sheets, "frame")}` : "";
  toast(`Erased ${plural(frames, "frame")}${crops}.`);
}
