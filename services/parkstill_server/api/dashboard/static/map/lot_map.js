// A map of lots, for the dashboard and the public page. It needs styles/map.css and Leaflet's.
//
// With no tile address it draws the lots on a plain grid, where their names are the landmarks.

import "./markup_policy.js";
import "../../leaflet/leaflet.js";
import { el } from "../dom.js";
import { scaleBar, tileCredit, zoomButtons } from "./controls.js";
import { siteSettings } from "./site.js";

const { L } = globalThis;
const CLOSEST_FIT = 16;
const NEAREST_SHOWN = 4;
const FIT_MARGIN = { paddingTopLeft: [48, 28], paddingBottomRight: [84, 44] };
// How far apart the middles of things must be, in pixels: [width, height].
const ROOM = { name: [104, 18], belowPin: [72, 23], full: [50, 32], dot: [13, 13] };
const NAME_DROP = 24;

/**
 * Builds a map that fills its box. `show(pins)` draws pins in place of the last ones.
 *
 * A pin is { id, name, latitude, longitude, text, tone, detail? }. `text` is a few characters,
 * and `detail` says them in words. `tone` is spaces, almost_full, full, closed or unknown; or give
 * `colour` and `ink`. Where pins would overlap, the earlier one is drawn and the later is a dot.
 * A pin with no coordinates is left out. `onChoose(pin)` hears a click.
 */
export function lotMap({ label = "Map of the lots", signal, onChoose } = {}) {
  const canvas = el("div.map-canvas");
  const node = el("div.lot-map", { role: "group", "aria-label": label }, canvas);
  const map = L.map(canvas, {
    zoomControl: false,
    attributionControl: false,
    trackResize: false,
    minZoom: 2,
    maxZoom: 19,
    zoomSnap: 0.25,
    // The wheel scrolls the page until the map has been clicked.
    scrollWheelZoom: false,
  });
  const markers = new Map();
  const here = L.marker([0, 0], bare(el("span.pin.here", { role: "img", "aria-label": "You" })));
  let [pins, chosen, isFitted] = [[], null, false];

  function showAll() {
    if (pins.length === 0 || canvas.clientWidth === 0) return;
    isFitted = true;
    fit(pins);
  }

  function fit(places) {
    map.fitBounds(places.map(placeOf), { ...FIT_MARGIN, maxZoom: CLOSEST_FIT, animate: false });
  }

  function draw() {
    if (!isFitted) return showAll();
    const wanted = new Map();
    for (const { pin, form } of laidOut(map, pins, chosen)) {
      wanted.set(JSON.stringify([pin, form, pin.id === chosen]), [pin, form]);
    }
    for (const [key, marker] of markers) {
      if (!wanted.has(key) && markers.delete(key)) marker.remove();
    }
    for (const [key, [pin, form]] of wanted) {
      if (markers.has(key)) continue;
      markers.set(key, markerOf(pin, form, pin.id === chosen, onChoose).addTo(map));
    }
  }

  node.append(zoomButtons(map, showAll), scaleBar(map));
  map.on("moveend", draw);
  map.on("focus", () => map.scrollWheelZoom.enable());
  map.on("blur", () => map.scrollWheelZoom.disable());
  const resizing = new ResizeObserver(() => (map.invalidateSize({ animate: false }), draw()));
  resizing.observe(canvas);
  signal?.addEventListener("abort", () => (resizing.disconnect(), map.remove()));
  siteSettings().then(({ tile_url: url, tile_credit: credit }) => {
    if (!url || signal?.aborted) return;
    // Providers ask who uses their tiles. They learn the site, and not the page.
    L.tileLayer(url, { maxZoom: 19, referrerPolicy: "strict-origin" }).addTo(map);
    node.append(tileCredit(credit));
  });

  return Object.assign(node, {
    show(all) {
      if (signal?.aborted) return;
      pins = all.filter((pin) => pin.latitude !== null);
      node.hidden = pins.length === 0;
      draw();
    },
    /** Marks one pin, or with null none. */
    choose(id) {
      chosen = id;
      draw();
    },
    /** Moves the map if that pin is outside it. */
    reveal(id) {
      const pin = pins.find((each) => each.id === id);
      if (pin && isFitted) map.panInside(placeOf(pin), { padding: [60, 50], animate: false });
    },
    /** Marks where the visitor is, and shows it with the nearest pins. Null takes the mark away. */
    showHere(place) {
      here.remove();
      if (!place || !isFitted) return;
      here.setLatLng(placeOf(place)).addTo(map);
      const nearest = pins.toSorted((a, b) => metresBetween(place, a) - metresBetween(place, b));
      fit([place, ...nearest.slice(0, NEAREST_SHOWN)]);
    },
  });
}

const placeOf = ({ latitude, longitude }) => [latitude, longitude];
const bare = (html) => ({
  icon: L.divIcon({ html, className: "", iconSize: [0, 0] }),
  keyboard: false,
});

/** The straight distance between two { latitude, longitude }. */
export const metresBetween = (one, other) => L.latLng(placeOf(one)).distanceTo(placeOf(other));

/** Gives each pin in view the largest form that there is room for, and drops one with no room. */
function laidOut(map, pins, chosen) {
  const view = map.getBounds().pad(0.1);
  const placed = pins
    .filter((pin) => view.contains(placeOf(pin)))
    .sort((one, other) => (other.id === chosen) - (one.id === chosen))
    .map((pin) => ({ pin, point: map.project(placeOf(pin)), form: "dot" }));
  const visible = spacedOut(placed, ROOM.dot);
  const full = spacedOut(visible, ROOM.full);
  for (const each of full) each.form = "full";
  const hasRoomBelow = ({ point }) =>
    !full.some((other) => overlap({ point: point.add([0, NAME_DROP]) }, other, ROOM.belowPin));
  for (const each of spacedOut(full.filter(hasRoomBelow), ROOM.name)) each.form = "named";
  return visible;
}

/** Keeps each item that overlaps none kept before it. A grid spares comparing every pair. */
function spacedOut(items, room) {
  const cells = new Map();
  return items.filter((item) => {
    const [column, row] = [Math.floor(item.point.x / room[0]), Math.floor(item.point.y / room[1])];
    const near = [-1, 0, 1].flatMap((x) => [-1, 0, 1].map((y) => `${column + x} ${row + y}`));
    if (near.some((key) => cells.has(key) && overlap(item, cells.get(key), room))) return false;
    cells.set(`${column} ${row}`, item);
    return true;
  });
}

function overlap({ point: one }, { point: other }, [width, height]) {
  return Math.abs(one.x - other.x) < width && Math.abs(one.y - other.y) < height;
}

function markerOf(pin, form, isChosen, onChoose) {
  const words = `${pin.name}: ${pin.detail ?? pin.text}`;
  const attributes = {
    title: words,
    "aria-label": words,
    "aria-current": isChosen || null,
    "--tone": pin.colour ?? "",
    "--tone-ink": pin.ink ?? "",
    ...(onChoose ? { type: "button", onclick: () => onChoose(pin) } : { role: "img" }),
    // A list beside the map serves the keyboard better than hundreds of dots.
    tabindex: form === "dot" ? -1 : null,
  };
  const html = el(
    `${onChoose ? "button" : "span"}.pin.as-${form}.tone-${pin.tone ?? "unknown"}`,
    attributes,
    form !== "dot" && el("span.pin-text", pin.text),
    form === "named" && el("span.pin-name", pin.name),
  );
  return L.marker(placeOf(pin), {
    ...bare(html),
    zIndexOffset: isChosen ? 2000 : form === "dot" ? 0 : 1000,
  });
}
