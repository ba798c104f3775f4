import { get, hasAllLots, isOperator } from "../api.js";
import { stackedLegend } from "../charts/coverage.js";
import { sparkline } from "../charts/sparkline.js";
import { el } from "../dom.js";
import { ago, number, percent } from "../format.js";
import { accuracyCard } from "../parts/accuracy.js";
import { button, choices, csvLink } from "../parts/buttons.js";
import { badge, card, figures, heading, table } from "../parts/cards.js";
import { cityMap } from "../parts/city_map.js";
import { countFigures, freeNote, freeSpaces, meter, occupancyRate } from "../parts/counts.js";
import { emptyState } from "../parts/feedback.js";
import { searchInput } from "../parts/forms.js";
import { addLot } from "../parts/lot_form.js";
import { pagedPanel } from "../parts/paging.js";
import { panel } from "../parts/panel.js";
import { problemTitle, problemTone } from "../parts/problems.js";

const COLUMNS = {
  Lot: (lot) => el("a.name", { href: `#/lots/${lot.id}` }, lot.name),
  Free: (lot) => [el("strong", freeSpaces(lot)), el("span.muted", ` ${freeNote(lot)}`)],
  Occupancy: (lot) => el("span.metered", meter(lot), percent(occupancyRate(lot))),
  "Last 24 hours": (lot) => sparkline(trendOf(lot)),
  Health: health,
  Updated: (lot) => el("span.muted", ago(lot.updated_at)),
};

export default function cityPage({ signal }) {
  const polling = { signal, seconds: 15 };
  const totals = panel(() => get("occupancy"), drawTotals, polling);
  const query = { q: "", troubled: "false", order: "name" };
  const lots = pagedPanel("overview", drawLots, { query, ...polling });

  const search = searchInput("Search lots", (q) => {
    query.q = q;
    lots.restart();
  });
  const filter = choices("Show", { false: "All", true: "With problems" }, "false", (troubled) => {
    query.troubled = troubled;
    return lots.restart();
  });
  const content = [
    heading({ title: "City overview", actions: isOperator() && hasAllLots() && addLotButton() }),
    totals,
    cityMap(polling),
    card({ title: "Lots", actions: [search, filter, csvLink("all lots", "overview")] }, lots),
    accuracyCard(),
  ];
  return { title: "Lots", content };
}

function drawTotals(city) {
  const lots = ["Lots", number(city.lots), `updated ${ago(city.updated_at)}`];
  return city.lots > 0 && figures(...countFigures(city), lots);
}

function drawLots(rows, query) {
  if (rows.length > 0) return [table(COLUMNS, rows), stackedLegend()];
  if (query.q) return emptyState("lot", "No lot matches", "Try a part of its name or its id.");
  if (query.troubled === "true") {
    return emptyState("good", "Nothing is wrong", "No camera and no barrier needs attention.");
  }
  return isOperator() && hasAllLots()
    ? emptyState("lot", "No lots yet", "Add a lot, then a camera that sees it.", addLotButton())
    : emptyState("lot", "No lots yet", "They appear here once an operator has added them.");
}

function trendOf({ trend, trend_coverage: coverage, trend_closed_share: closed }) {
  return trend.map((rate, at) => ({ rate, coverage: coverage[at], closed: closed[at] }));
}

function health(lot) {
  if (lot.counted) {
    return lot.unknown > 0 ? badge("warning", "No recent count") : badge("good", "Counted");
  }
  if (lot.problems.length === 0) {
    return lot.cameras > 0 ? badge("good", "Working") : badge("info", "No camera");
  }
  const codes = [...new Set(lot.problems.map((problem) => problem.code))];
  const badges = codes.map((code) => badge(problemTone(code), problemTitle(code)));
  return el("span.actions", badges);
}

function addLotButton() {
  async function add() {
    const lot = await addLot();
    if (lot) location.hash = `#/lots/${lot.id}`;
  }
  return button("Add a lot", add, { kind: "primary", symbol: "add" });
}
