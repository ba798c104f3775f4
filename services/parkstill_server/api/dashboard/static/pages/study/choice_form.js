// What a study is of. The choice lives in the page's address, so a study can be sent as a link.

import { get } from "../../api.js";
import { el } from "../../dom.js";
import { PLACEMENTS, SPACE_KINDS } from "../../format.js";
import { field, form, input, select } from "../../parts/forms.js";
import { allLots } from "../../parts/lot_choice.js";
import { refreshPage } from "../../parts/panel.js";

const DAY_MS = 86_400_000;
const QUARTERS_OFFERED = 8;
const AGAINST = {
  year_before: "The year before",
  before: "The period before",
  other: "Other dates",
};
export const DURING = {
  opening_hours: "Opening hours",
  charging_hours: "Charging hours",
  all: "All hours",
};

const dateOf = (time) => new Date(time).toISOString().slice(0, 10);
const shifted = (date, days) => dateOf(Date.parse(date) + days * DAY_MS);
const today = () => new Date().toLocaleDateString("sv");
const isDate = (text) => /^\d{4}-\d\d-\d\d$/.test(text ?? "") && !Number.isNaN(Date.parse(text));

/** The API's query. The page names a period's last day, and the API the day after it. */
export function studyQuery(chosen) {
  const { district, lot, placement, kind, against, during = "opening_hours" } = chosen;
  const [from, to] = periodOf(chosen);
  const query = { district, lot, placement, kind, during, start: from, end: shifted(to, 1) };
  if (against === "year_before") return { ...query, against };
  if (against === "before") {
    return { ...query, against_start: startBefore(from, query.end), against_end: from };
  }
  if (against !== "other" || !isDate(chosen.against_from) || !isDate(chosen.against_to)) {
    return query;
  }
  return {
    ...query,
    against_start: chosen.against_from,
    against_end: shifted(chosen.against_to, 1),
  };
}

function periodOf({ from, to }) {
  const last = isDate(to) ? to : today();
  return [isDate(from) ? from : shifted(last, -27), last];
}

/** Whole months go back by months, so that a quarter is set beside the quarter before. */
function startBefore(start, end) {
  const [first, next] = [new Date(start), new Date(end)];
  if (first.getUTCDate() > 1 || next.getUTCDate() > 1) return dateOf(2 * first - next);
  const month = (date) => date.getUTCFullYear() * 12 + date.getUTCMonth();
  return dateOf(Date.UTC(first.getUTCFullYear(), first.getUTCMonth() + month(first) - month(next)));
}

/** [label, first day, last day] */
function presets() {
  const [year, month] = today().split("-").map(Number);
  const quarters = Array.from({ length: QUARTERS_OFFERED }, (_, back) => {
    const from = month - 1 - ((month - 1) % 3) - 3 * back;
    const first = new Date(Date.UTC(year, from));
    const label = `Q${first.getUTCMonth() / 3 + 1} ${first.getUTCFullYear()}`;
    return [back ? label : `${label} so far`, dateOf(first), dateOf(Date.UTC(year, from + 3, 0))];
  });
  const lastYear = [`All of ${year - 1}`, `${year - 1}-01-01`, `${year - 1}-12-31`];
  return [["The last 28 days", ...periodOf({})], ...quarters, lastYear];
}

export async function choiceForm(chosen) {
  const optional = (name, none, labels) => {
    const options = [["", none], ...Object.entries(labels)];
    return Object.assign(select(name, options, chosen[name]), { required: false });
  };
  const date = (name, value) => input(name, { type: "date", min: "1971-01-01", value });

  const [from, to] = periodOf(chosen).map((value, at) => date(["from", "to"][at], value));
  const periods = presets().map(([label, ...days]) => [days.join(), label]);
  const period = select(null, [...periods, ["other", "Other dates"]]);
  function followDates() {
    const days = `${from.value},${to.value}`;
    period.value = periods.some(([each]) => each === days) ? days : "other";
  }
  period.addEventListener("change", () => {
    if (period.value !== "other") [from.value, to.value] = period.value.split(",");
  });
  for (const each of [from, to]) each.addEventListener("change", followDates);
  followDates();

  const against = optional("against", "Nothing", AGAINST);
  const others = ["from", "to"].map((end) => date(`against_${end}`, chosen[`against_${end}`]));
  const otherFields = [field("Compare from", others[0]), field("Compare to", others[1])];
  function showOthers() {
    for (const each of otherFields) each.hidden = against.value !== "other";
    for (const each of others) each.required = against.value === "other";
  }
  against.addEventListener("change", showOthers);
  showOthers();

  const fields = el(
    "div.study-choice",
    field("Area", await areaSelect(chosen)),
    field("Lots", optional("placement", "On- and off-street", PLACEMENTS)),
    field("Spaces", optional("kind", "All kinds", SPACE_KINDS)),
    field("Hours", select("during", Object.entries(DURING), chosen.during)),
    field("Period", period),
    field("From", from),
    field("To", to),
    field("Compare with", against),
    otherFields,
  );
  return form(fields, "Show study", ({ area, ...rest }) => {
    const given = Object.entries({ ...areaOf(area), ...rest }).filter(([, value]) => value);
    const hash = `#/study?${new URLSearchParams(given)}`;
    if (hash === location.hash) refreshPage();
    else location.hash = hash;
  });
}

/** Chooses the city, a district or a lot. `areaOf` turns its value into a query. */
export async function areaSelect({ district, lot }) {
  const [districts, lots] = await Promise.all([get("districts"), allLots()]);
  const current = lot ? `lot=${lot}` : district && `district=${district}`;
  const option = (value, label) => el("option", { value, selected: value === current }, label);
  const group = (label, options) => options.length > 0 && el("optgroup", { label }, options);
  lots.sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
  if (lot && !lots.some(({ id }) => id === lot)) lots.push({ id: lot, name: lot });
  return el(
    "select",
    { name: "area" },
    option("", "The whole city"),
    group(
      "Districts",
      districts.map(({ name }) => option(`district=${name}`, name)),
    ),
    group(
      "Single lots",
      lots.map(({ id, name }) => option(`lot=${id}`, name)),
    ),
  );
}

export function areaOf(value) {
  const [name, ...rest] = (value ?? "").split("=");
  return name ? { [name]: rest.join("=") } : {};
}
