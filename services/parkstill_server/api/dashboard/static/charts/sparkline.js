import { el, svg } from "../dom.js";
import { percent } from "../format.js";

const [WIDTH, HEIGHT] = [120, 28];

/** Rates from 0 to 1. The line breaks where one is unknown. */
export function sparkline(rates) {
  const known = rates.filter((rate) => rate !== null);
  if (known.length === 0) return el("span.muted", "No reports");
  const steps = rates.map((rate, at) => {
    if (rate === null) return "";
    const point = [(at / (rates.length - 1)) * WIDTH, (1 - rate) * HEIGHT];
    // A lone value is a line of no length, which its round ends show as a dot.
    return (rates[at - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  const text = `Between ${percent(Math.min(...known))} and ${percent(Math.max(...known))}`;
  return svg(
    "svg.sparkline",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" },
    svg("title", text),
    svg("path.floor", { d: `M0,${HEIGHT}H${WIDTH}` }),
    svg("path", { d: steps.join("") }),
  );
}
