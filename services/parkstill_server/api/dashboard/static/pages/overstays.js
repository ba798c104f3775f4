import { heading } from "../parts/cards.js";
import { overstaysCard } from "../parts/overstay_list.js";
import { areaOf, areaSelect } from "./study/choice_form.js";

export default async function overstaysPage({ query, signal }) {
  const chosen = { district: query.get("district"), lot: query.get("lot") };
  const area = await areaSelect(chosen);
  area.ariaLabel = "Area";
  area.addEventListener("change", () => {
    location.hash = `#/overstays?${new URLSearchParams(areaOf(area.value))}`;
  });
  const content = [
    heading({ title: "Overstays now", trail: [["Study", "#/study"]], actions: area }),
    overstaysCard(chosen, signal),
  ];
  return { title: "Overstays", content };
}
