// What lies over a map: zoom buttons, a scale and the tiles' credit.
//
// Leaflet's own controls write markup from strings, which these pages refuse.

import { el } from "../dom.js";
import { icon } from "../parts/icons.js";

const LONGEST_SCALE_PX = 90;

/** Buttons that zoom in, zoom out and call `showAll`. */
export function zoomButtons(map, showAll) {
  const button = (symbol, label, onclick) =>
    el("button", { type: "button", title: label, "aria-label": label, onclick }, icon(symbol));
  return el(
    "div.map-zoom",
    button("add", "Zoom in", () => map.zoomIn()),
    button("minus", "Zoom out", () => map.zoomOut()),
    button("fit", "Show every lot", showAll),
  );
}

/** A bar of a round length, which keeps up with the map. */
export function scaleBar(map) {
  const bar = el("div.map-scale");
  map.on("moveend", () => {
    const { y } = map.getSize().divideBy(2);
    const [left, right] = [0, LONGEST_SCALE_PX].map((x) => map.containerPointToLatLng([x, y]));
    const most = map.distance(left, right);
    const unit = 10 ** Math.floor(Math.log10(most));
    const metres = unit * [5, 2, 1].find((times) => times * unit <= most);
    bar.textContent = metres < 1000 ? `${metres} m` : `${metres / 1000} km`;
    bar.style.width = `${(LONGEST_SCALE_PX * metres) / most}px`;
  });
  return bar;
}

/** The credit that the tiles' provider asks for. */
export const tileCredit = (text) => text && el("div.map-credit", text);
