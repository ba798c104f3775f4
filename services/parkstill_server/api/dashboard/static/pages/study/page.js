// The study: a form that chooses an area and a period, over a report that prints.

import { address, get } from "../../api.js";
import { el } from "../../dom.js";
import { button, linkButton } from "../../parts/buttons.js";
import { heading } from "../../parts/cards.js";
import { emptyState, failure } from "../../parts/feedback.js";
import { icon } from "../../parts/icons.js";
import { choiceForm, studyQuery } from "./choice_form.js";
import { report } from "./report.js";

export default async function studyPage({ query, signal }) {
  const chosen = Object.fromEntries(query);
  const asked = studyQuery(chosen);
  const [form, study] = await Promise.all([
    choiceForm(chosen),
    get("study", asked).catch((error) => error),
  ]);
  const hasFigures = study.period?.whole.coverage > 0;
  const workbook = address("study", { ...asked, format: "xlsx" });
  const actions = [
    linkButton("Districts", "#/districts"),
    linkButton("Overstays now", "#/overstays"),
    hasFigures && [
      el("a.button", { href: workbook, download: "" }, icon("download"), "Download XLSX"),
      button("Print", () => print(), { kind: "primary" }),
    ],
  ];
  const content = [
    el("div.stack.on-screen", heading({ title: "Study", actions }), el("section.card", form)),
    hasFigures ? report(study, signal) : el("section.card", nothing(study)),
  ];
  return { title: "Study", content };
}

function nothing(study) {
  if (study instanceof Error) return failure(study);
  if (study.period.whole.closed_share === 1) {
    return emptyState("lot", "Closed throughout this period", "Choose another period or hours.");
  }
  const advice = "No camera and no barrier reported here then. Choose another period or area.";
  return emptyState("trend", "Nothing was seen in this period", advice);
}
