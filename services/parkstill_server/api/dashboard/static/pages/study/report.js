// A study as a document. styles/study.css lays it out alike on the screen and on paper.

import { columnChart } from "../../charts/columns.js";
import { described } from "../../charts/coverage.js";
import { heatMap } from "../../charts/heat_map.js";
import { el } from "../../dom.js";
import { duration, number, percent, plural, when, zoneName } from "../../format.js";
import { figures } from "../../parts/cards.js";
import { DURING } from "./choice_form.js";
import { findings } from "./findings.js";
import { hourCharts } from "./hour_charts.js";
import { measuresOf } from "./measures.js";
import { studyMap } from "./study_map.js";
import { districtTable, lotTable } from "./tables.js";

const DAY_TICKS = 7;

export function report(study, signal) {
  const { period, against, threshold } = study;
  const names = [period, against].map((each) => each && periodName(each, study.timezone));
  const measures = measuresOf(study);
  const compared = (gap, show) => (gap ? `${gap}, was ${show(against.whole)}` : "not comparable");
  const tiles = measures.map(({ label, show, change, note }) => [
    label,
    show(period.whole),
    [note, against && el("strong", compared(change(period.whole, against.whole), show))],
  ]);
  const map = studyMap(period.lots, threshold, signal);
  return el(
    "article.study",
    titleBlock(study, names),
    section("In brief", null, el("ul.findings", findings(study, names[1])), figures(...tiles)),
    map && section("Where it is busy", "The lots are numbered by their mean occupancy.", map),
    section(
      "Occupancy by hour",
      "The mean at each hour of the day.",
      hourCharts(period, against, names, threshold),
    ),
    section("The typical week", "Percent occupied at each hour.", heatMap(period.week)),
    period.days.length > 1 && section("Day by day", "Each day's mean.", dayChart(period.days)),
    period.whole.complete > 0 && section("How long people stay", null, stays(period)),
    period.districts.length > 1 && section("Districts", null, districtTable(study, measures)),
    period.lots.length > 1 && section("Lots", "The busiest first.", lotTable(study, measures)),
    section(
      "How to read these figures",
      null,
      el(
        "ol.notes",
        study.notes.map((note) => el("li", note)),
      ),
    ),
  );
}

function periodName({ start, end }, zone) {
  const [first, last] = [start, Date.parse(end) - 1].map((time) => when(time, zone, "date"));
  return first === last ? first : `${first} to ${last}`;
}

function titleBlock({ area, city, period, during, timezone, made_at: made }, [name, against]) {
  const facts = [
    `${plural(area.lots, "lot")} with ${plural(period.whole.spaces, "space")}`,
    DURING[during],
    `Times in ${zoneName(timezone)}`,
    `Made on ${when(made, timezone, "date")}`,
  ];
  return el(
    "header",
    el("p.kicker", area.name === city ? "Parking study" : `${city} · Parking study`),
    el("h2", area.name),
    el("p.period", name, against && el("span", `, compared with ${against}`)),
    el("p.muted", facts.join(" · ")),
  );
}

function section(title, detail, ...content) {
  const header = el("header", el("h3", title), detail && el("p.muted", detail));
  return el("section", { "aria-label": title }, header, content);
}

function dayChart(days) {
  const every = Math.ceil(days.length / DAY_TICKS);
  const columns = days.map(
    ({ date, occupancy_rate: rate, coverage, closed_share: closed }, at) => ({
      height: rate ?? 0,
      unseen: 1 - coverage,
      // The hours left out of the study would otherwise dwarf the rest.
      closed: Math.floor(closed),
      tick: at % every === 0 && at < days.length - every / 2 && when(date, "UTC", "day"),
      text: `${when(date, "UTC", "date")}: ${described({ rate, coverage, closed: Math.floor(closed) })}`,
    }),
  );
  return columnChart({ name: "Occupancy by day", columns, scale: ["100%", "50%", "0%"] });
}

function stays({ whole, bins }) {
  const shares = bins.map((bin) => bin.sessions / whole.complete);
  const top = Math.min(1, Math.ceil(Math.max(...shares) * 10 + 0.3) / 10);
  const columns = bins.map(({ from_minutes: from, to_minutes: to, sessions }, at) => {
    const [low, high] = [from, to].map((minutes) => minutes / (to > 60 ? 60 : 1));
    const tick = to ? `${low}–${high} ${to > 60 ? "h" : "min"}` : `over ${duration(from)}`;
    const text = `${tick}: ${plural(sessions, "stay")}`;
    return { height: shares[at] / top, tick, text, label: percent(shares[at]) };
  });
  const scale = [top, top / 2, 0].map((share) => percent(share));
  return [
    figures(
      ["Arrivals", number(whole.arrivals), `${number(whole.complete)} seen until they left`],
      ["Mean stay", duration(whole.mean_minutes), `90% within ${duration(whole.p90_minutes)}`],
      ["Over two days", number(whole.over_two_days), "not in the lengths"],
      whole.judged > 0
        ? ["Past the limit", number(whole.overstays), `of ${plural(whole.judged, "stay")} judged`]
        : ["Past the limit", number(null), "no time limit applied"],
    ),
    columnChart({ name: "Stays by their length", columns, scale, kind: "spaced" }),
  ];
}
