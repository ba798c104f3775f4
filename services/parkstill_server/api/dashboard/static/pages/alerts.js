import { el } from "../dom.js";
import { when, words } from "../format.js";
import { csvLink } from "../parts/buttons.js";
import { badge, heading, table } from "../parts/cards.js";
import { emptyState } from "../parts/feedback.js";
import { pagedPanel } from "../parts/paging.js";
import { problemDetail, problemTitle } from "../parts/problems.js";

const COLUMNS = {
  Alert: ({ event, code }) =>
    event === "raised"
      ? badge("warning", problemTitle(code))
      : badge("good", `Over: ${problemTitle(code).toLowerCase()}`),
  When: (alert) => when(alert.at),
  Lot: (alert) => el("a", { href: `#/lots/${alert.lot}` }, alert.lot),
  Camera: (alert) => alert.camera,
  Detail: (alert) => problemDetail(alert.detail),
  Webhook: (alert) => el("span.muted", words(alert.delivery)),
};

export default function alertsPage({ signal }) {
  const advice = "A camera that goes silent, moves, drifts or is refused at the gate shows here.";
  const draw = (rows) =>
    rows.length > 0 ? table(COLUMNS, rows) : emptyState("good", "No alerts so far", advice);
  const content = [
    heading({
      title: "Alerts",
      detail: "Newest first, in your own time zone.",
      actions: csvLink("alerts", "alerts"),
    }),
    el("section.card", pagedPanel("alerts", draw, { signal, seconds: 15 })),
  ];
  return { title: "Alerts", content };
}
