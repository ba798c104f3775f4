import { get, isAdmin } from "../../api.js";
import { el, fill } from "../../dom.js";
import { zoneName } from "../../format.js";
import { accuracyCard } from "../../parts/accuracy.js";
import { linkButton } from "../../parts/buttons.js";
import { isChecked, stateBadge, uncheckedBadge } from "../../parts/camera_state.js";
import { card, heading } from "../../parts/cards.js";
import { panel, redraw, refreshPage } from "../../parts/panel.js";
import { proposalPanel } from "../../parts/proposal.js";
import { gateCard } from "./gate.js";
import { healthCard, healthNotices } from "./health.js";
import { progressSummary } from "./progress.js";
import { readabilityCard } from "./readability.js";
import { releasesCard } from "./releases.js";
import { settingsCard } from "./settings.js";
import { spotChecksCard } from "./spot_checks.js";
import { teacherView } from "./teacher_view.js";
import { uncertainLabelsCard } from "./uncertain_labels.js";
import { waitingNotice } from "./waiting.js";

export default async function cameraPage({ id, signal }) {
  const path = `cameras/${id}`;
  const first = await get(path);
  const lot = await get(`lots/${first.lot}`);
  const polling = { signal, seconds: 3 };
  const status = el("span.badges");
  // Filled in place, so that the pictures between them stay as they are.
  const [verdicts, controls] = [el("div.stack"), el("div.stack")];

  const paths = [path, `${path}/releases`, `lots/${lot.id}/problems`, `${path}/waiting`];
  const load = () => Promise.all(paths.map((each) => get(each)));
  let latest = first;
  const labels = uncertainLabelsCard(id, lot, polling, () => latest.progress.frames_labelled);
  const learnt = el(
    "div.stack",
    accuracyCard({ camera: id }),
    spotChecksCard(id, lot, signal),
    labels,
  );
  function draw([camera, releases, problemsOfLot, waiting]) {
    latest = camera;
    const problems = problemsOfLot.filter((problem) => problem.camera === id);
    fill(status, stateBadge(camera, problems), uncheckedBadge(camera));
    if (isChecked(camera)) proposal?.remove();
    const hasSpaces = camera.state !== "needs_layout";
    learnt.hidden = !hasSpaces;
    redraw(verdicts, [
      healthCard(camera, problems),
      hasSpaces && gateCard(camera, lot),
      readabilityCard(camera),
    ]);
    redraw(controls, [
      hasSpaces && releasesCard(camera, releases, lot, summary.refresh),
      settingsCard(camera, summary.refresh),
    ]);
    return [
      healthNotices(camera, problems, lot, summary.refresh),
      waitingNotice(id, waiting, lot),
      progressSummary(camera),
    ];
  }
  const view = card(
    { title: "The teacher's view" },
    teacherView(id, lot, polling, () => latest),
  );
  const proposal = isChecked(first)
    ? null
    : card({ title: "Its spaces" }, proposalPanel(id, { ...polling, onAccept: refreshPage }));
  const summary = panel(load, draw, polling);
  const editor = `#/${path}/spaces${first.layout_version ? "" : "?proposal"}`;
  const top = heading({
    title: first.name,
    status,
    trail: [
      ["Cameras", "#/cameras"],
      [lot.name, `#/lots/${lot.id}`],
    ],
    detail: `Times are in ${zoneName(lot.timezone)}.`,
    actions: [
      linkButton("Privacy", `#/${path}/privacy`),
      isAdmin() && linkButton("Who looked", `#/audit?kind=picture&camera=${id}`),
      linkButton("Edit spaces", editor, { symbol: "pencil" }),
    ],
  });
  const pictured = el("div.pair.wide-left", view, verdicts);
  const content = [top, summary, proposal, pictured, learnt, controls];
  return { title: first.name, content };
}
