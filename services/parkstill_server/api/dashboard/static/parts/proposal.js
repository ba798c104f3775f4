// The spaces that the server has found for a camera, for the operator to accept or correct.

import { call, get } from "../api.js";
import { el } from "../dom.js";
import { number, plural } from "../format.js";
import { button, linkButton, reportingFailure } from "./buttons.js";
import { emptyState, notice, toast } from "./feedback.js";
import { ask } from "./forms.js";
import { panel, redraw } from "./panel.js";
import { ProposalPicture } from "./proposal_picture.js";
import { legend } from "./space_shapes.js";

const FEW_FRAMES = 8;

/** `above` draws what belongs over it, from the camera. */
export function proposalPanel(id, { onAccept, above = () => null, ...polling }) {
  const path = `cameras/${id}`;
  const editor = `#/${path}/spaces`;
  const controls = el("div.stack");
  const picture = new ProposalPicture(id, {
    onChange: drawControls,
    onRub: (area) => reportingFailure(() => ignore([...proposal.ignored_areas, area])),
  });
  let [proposal, hasLayout] = [null, false];

  async function ignore(areas) {
    picture.isRubbing = false;
    await call("PUT", `${path}/proposal/ignored-areas`, { areas });
    await node.refresh();
  }

  async function accept() {
    // What is on show is sent, since the server's proposal may have changed meanwhile.
    const spaces = [...proposal.spaces, ...picture.picked].map(({ id, points }) => ({
      id,
      points,
    }));
    const layout = { image_size: proposal.image_size, spaces };
    await call("POST", `${path}/proposal/accept`, { layout });
    toast(`Accepted ${plural(spaces.length, "space")}.`);
    await onAccept();
  }

  async function startAgain() {
    const effect =
      "Do this if the camera has been aimed elsewhere. Its pictures so far are erased, with the " +
      "spaces found in them and the rubbed-out areas. Finding starts again at its next frame.";
    const send = () => call("POST", `${path}/proposal/restart`);
    if (await ask("Start finding again?", effect, "Start again", send, "danger")) {
      await node.refresh();
    }
  }

  function drawControls() {
    const { spaces, ignored_areas: areas } = proposal;
    const count = spaces.length + picture.picked.length;
    const also = picture.picked.map((place) => `&also=${encodeURIComponent(place.id)}`).join("");
    const toggleRubbing = () => (picture.isRubbing = !picture.isRubbing);
    redraw(controls, [
      el(
        "div.actions",
        count > 0
          ? [
              button(`Accept ${plural(count, "space")}`, accept, { kind: "primary" }),
              linkButton("Edit", `${editor}?proposal${also}`, { symbol: "pencil" }),
              button(picture.isRubbing ? "Stop rubbing out" : "Rub out an area", toggleRubbing, {
                once: true,
              }),
            ]
          : linkButton("Draw them yourself", editor, { symbol: "pencil" }),
        areas.length > 0 && button("Undo rubbing out", () => ignore(areas.slice(0, -1))),
        !hasLayout && button("Start again", startAgain, { kind: "quiet" }),
      ),
      el(
        "p.muted",
        picture.isRubbing ? "Drag a box over a part that is not your lot." : basis(proposal),
      ),
    ]);
  }

  function draw([camera, found, lot]) {
    [proposal, hasLayout] = [found, camera.layout_version !== null];
    if (!found.image_size) return [above(camera), nothingYet(camera, editor)];
    picture.show(found);
    drawControls();
    return [above(camera), verdict(camera, found, lot), controls, picture.node, key(found)];
  }

  async function load() {
    const [camera, found] = await Promise.all([get(path), get(`${path}/proposal`)]);
    return [camera, found, await get(`lots/${camera.lot}`)];
  }

  const node = panel(load, draw, polling);
  return node;
}

function nothingYet({ progress }, editor) {
  const [title, advice] = progress.frames_waiting
    ? ["Looking for spaces", "Frames are arriving. The first spaces appear in a few minutes."]
    : ["Waiting for the first frame", "Once the agent runs, the spaces are found for you."];
  const draw = linkButton("Draw them yourself", editor, { kind: "quiet" });
  return emptyState("clock", title, advice, draw);
}

function verdict(camera, { spaces, ignored_areas: areas, frames_seen: seen, max_frames }, lot) {
  if (camera.layout_origin === "found") {
    const use = lot.published ? "counted and published" : "counted";
    const advice = `These spaces are being ${use}. Accept them if they are right.`;
    return notice(lot.published ? "warning" : "info", "Found, not checked.", advice);
  }
  if (spaces.length > 0) {
    const later = "If you do nothing, they are adopted after the camera's second day";
    const published = lot.published ? ", and published with the lot." : ".";
    const title = `Found ${plural(spaces.length, "space")}.`;
    if (seen >= FEW_FRAMES) return notice("good", title, later + published);
    const early = "This is a first look. It improves with more frames, until you accept it. ";
    return notice("info", title, early + later + published);
  }
  const where = areas.length > 0 ? "outside the rubbed-out areas" : "in this view";
  const next =
    seen < max_frames ? "It goes on looking as frames arrive." : "It has stopped looking.";
  return notice("info", `No parking was found ${where}.`, next);
}

function basis({ frames_seen: seen, max_frames: most, informal }) {
  const places =
    informal.length > 0
      ? ` Cars also stand in ${plural(informal.length, "place")} unlike a bay: click to count one.`
      : "";
  return `From ${plural(seen, "frame")}, of at most ${number(most)}.${places}`;
}

function key({ spaces, informal, ignored_areas: areas }) {
  const entries = [
    ["found", "Space", spaces.some(({ doubtful }) => !doubtful)],
    ["doubtful", "Doubtful, but counted", spaces.some(({ doubtful }) => doubtful)],
    ["informal", "Unlike a bay, so not counted", informal.length > 0],
    ["ignored", "Rubbed out", areas.length > 0],
  ];
  return legend(Object.fromEntries(entries.filter(([, , isShown]) => isShown)));
}
