// The overview's map, with each lot's free spaces now.

import { get } from "../api.js";
import { lotMap } from "../map/lot_map.js";
import { pinOf } from "../map/availability.js";
import { panel } from "./panel.js";

/** Takes no room until a lot has coordinates. */
export function cityMap(polling) {
  const map = lotMap({
    signal: polling.signal,
    onChoose: ({ id }) => (location.hash = `#/lots/${id}`),
  });
  map.hidden = true;
  function draw({ features }) {
    const lots = features.map((feature) => feature.properties);
    // Where pins crowd, those with the most spaces seen keep their figure.
    const seen = (lot) => lot.occupied + lot.empty;
    map.show(lots.sort((one, other) => seen(other) - seen(one)).map((lot) => pinOf(lot)));
    return null;
  }
  // The map stays outside the panel, whose redrawing would cut a drag short.
  return [map, panel(() => get("feeds/geojson"), draw, polling)];
}
