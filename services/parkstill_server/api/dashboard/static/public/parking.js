// The public page: the published lots on a map and in a list, now or at a chosen time.

import { el, fill } from "../dom.js";
import { number, plural } from "../format.js";
import { availabilityLater, availabilityNow, countsOfKind, pinOf } from "../map/availability.js";
import { lotMap, metresBetween } from "../map/lot_map.js";
import { siteSettings } from "../map/site.js";
import { redraw } from "../parts/panel.js";
import { choiceBar, timeInWords } from "./choices.js";
import { lotDetails } from "./lot_details.js";
import { lotRow } from "./lot_row.js";
import { watchLots } from "./watching.js";

const ROWS_AT_ONCE = 30;
const FROM_BEST = ["spaces", "almost_full", "full", "unknown", "closed"];
const NAMES = new Intl.Collator(undefined, { numeric: true });

const main = document.querySelector("main");
const wish = { at: "", kind: null, text: "", near: null };
// `opened` shows its details. `first` was chosen on the map or by a link, and heads the list.
let [opened, first] = [null, null];
let [heard, rowCount, drawn] = [null, ROWS_AT_ONCE, null];

const bar = choiceBar(wish, (changed) => {
  [first, rowCount] = [null, ROWS_AT_ONCE];
  if (changed === "at") return ask();
  draw();
  if (changed === "near") map.showHere(wish.near);
});
const map = lotMap({ onChoose: ({ id }) => bringUp(id) });
const list = el("ul.lot-list");
const more = el("button.more", { type: "button", onclick: showMore }, "Show more");
const ask = watchLots(() => ({ at: wish.at }), show, 30);

function show(lots, { isCutOff, query }) {
  const isFirst = heard === null;
  heard = { lots, isCutOff, at: query.at };
  if (isFirst) {
    const note = "Spaces can be taken before you arrive. Do not use this page while driving.";
    fill(main, bar, map, el("div.results", list, more, el("footer", note))).ariaBusy = false;
  }
  bar.hidden = lots.length === 0;
  bar.offer(lots);
  draw();
  if (isFirst) followLink();
}

function draw() {
  const entries = matchingLots();
  const shown = entries.slice(0, rowCount);
  map.show(entries.map(({ lot, availability }) => pinOf(lot, availability)));
  map.choose(opened);
  fill(document.querySelector(".banner p"), summary(entries));
  more.hidden = shown.length === entries.length;
  // Redrawing under a finger would lose the tap, so it is done only when something has changed.
  const state = JSON.stringify([shown, opened, wish.kind, heard.at, heard.isCutOff, Date.now() >> 16]);
  if (state !== drawn) redraw(list, shown.length > 0 ? shown.map(row) : nothingToShow());
  drawn = state;
}

/** Nearest first if the driver's place is known, and otherwise those with spaces first. */
function matchingLots() {
  const plain = (text) => text.normalize("NFD").replaceAll(/\p{M}/gu, "").toLowerCase();
  const wanted = plain(wish.text);
  const rank = ({ availability }) => FROM_BEST.indexOf(availability.state);
  return heard.lots
    .filter((lot) => !wish.kind || countsOfKind(lot, wish.kind))
    .filter((lot) => !wanted || plain(`${lot.name} ${lot.address ?? ""}`).includes(wanted))
    .map((lot) => ({
      lot,
      availability: heard.at ? availabilityLater(lot) : availabilityNow(lot, wish.kind),
      metres: wish.near && lot.latitude !== null ? metresBetween(wish.near, lot) : Infinity,
    }))
    .sort(
      (a, b) =>
        (b.lot.id === first) - (a.lot.id === first) ||
        a.metres - b.metres ||
        rank(a) - rank(b) ||
        NAMES.compare(a.lot.name, b.lot.name),
    );
}

function summary(entries) {
  if (heard.isCutOff) return "No connection. Trying again…";
  const known = entries.filter(({ availability }) => availability.state !== "unknown");
  if (known.length === 0) return `No ${heard.at ? "forecast" : "figures"} at the moment`;
  const free = known.reduce((sum, { availability }) => sum + (availability.free ?? 0), 0);
  if (!heard.at) return `${plural(free, wish.kind ? `${wish.kind} space` : "space")} free now`;
  const time = timeInWords(heard.at, heard.lots[0].timezone).toLowerCase();
  return `About ${plural(free, "space")} free ${time.replace(" ", " at ")}`;
}

function row({ lot, availability, metres }) {
  const distance = metres < 950 ? `${Math.round(metres / 10) * 10} m` : `${number(metres / 1000)} km`;
  const note = [metres < Infinity && distance, lot.placement === "on_street" && "On street"];
  const content = lotRow(lot, availability, {
    note: [...note, lot.address].filter(Boolean).join(" · "),
    isLater: Boolean(heard.at),
  });
  const isOpened = lot.id === opened;
  const onclick = () => open(isOpened ? null : lot.id);
  const head = el("button", { type: "button", "aria-expanded": isOpened, onclick }, content);
  return el("li", head, isOpened && lotDetails(lot, wish.kind));
}

function nothingToShow() {
  if (heard.lots.length > 0) return el("li.nothing", "No car park matches.");
  const why = heard.isCutOff ? "Parking cannot be shown just now." : "No car park is published yet.";
  return el("li.nothing", why);
}

function open(id) {
  opened = id;
  history.replaceState(null, "", id ? `#lot=${id}` : location.pathname);
  draw();
  map.reveal(id);
}

function bringUp(id) {
  first = id;
  open(id);
  list.querySelector("button")?.scrollIntoView({ block: "nearest" });
}

function followLink() {
  const id = new URLSearchParams(location.hash.slice(1)).get("lot");
  if (heard?.lots.some((lot) => lot.id === id)) bringUp(id);
}

function showMore() {
  rowCount += ROWS_AT_ONCE;
  draw();
}

addEventListener("hashchange", followLink);
siteSettings().then(({ name }) => {
  // The setting's default is the product's own name, which is no place.
  if (name && name !== "Parkstill") document.title = `Parking in ${name}`;
  fill(document.querySelector("h1"), document.title);
});
