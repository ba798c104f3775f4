// The accounts, for an admin to add, change and disable.

import { call } from "../../api.js";
import { el } from "../../dom.js";
import { ago, capitalised } from "../../format.js";
import { button, csvLink } from "../../parts/buttons.js";
import { badge, heading, table } from "../../parts/cards.js";
import { emptyState } from "../../parts/feedback.js";
import { ask, field, input, select, tellSecret } from "../../parts/forms.js";
import { pagedPanel } from "../../parts/paging.js";
import { lotsField, lotsInWords } from "./lots_field.js";

const ROLES = [
  ["planner", "Planner: reads figures, and sees no picture"],
  ["operator", "Operator: also runs cameras, and sees their pictures"],
  ["admin", "Admin: also publishes, and manages people and keys"],
];

export default function peoplePage() {
  const columns = {
    Account: ({ id, name }) => {
      const record = el("a", { href: `#/audit?${new URLSearchParams({ who: id })}` }, id);
      return el("div.person", el("strong", record), name && el("span.muted", name));
    },
    Role: ({ role, disabled }) => (disabled ? badge("warning", "Disabled") : capitalised(role)),
    Lots: ({ lots }) => lotsInWords(lots),
    "Signs in with": (account) => capitalised(account.signs_in_with),
    "Last sign-in": (account) => el("span.muted", ago(account.signed_in_at)),
    "": (account) => el("div.actions", actionsFor(account).map(rowButton(account))),
  };
  const rowButton = (account) => ([label, action]) =>
    button(label, () => action(account).then(list.refresh), {
      kind: "quiet",
      "aria-label": `${label}: ${account.id}`,
    });
  const advice = "Give each person an account, so that the audit record can name them.";
  const none = emptyState("key", "No accounts yet", advice);
  const list = pagedPanel("accounts", (rows) => table(columns, rows, none));
  const top = heading({
    title: "People",
    detail: "Whoever signs in through your OpenID provider appears here by themselves.",
    actions: [
      csvLink("accounts", "accounts"),
      button("Add a person", () => add().then(list.refresh), { kind: "primary", symbol: "add" }),
    ],
  });
  return { title: "People", content: [top, el("section.card", list)] };
}

function actionsFor({ signs_in_with, disabled }) {
  const hasPassword = signs_in_with === "password";
  return [
    hasPassword && ["Edit", edit],
    hasPassword && ["Reset password", resetPassword],
    disabled ? ["Enable", enable] : ["Disable", disable],
    ["Delete", remove],
  ].filter(Boolean);
}

const pathOf = ({ id }) => `accounts/${encodeURIComponent(id)}`;

function detailFields({ name, role = "planner" }, lots) {
  return [
    field("Full name", input("name", { maxlength: 200, value: name })),
    field("Role", select("role", ROLES, role)),
    lots,
  ];
}

async function add() {
  const lots = await lotsField();
  const id = input("id", { required: true, maxlength: 128, autocapitalize: "off" });
  const fields = [
    field("Account", id, "What they sign in as: a short name, or their email address."),
    detailFields({}, lots),
  ];
  const send = (values) => call("POST", "accounts", { ...values, lots: lots.limit() });
  const added = await ask("Add a person", fields, "Add", send);
  if (added) await showPassword(added.id, added.password);
}

async function edit(account) {
  const lots = await lotsField(account.lots);
  const send = (values) => call("PATCH", pathOf(account), { ...values, lots: lots.limit() });
  return ask(`Edit ${account.id}`, detailFields(account, lots), "Save", send);
}

async function resetPassword(account) {
  const effect = "They are signed out everywhere, and their keys stop working.";
  const send = () => call("POST", `${pathOf(account)}/password`);
  const reset = await ask(`Reset the password of ${account.id}?`, effect, "Reset", send, "danger");
  if (reset) await showPassword(account.id, reset.password);
}

function showPassword(id, password) {
  const advice = "They can change it by pressing their name at the top.";
  return tellSecret(`The password of ${id}`, password, advice);
}

const enable = (account) => call("PATCH", pathOf(account), { disabled: false });

function disable(account) {
  const effect = "They are signed out, their keys stop, and they cannot sign in again.";
  const send = () => call("PATCH", pathOf(account), { disabled: true });
  return ask(`Disable ${account.id}?`, effect, "Disable", send, "danger");
}

function remove(account) {
  const effect = el(
    "p",
    "What they did stays in the audit record.",
    account.signs_in_with === "provider" &&
      " They can still sign in through the provider: to prevent that, disable the account instead.",
  );
  const send = () => call("DELETE", pathOf(account));
  return ask(`Delete ${account.id}?`, effect, "Delete", send, "danger");
}
