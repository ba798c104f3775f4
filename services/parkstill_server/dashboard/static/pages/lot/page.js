import { call, get, isAdmin } from "../../api.js";
import { el } from "../../dom.js";
import { button, linkButton } from "../../parts/buttons.js";
import { badge, heading } from "../../parts/cards.js";
import { ask } from "../../parts/forms.js";
import { editLot } from "../../parts/lot_form.js";
import { closuresCard } from "./closures.js";
import { dwellCard } from "./dwell.js";
import { historyCard } from "./history.js";
import { presentParts } from "./present.js";
import { weekCard } from "./week.js";

export default async function lotPage({ id, signal }) {
  const lot = await get(`lots/${id}`);
  const closures = closuresCard(lot);
  const present = presentParts(lot, signal, closures.refresh);
  const content = [
    heading({
      title: lot.name,
      trail: [["Lots", "#/"]],
      status: lot.published && badge("info", "Published"),
      detail: `Times are in ${lot.timezone.replaceAll("_", " ")}.`,
      actions: isAdmin() && actions(lot),
    }),
    present.summary,
    el("div.pair", present.plan, historyCard(lot, signal)),
    weekCard(lot),
    el("div.pair", dwellCard(lot), closures),
  ];
  return { title: lot.name, content };
}

function actions(lot) {
  const thenReload = (change) => async () =>
    (await change(lot)) && dispatchEvent(new Event("pagestale"));
  return [
    button("Edit", thenReload(editLot), { symbol: "pencil" }),
    button(lot.published ? "Unpublish" : "Publish", thenReload(togglePublishing)),
    linkButton("Add a camera", `#/add-camera?lot=${lot.id}`, { kind: "primary", symbol: "add" }),
  ];
}

function togglePublishing({ id, published }) {
  const [verb, effect] = published
    ? ["Unpublish", "Reading it will need a key again, and it leaves the open feeds."]
    : ["Publish", "Anyone who reaches this server can then read its spaces, history and feeds."];
  const send = () => call("PUT", `lots/${id}/published`, { published: !published });
  return ask(`${verb} this lot?`, el("p", effect, " Images are never public."), verb, send);
}
