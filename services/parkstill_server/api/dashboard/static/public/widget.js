// A short list of lots for another site's iframe: widget?lots=ID,ID, or every published lot.

import { el, fill } from "../dom.js";
import { availabilityNow } from "../map/availability.js";
import { redraw } from "../parts/panel.js";
import { lotRow } from "./lot_row.js";
import { watchLots } from "./watching.js";

const MOST_SHOWN = 50;
const main = document.querySelector("main");
const ids = new URLSearchParams(location.search).get("lots");
const order = ids?.split(",").map((id) => id.trim()) ?? [];
const list = el("ul.lot-list");
const link = (href, ...content) => el("a", { href, target: "_blank" }, content);

function show(lots, { isCutOff }) {
  const rows = lots
    .toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id) || a.name.localeCompare(b.name))
    .slice(0, MOST_SHOWN)
    .map((lot) => el("li", link(`parking#lot=${lot.id}`, lotRow(lot, availabilityNow(lot)))));
  const nothing = isCutOff ? "Parking cannot be shown just now." : "No car park is published here.";
  redraw(list, rows.length > 0 ? rows : el("li.nothing", nothing));
  main.ariaBusy = false;
}

fill(main, list, el("footer", link("parking", "Map and forecasts")));
watchLots(() => ({ lots: ids }), show, 30);
