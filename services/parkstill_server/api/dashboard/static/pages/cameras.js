import { get, hasAllLots } from "../api.js";
import { el, fill } from "../dom.js";
import { ago, number } from "../format.js";
import { csvLink, linkButton } from "../parts/buttons.js";
import { stateBadge } from "../parts/camera_state.js";
import { badge, card, heading, table } from "../parts/cards.js";
import { emptyState } from "../parts/feedback.js";
import { searchInput } from "../parts/forms.js";
import { pagedPanel } from "../parts/paging.js";
import { problemDetail, problemTitle, problemTone } from "../parts/problems.js";

const COLUMNS = {
  Camera: (camera) => [
    el("a.name", { href: `#/cameras/${camera.id}` }, camera.name),
    camera.name !== camera.id && el("span.muted", camera.id),
  ],
  Lot: (camera) => el("a", { href: `#/lots/${camera.lot}` }, camera.lot_name),
  State: (camera) => el("span.badges", stateBadge(camera, camera.problems)),
  Problems: problemBadges,
  Release: (camera) => number(camera.release),
  "Last contact": (camera) => el("span.muted", ago(camera.last_contact_at)),
};
const VIEWS = {
  "": "All cameras",
  "problem=any": "With a problem",
  "started=false": "Not started",
  "state=needs_layout": "With no spaces yet",
  "state=onboarding": "Onboarding",
  "state=live": "Live",
};

export default function camerasPage({ query: given, signal }) {
  const query = { order: "name" };
  const csv = csvLink("cameras", "cameras");
  const view = el("select", { "aria-label": "Show", onchange: apply });
  const search = searchInput("Search cameras", apply, {
    value: given.get("q"),
    placeholder: "Search cameras or lots",
  });

  /** Offers each problem that some camera has, and keeps the choice even if none has it now. */
  function offer(counts, chosen) {
    const views = { ...VIEWS };
    if (!Object.hasOwn(views, chosen)) views[chosen] = problemTitle(chosen.split("=")[1]);
    for (const { code, cameras } of counts.filter(({ code }) => code !== "needs_layout")) {
      const value = `problem=${code}`;
      views[value] = `${VIEWS[value] ?? problemTitle(code)} (${number(cameras)})`;
    }
    const option = ([value, label]) => el("option", { value, selected: value === chosen }, label);
    fill(view, Object.entries(views).map(option));
  }

  function readFilters() {
    const filters = new URLSearchParams(view.value);
    if (search.value.trim()) filters.set("q", search.value.trim());
    for (const name of ["q", "problem", "started", "state"]) query[name] = filters.get(name);
    csv.setQuery(query);
    return filters;
  }

  // In the address, so that coming back from a camera finds the same list.
  function apply() {
    if (signal.aborted) return;
    history.replaceState(null, "", `#/cameras?${readFilters()}`.replace(/\?$/, ""));
    list.restart();
  }

  function draw(rows, asked) {
    // The counts are a help only, and the list itself says when the server is away.
    get("problems").then(
      (counts) => view.matches(":focus") || offer(counts, view.value),
      () => {},
    );
    if (rows.length > 0) return table(COLUMNS, rows);
    return asked.q || view.value
      ? emptyState("camera", "No camera matches", "Clear the search, or show all cameras.")
      : emptyState("camera", "No cameras yet", "Any fixed camera that sees spaces will do.", add());
  }

  const filter = ["problem", "started", "state"].find((name) => given.has(name));
  offer([], filter ? `${filter}=${given.get(filter)}` : "");
  readFilters();
  const list = pagedPanel("cameras", draw, { query, signal, seconds: 15 });
  const content = [
    heading({ title: "Cameras", actions: add() }),
    card({ title: "Now", actions: [search, view, csv] }, list),
  ];
  return { title: "Cameras", content };
}

function add() {
  return el(
    "div.actions",
    hasAllLots() && linkButton("Import a spreadsheet", "#/import", { symbol: "upload" }),
    linkButton("Add a camera", "#/add-camera", { kind: "primary", symbol: "add" }),
  );
}

function problemBadges({ problems, layout_origin: origin }) {
  const badges = problems
    .filter(({ code }) => code !== "needs_layout") // Its state says that.
    .map(({ code, detail }) =>
      Object.assign(badge(problemTone(code), problemTitle(code)), { title: problemDetail(detail) }),
    );
  if (origin === "found" && !problems.some(({ code }) => code === "unchecked")) {
    badges.push(badge("info", "Found, not checked"));
  }
  return badges.length > 0 ? el("span.actions", badges) : el("span.muted", "None");
}
