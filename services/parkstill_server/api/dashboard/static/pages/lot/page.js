import { call, get, isAdmin, isOperator } from "../../api.js";
import { el } from "../../dom.js";
import { listed, zoneName } from "../../format.js";
import { accuracyCard } from "../../parts/accuracy.js";
import { button, linkButton } from "../../parts/buttons.js";
import { badge, heading } from "../../parts/cards.js";
import { notice, toast } from "../../parts/feedback.js";
import { ask } from "../../parts/forms.js";
import { editLot } from "../../parts/lot_form.js";
import { overstaysCard } from "../../parts/overstay_list.js";
import { refreshPage } from "../../parts/panel.js";
import { addressesCard } from "./addresses.js";
import { barrierCard } from "./barrier.js";
import { closuresCard } from "./closures.js";
import { deleteLot } from "./deleting.js";
import { dwellCard } from "./dwell.js";
import { forecastCard } from "./forecast.js";
import { historyCard } from "./history.js";
import { LastDay } from "./last_day.js";
import { presentParts } from "./present.js";
import { rulesCard } from "./rules.js";
import { weekCard } from "./week.js";

export default async function lotPage({ id, signal }) {
  const paths = ["", "/occupancy", "/plan"];
  const [lot, now, views] = await Promise.all(paths.map((path) => get(`lots/${id}${path}`)));
  const isCounted = views.length === 0 && now.updated_at !== null;
  const barrier = views.length === 0 && barrierCard(lot, isCounted);
  // An edit can change any figure on the page, past ones too.
  const onEdit = () =>
    Promise.all([...document.querySelectorAll("main .panel")].map((part) => part.refresh()));
  // For new reports, and for edits made elsewhere.
  const slowly = { signal, seconds: 300 };
  const closures = closuresCard(lot, signal, onEdit);
  const lastDay = new LastDay(lot.timezone);
  const present = presentParts(lot, signal, onEdit);
  const history = historyCard(lot, lastDay, now.updated_at, signal);
  const forecast = forecastCard(lot, signal);
  const rules = rulesCard(lot, lastDay, slowly);
  const content = [
    heading({
      title: lot.name,
      trail: [["Lots", "#/"]],
      status: lot.published && badge("info", "Published"),
      detail: `Times are in ${zoneName(lot.timezone)}.`,
      actions: [lastDay.node, isOperator() && actions(lot)],
    }),
    present.summary,
    el("div.pair", isCounted ? barrier : present.plan, history),
    weekCard(lot, lastDay, slowly),
    el("div.pair", !isCounted && dwellCard(lot, lastDay, slowly), isCounted && rules, closures),
    !barrier && lot.time_limit_minutes !== null && overstaysCard({ lot: id }, signal),
    !isCounted && [barrier ? el("div.pair", rules, barrier) : rules, accuracyCard({ lot: id })],
    lot.published ? el("div.pair", forecast, addressesCard(lot)) : forecast,
  ];
  return { title: lot.name, content };
}

function actions(lot) {
  const thenReload = (change) => async () => (await change(lot)) && refreshPage();
  return [
    button("Edit", thenReload(editLot), { symbol: "pencil" }),
    isAdmin() && button(lot.published ? "Unpublish" : "Publish", thenReload(togglePublishing)),
    button("Delete", () => deleteLot(lot), { kind: "danger", "aria-label": "Delete this lot" }),
    linkButton("Add a camera", `#/add-camera?lot=${lot.id}`, { kind: "primary", symbol: "add" }),
  ];
}

async function togglePublishing({ id, published }) {
  const [verb, effect] = published
    ? ["Unpublish", "Reading it will need a key again, and it leaves the open feeds."]
    : ["Publish", "Anyone who reaches this server can then read its spaces, history and feeds."];
  const unchecked = published ? [] : await get(`lots/${id}/unchecked-cameras`);
  const change = { published: !published, allow_unchecked: unchecked.length > 0 };
  const content = [
    el("p", effect, " Images are never public."),
    unchecked.length > 0 &&
      notice(
        "warning",
        "Found, not checked.",
        `Nobody has checked the spaces of ${listed(unchecked)}.`,
      ),
  ];
  const send = () => call("PUT", `lots/${id}/published`, change);
  const changed = await ask(`${verb} this lot?`, content, verb, send);
  if (changed?.published) toast("Published. Its public addresses are at the foot of this page.");
  return changed;
}
