import { call, hasAllLots, isAdmin, isOperator } from "../api.js";
import { el } from "../dom.js";
import { when, words } from "../format.js";
import { button, choices, csvLink } from "../parts/buttons.js";
import { badge, card, heading, table } from "../parts/cards.js";
import { emptyState } from "../parts/feedback.js";
import { pagedPanel } from "../parts/paging.js";
import { problemDetail, problemTitle, problemTone } from "../parts/problems.js";
import { channelsCard } from "./alert_channels.js";

const VIEWS = {
  open: { open: true, acknowledged: null },
  unseen: { open: true, acknowledged: false },
  all: { open: null, acknowledged: null },
};
const COLUMNS = {
  Alert: ({ event, code, open }) =>
    event === "raised"
      ? badge(open ? problemTone(code) : "info", problemTitle(code))
      : badge("good", `Over: ${problemTitle(code).toLowerCase()}`),
  When: (alert) => when(alert.at),
  Camera: ({ camera, camera_name: name, camera_exists: exists }) =>
    exists && isOperator() ? el("a", { href: `#/cameras/${camera}` }, name) : name,
  Lot: (alert) => el("a", { href: `#/lots/${alert.lot}` }, alert.lot_name),
  Detail: (alert) => problemDetail(alert.detail),
};

export default function alertsPage({ signal }) {
  const query = { ...VIEWS.open };
  const csv = csvLink("alerts", "alerts", query);
  const labels = { open: "Open", unseen: "Not acknowledged", all: "History" };
  const views = choices("Show", labels, "open", (view) => {
    csv.setQuery(Object.assign(query, VIEWS[view]));
    return list.restart();
  });

  function acknowledgement({ id, open, acknowledged_by: who, acknowledged_at: at }) {
    const send = () => call("PUT", `alerts/${id}/acknowledged`, { acknowledged: !who });
    const action = button(who ? "Undo" : "Acknowledge", () => send().then(list.refresh), {
      kind: who ? "quiet" : "",
      once: true,
    });
    return [who && el("span.muted", `${who}, ${when(at)} `), open && isOperator() && action];
  }

  function draw(rows, asked) {
    if (rows.length > 0) {
      const hasWebhook = rows.some(({ delivery }) => delivery !== "none");
      const webhook = { Webhook: (alert) => el("span.muted", words(alert.delivery)) };
      return table({ ...COLUMNS, ...(hasWebhook && webhook), Acknowledged: acknowledgement }, rows);
    }
    const advice = "A camera that goes silent, moves or drifts shows here within a minute or so.";
    const none = asked.acknowledged === false ? "No alert waits for anyone" : "No alert is open";
    return emptyState("good", asked.open ? none : "No alerts so far", advice);
  }

  const list = pagedPanel("alerts", draw, { query, signal, seconds: 15 });
  const content = [
    heading({ title: "Alerts", detail: "Newest first, in your own time zone." }),
    card({ title: "Cameras' problems", actions: [views, csv] }, list),
    isAdmin() && hasAllLots() && channelsCard(signal),
  ];
  return { title: "Alerts", content };
}
