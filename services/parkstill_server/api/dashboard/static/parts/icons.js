import { svg } from "../dom.js";

const CIRCLE = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const PATHS = {
  accessible: "M10 4v.01M10 8v6h6l3 6M10 10.5h5M7 11.5a5 5 0 1 0 7 6.5",
  accessible: "M10 4v.01M10 7v7h6l3 6M10 10h5M7 11.3a5 5 0 1 0 7.5 6.2",
  add: "M12 5v14M5 12h14",
  camera: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
  charging: "M14 3L6 14h6l-2 7 8-11h-6z",
  charging: "M13 3L5 14h6l-1 7 9-12h-6z",
  clock: `${CIRCLE}M12 7v5l3 2`,
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  good: `${CIRCLE}M8 12.5l3 3 5-6`,
  info: `${CIRCLE}M12 11v5M12 8v.01`,
  key: "M8 11a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 12l8-8M16 7l3 3",
  loading: "M4 8l8-4 8 4v9l-8 4-8-4zM4 8l8 4 8-4M12 12v9",
  locate: "M20 4L4 11l7 2 2 7z",
  lot: "M4 4h16v16H4zM10 16V8h3a2.5 2.5 0 0 1 0 5h-3",
  minus: "M5 12h14",
  pencil: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  redo: "M15 5l5 5-5 5M20 10H9a4.5 4.5 0 0 0 0 9h3",
  trend: "M3 17l6-6 4 4 8-8",
  undo: "M9 5l-5 5 5 5M4 10h11a4.5 4.5 0 0 1 0 9h-3",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  warning: "M12 4l9.5 16h-19zM12 10v4M12 17v.01",
};

export function icon(name) {
  const shape = svg("path", { d: PATHS[name] });
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, shape);
}
