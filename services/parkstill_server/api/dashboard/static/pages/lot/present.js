// The lot as it is now: its counts, its problems and its plan.

import { address, get, isOperator } from "../../api.js";
import { el } from "../../dom.js";
import { ago, when, words } from "../../format.js";
import { csvLink, linkButton } from "../../parts/buttons.js";
import { card, figures } from "../../parts/cards.js";
import { countFigures, freeNote, freeSpaces } from "../../parts/counts.js";
import { panel } from "../../parts/panel.js";
import { problemNotice } from "../../parts/problems.js";
import { planPanel } from "./plan.js";

const DAY_MS = 86_400_000;

export function presentParts(lot, signal, onEdit) {
  const path = `lots/${lot.id}`;
  const load = () =>
    Promise.all(["occupancy", "kinds", "problems"].map((part) => get(`${path}/${part}`)));
  // Events bring changes at once. Polling finds new problems, and a server that has gone away.
  const polling = { signal, seconds: 15 };
  const summary = panel(load, (answers) => drawSummary(lot, ...answers), polling);
  const plan = planPanel(lot, polling, onEdit);
  onChange(lot, signal, { occupancy: summary.refresh, spaces: plan.refresh });
  const actions = [plan.picker, csvLink("the spaces", `${path}/spaces`)];
  return { summary, plan: card({ title: "Spaces now", actions }, plan) };
}

function drawSummary(lot, now, kinds, problems) {
  const open = ({ camera }) => isOperator() && linkButton("Open camera", `#/cameras/${camera}`);
  const special = kinds.filter(({ kind }) => kind !== "standard");
  const isOld = Date.now() - Date.parse(now.updated_at) > DAY_MS;
  const updated = [
    "Last report",
    when(now.updated_at, lot.timezone, isOld ? "date" : "time"),
    now.updated_at ? ago(now.updated_at) : "none yet",
  ];
  const ofKind = (counts) => [`${words(counts.kind)} free`, freeSpaces(counts), freeNote(counts)];
  return [
    problems.map((problem) => problemNotice(problem, open(problem), lot.timezone)),
    el("div", figures(...countFigures(now), updated, ...special.map(ofKind))),
  ];
}

/** Listens only while the tab is in view, since a browser allows a site six connections. */
function onChange(lot, signal, listeners) {
  let stream;
  function follow() {
    stream?.close();
    if (document.hidden || signal.aborted) return;
    stream = new EventSource(address("events", { lot: lot.id }));
    for (const [event, listener] of Object.entries(listeners)) {
      stream.addEventListener(event, listener);
    }
  }
  document.addEventListener("visibilitychange", follow, { signal });
  signal.addEventListener("abort", follow);
  // A stream begins by repeating everything, which would slow the page's first drawing.
  setTimeout(follow, 1000);
}
