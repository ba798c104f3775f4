// The lot page's forecast, with how wrong it has been.

import { get } from "../../api.js";
import { forecastChart } from "../../charts/forecast.js";
import { duration, number, percent } from "../../format.js";
import { csvLink } from "../../parts/buttons.js";
import { card, table } from "../../parts/cards.js";
import { emptyState, sentence } from "../../parts/feedback.js";
import { panel } from "../../parts/panel.js";

const LISTED_MINUTES = [30, 60, 180, 720, 1440];

/** The free spaces of the next 24 hours. */
export function forecastCard(lot, signal) {
  const path = `lots/${lot.id}/forecast`;
  const free = (step, name) => number(Math.round(step.capacity - step[name]));
  const ifKnown = (cell) => (step) =>
    step.is_open && step.chance_of_space !== null ? cell(step) : "–";
  const columns = {
    Ahead: (step) => duration(step.minutes),
    Free: (step) => (step.is_open ? ifKnown(() => free(step, "occupied"))(step) : "Closed"),
    Range: ifKnown((step) => `${free(step, "high")} to ${free(step, "low")}`),
    "Chance of a space": ifKnown((step) => percent(step.chance_of_space)),
    "Past error": ifKnown((step) => `${number(step.past_error)} cars`),
  };
  function draw(forecast) {
    if (forecast.status !== "ok") {
      return emptyState("trend", "Too little history", sentence(forecast.detail));
    }
    const listed = LISTED_MINUTES.map((minutes) => ({ ...forecast.steps[minutes / 30 - 1], minutes }));
    return [forecastChart(forecast, lot.timezone), table(columns, listed)];
  }
  const detail = "Free spaces, and the mean error of the last 14 days.";
  return card(
    { title: "Forecast", detail, actions: csvLink("the forecast", path) },
    panel(() => get(path), draw, { signal, seconds: 300 }),
  );
}
