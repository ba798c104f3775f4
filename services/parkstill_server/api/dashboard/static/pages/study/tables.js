// The study's tables of districts and of lots. With a second period, each figure has its change.

import { STATES, readingOfRates, stateOf } from "../../charts/coverage.js";
import { el, fill } from "../../dom.js";
import { number, plural } from "../../format.js";
import { button } from "../../parts/buttons.js";

const LOTS_AT_FIRST = 100;
const stateOfRow = (figures) => stateOf(readingOfRates(figures));

export function districtTable({ period, against }, measures) {
  const rows = period.districts.map((now, at) => ({
    name: now.district ?? "In no district",
    detail: plural(now.lots, "lot"),
    now,
    then: against?.districts[at],
  }));
  return table("District", rows, measures);
}

export function lotTable({ period, against }, measures) {
  const before = new Map(against?.lots.map((lot) => [lot.lot, lot]));
  const rows = busiestFirst(period.lots).map((now, at) => ({
    name: el("a", { href: `#/lots/${now.lot}` }, `${at + 1}. ${now.name}`),
    detail: aboutLot(now),
    now,
    then: before.get(now.lot),
  }));
  const node = el("div.stack", table("Lot", rows.slice(0, LOTS_AT_FIRST), measures));
  if (rows.length > LOTS_AT_FIRST) {
    const all = button("Show all", () => fill(node, table("Lot", rows, measures)));
    const shown = `These are ${LOTS_AT_FIRST} of ${plural(rows.length, "lot")}. The XLSX has all.`;
    node.append(el("p.actions.muted", shown, all));
  }
  return node;
}

/** A lot of which little was seen comes after the others, however full that part was. */
export function busiestFirst(lots) {
  const rank = (lot) => (lot.occupancy_rate ?? -1) + (stateOfRow(lot) === "seen" ? 2 : 0);
  return lots.toSorted((one, other) => rank(other) - rank(one));
}

function aboutLot({ district, placement, time_limit_minutes: limit, coverage, arrivals }) {
  const counted = coverage > 0 && arrivals === null && "barrier counts";
  const parts = [district, placement.replace("_", "-"), limit && `${limit} min limit`, counted];
  return parts.filter(Boolean).join(", ");
}

function table(subject, rows, measures) {
  const headings = [subject, "Spaces", ...measures.map(({ label }) => label)];
  function cell({ key, show, change }, now, then) {
    const gap = then && change(now, then);
    if (key !== "occupancy_rate") return el("td", show(now), gap && el("small", gap));
    if (now[key] === null) return el("td", STATES[stateOfRow(now)]);
    const bar = el("span.bar", { "--share": now[key] });
    const amount = el("span.amount", bar, bracketed(show(now), now));
    return el("td", amount, gap && el("small", bracketed(gap, now, then)));
  }
  const body = rows.map(({ name, detail, now, then }) =>
    el(
      "tr",
      el("th", { scope: "row" }, name, el("small", detail)),
      el("td", number(now.spaces)),
      measures.map((measure) => cell(measure, now, then)),
    ),
  );
  const head = el(
    "tr",
    headings.map((heading) => el("th", { scope: "col" }, heading)),
  );
  const scrolling = {
    tabindex: 0,
    role: "group",
    "aria-label": `Figures by ${subject.toLowerCase()}`,
  };
  const isPartial = ({ now, then }) => hasPartial(now, then ?? now);
  return [
    el("div.wide", scrolling, el("table.study-table", el("thead", head), el("tbody", body))),
    rows.some(isPartial) && el("p.muted", "A rate is in brackets where under half was seen."),
  ];
}

const hasPartial = (...rows) => rows.some((figures) => stateOfRow(figures) === "partial");
const bracketed = (text, ...rows) => (hasPartial(...rows) ? `(${text})` : text);
