import { get } from "../../api.js";
import { columnChart } from "../../charts/columns.js";
import { el } from "../../dom.js";
import { duration, number, percent, plural } from "../../format.js";
import { csvLink } from "../../parts/buttons.js";
import { card, figures } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";

export function dwellCard(lot, lastDay, polling) {
  const download = csvLink("every stay", `lots/${lot.id}/sessions`);
  function load() {
    const query = { end: lastDay.end };
    download.setQuery(query);
    return get(`lots/${lot.id}/dwell`, query);
  }
  const chart = panel(load, draw, polling);
  lastDay.onChange(chart.refresh);
  const detail = ["Over ", lastDay.describe(7), "."];
  return card({ title: "How long people stay", detail, actions: download }, chart);
}

function draw(dwell) {
  const seen = `${percent(dwell.coverage)} of the time was seen`;
  const turnover = ["Turnover", number(dwell.turnover), "per space in 24 h seen"];
  if (dwell.complete === 0) {
    const advice = "A stay counts once a camera has seen the car both arrive and leave.";
    return [
      dwell.turnover !== null && figures(["Arrivals", number(dwell.arrivals), seen], turnover),
      emptyState("clock", "No whole stays yet", advice),
    ];
  }
  // Even, so that the middle grid line falls on a whole number.
  const top = 2 * Math.ceil(Math.max(...dwell.bins.map((bin) => bin.sessions)) / 2);
  const columns = dwell.bins.map(({ from_minutes: from, to_minutes: to, sessions }) => ({
    height: sessions / top,
    tick: to ? `<${duration(to).replace(" min", "m").replace(" ", "")}` : "more",
    text: `${duration(from)} ${to ? `to ${duration(to)}` : "or more"}: ${plural(sessions, "stay")}`,
  }));
  const scale = [top, top / 2, 0].map(number);
  return [
    figures(
      ["Median stay", duration(dwell.median_minutes), `90% within ${duration(dwell.p90_minutes)}`],
      ["Whole stays", number(dwell.complete), `${number(dwell.cut_by_outage)} more cut short`],
      turnover,
    ),
    columnChart({ name: "Stays by their length", columns, scale, kind: "spaced" }),
    el("p.muted", `${seen}. ${dwell.note}`),
  ];
}
