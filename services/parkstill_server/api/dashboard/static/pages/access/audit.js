// The audit record: who changed what, who signed in, and who looked at which picture.

import { el, fill } from "../../dom.js";
import { listed, when, words } from "../../format.js";
import { button, choices, csvLink } from "../../parts/buttons.js";
import { badge, heading, table } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { input, searchInput } from "../../parts/forms.js";
import { pagedPanel } from "../../parts/paging.js";
import { remember } from "../../parts/remembered.js";

const KINDS = {
  "": "All",
  picture: "Pictures",
  change: "Changes",
  sign_in: "Sign-ins",
  failed_sign_in: "Failed",
};
const NARROWINGS = { who: "Who", lot: "Lot", camera: "Camera" };
const FILTERS = ["kind", "q", "from", "to", ...Object.keys(NARROWINGS)];

export default function auditPage({ query: address, signal }) {
  const chosen = Object.fromEntries(FILTERS.map((name) => [name, address.get(name) ?? ""]));
  const query = asQuery(chosen);
  const [narrowings, download] = [el("div.actions"), csvLink("the record", "audit")];

  function showFilters() {
    download.setQuery(query);
    const set = Object.keys(NARROWINGS).filter((name) => chosen[name]);
    const undo = (name) =>
      button(`${NARROWINGS[name]}: ${chosen[name]} ×`, () => choose(name, ""), {
        "aria-label": `Stop keeping to ${chosen[name]}`,
      });
    fill(narrowings, set.map(undo));
  }

  function choose(name, value) {
    if (signal.aborted) return;
    chosen[name] = value;
    Object.assign(query, asQuery(chosen));
    remember(name, value);
    showFilters();
    return list.restart();
  }

  const narrow = (name, value) =>
    value && button(value, () => choose(name, value), { kind: "plain", title: `Only ${value}` });
  const columns = {
    When: ({ at }) => el("time", { datetime: at, title: at }, when(at)),
    Who: ({ who, role, address }) =>
      el(
        "div.person",
        narrow("who", who),
        el("span.muted", role === "public" ? address : `${role}, ${address}`),
      ),
    What: what,
    Lot: ({ lot }) => narrow("lot", lot),
    Camera: ({ camera }) => narrow("camera", camera),
    Details: details,
  };
  const none = emptyState("info", "No entry matches", "Try other words, or a longer time.");
  const list = pagedPanel("audit", (rows) => table(columns, rows, none), { query });

  const search = searchInput("Search the record", (q) => choose("q", q), { value: chosen.q });
  const day = (name) => {
    const onchange = ({ target }) => choose(name, target.value);
    const picker = input(name, { type: "date", value: chosen[name], onchange });
    return el("label.tick", words(name), picker);
  };
  const kinds = choices("Show", KINDS, chosen.kind, (kind) => choose("kind", kind));
  const filters = el("div.actions", kinds, search, day("from"), day("to"), narrowings);
  showFilters();
  const content = [
    heading({
      title: "Audit record",
      detail: "Every change, sign-in and look at a picture. Newest first, in your own time zone.",
      actions: download,
    }),
    el("section.card.audit", filters, list),
  ];
  return { title: "Audit record", content };
}

/** The API takes moments. The days chosen are the browser's own, and both count whole. */
function asQuery({ from, to, ...others }) {
  function midnight(day, later) {
    const date = new Date(`${day}T00:00`);
    date.setDate(date.getDate() + later);
    return date.toJSON();
  }
  return { ...others, start: from && midnight(from, 0), end: to && midnight(to, 1) };
}

function what(entry) {
  if (entry.kind === "failed_sign_in") return badge("warning", "Failed sign-in");
  const text = el("span", { title: entry.call }, entry.what);
  if (entry.kind !== "picture") return text;
  const picture = new URL(entry.call.slice(entry.call.indexOf("v1/")), document.baseURI);
  picture.searchParams.set("captured_at", entry.details.captured_at);
  const title = "If it is still stored. Your own look is recorded too.";
  return el("span", text, " ", el("a", { href: picture.href, target: "_blank", title }, "Open"));
}

function details(entry) {
  const shown = ([name, value]) =>
    `${words(name)}: ${name === "captured_at" ? when(value) : plain(value)}`;
  const pairs = Object.entries(entry.details)
    .map(([name, value]) => [name, name === "lots" ? (value ?? "all") : value])
    .filter(([, value]) => value !== null);
  const call = entry.kind === "change" && el("code", entry.call.replace(" /v1/", " "));
  return el("div.details.muted", pairs.map(shown).join(" · "), call);
}

function plain(value) {
  if (Array.isArray(value)) return listed(value) || "none";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
