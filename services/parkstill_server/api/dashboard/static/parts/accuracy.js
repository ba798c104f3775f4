// Accuracy by people's marks, for a camera, a lot or the city.

import { get, isOperator } from "../api.js";
import { el } from "../dom.js";
import { number, percent, plural } from "../format.js";
import { choices, csvLink, linkButton } from "./buttons.js";
import { card, figures, table } from "./cards.js";
import { emptyState } from "./feedback.js";
import { panel } from "./panel.js";

const LIGHTS = { all: "All hours", day: "Day", night: "Night" };
const MONTH = new Intl.DateTimeFormat("en-GB", { month: "long", year: "numeric", timeZone: "UTC" });
const monthName = ({ month }) => MONTH.format(new Date(month));

const BY_MARKS = {
  Month: monthName,
  Accuracy: (row) => el("strong", percent(row.accuracy, 1)),
  "95% interval": (row) => interval(row) ?? "–",
  Marked: (row) => number(row.marked),
  Wrong: (row) => number(row.wrong),
  "Can't tell": (row) => number(row.cannot_tell),
  Unknown: (row) => percent(row.unknown, 1),
  Uptime: (row) => percent(row.uptime, 1),
};
const BY_TEACHER = {
  Month: monthName,
  Agreement: (row) => percent(row.teacher_agreement, 1),
  Crops: (row) => number(row.teacher_sure),
};

/** The 95% interval of a row or a release, or null if nothing is marked. */
export function interval({ accuracy, accuracy_low: low, accuracy_high: high }) {
  return accuracy === null ? null : `${percent(low, 1)} to ${percent(high, 1)}`;
}

/** `scope` is { camera }, { lot } or, for the city, nothing. */
export function accuracyCard(scope = {}) {
  const place = scope.camera ? `cameras/${scope.camera}/` : scope.lot ? `lots/${scope.lot}/` : "";
  let light = "all";
  const load = async () => ({ ...(await get(`${place}accuracy`)), light });
  const content = panel(load, (found) => draw(found, scope));
  const actions = [
    choices("Hours", LIGHTS, light, (chosen) => {
      light = chosen;
      return content.refresh();
    }),
    csvLink("accuracy", `${place}accuracy`),
    isOperator() && linkButton("Mark crops", `#/spot-checks?${new URLSearchParams(scope)}`),
  ];
  const detail = "From random crops that a person marked without seeing the camera's answer.";
  return card({ title: "Accuracy", detail, actions }, content);
}

function draw({ cameras, cameras_checked: checked, rows, light }, scope) {
  const [whole, ...months] = rows.filter((row) => row.light === light);
  if (months.length === 0) {
    const advice = checked
      ? "Spot checks are on. A live camera sends its first crops within hours."
      : "An operator turns spot checks on, on a camera's page.";
    return emptyState("clock", "Not measured yet", advice);
  }
  const basis = whole.marked
    ? `95% interval ${interval(whole)}, from ${plural(whole.marked, "mark")}`
    : "No crop is marked yet";
  return [
    figures(
      ["Right, of the answers given", percent(whole.accuracy, 1), basis],
      ["Unknown", percent(whole.unknown, 1), "of the time reported"],
      ["Uptime", percent(whole.uptime, 1), "of all the time"],
      ...(scope.camera
        ? []
        : [["Cameras measured", number(whole.cameras_marked), `of ${number(cameras)}`]]),
    ),
    table(BY_MARKS, months),
    el(
      "details",
      el("summary", `Agreement with the teacher: ${percent(whole.teacher_agreement, 1)}`),
      el(
        "p.muted",
        "This is not accuracy, since both models can be wrong together. It is of the crops that " +
          "the teacher was sure of, and an unknown does not agree.",
      ),
      table(BY_TEACHER, months),
    ),
  ];
}
