// A person's own account: their role, password and keys.

import { call, get, resumeSignIn } from "../../api.js";
import { el } from "../../dom.js";
import { capitalised, plural, when } from "../../format.js";
import { button } from "../../parts/buttons.js";
import { card, facts, heading, table } from "../../parts/cards.js";
import { emptyState, toast } from "../../parts/feedback.js";
import { ID_INPUT, ask, field, input, select, tellSecret } from "../../parts/forms.js";
import { panel, refreshPage } from "../../parts/panel.js";
import { lotsInWords } from "./lots_field.js";

const KEY_DAYS = { password: [1, 7, 30, 90], provider: [1, 7] };

export default async function ownAccountPage() {
  const account = await get("me");
  const columns = {
    Key: (key) => el("strong", key.id),
    Issued: (key) => when(key.created_at),
    Expires: (key) => when(key.expires_at),
    "": ({ id }) =>
      button("Revoke", () => call("DELETE", `me/keys/${id}`).then(keys.refresh), {
        "aria-label": `Revoke ${id}`,
      }),
  };
  const advice = "You need one only for the parkstill command, or for a script.";
  const none = emptyState("key", "You have no keys", advice);
  const keys = panel(() => get("me/keys"), (rows) => table(columns, rows, none));
  const issue = button("Issue a key", () => issueKey(account).then(keys.refresh));
  const content = [
    heading({
      title: account.name ?? account.id,
      actions: account.signs_in_with === "password" && button("Change password", changePassword),
    }),
    card(
      { title: "Your account" },
      facts(
        ["Account", account.id],
        ["Role", capitalised(account.role)],
        ["Lots", lotsInWords(account.lots)],
      ),
    ),
    card({ title: "Your keys", detail: "A key acts in your name.", actions: issue }, keys),
  ];
  return { title: "Your account", content };
}

async function issueKey(account) {
  const days = KEY_DAYS[account.signs_in_with].map((count) => [count, plural(count, "day")]);
  const fields = [
    field("Name", input("id", ID_INPUT), `Such as laptop. ${ID_INPUT.title}`),
    field("Lasts", select("expires_in_days", days, 7)),
  ];
  const key = await ask("Issue a key", fields, "Issue", (given) => call("POST", "me/keys", given));
  const use = "Give it to commands as PARKSTILL_KEY.";
  if (key) await tellSecret(`Your key ${key.id}`, key.token, use);
}

async function changePassword() {
  const secret = (name, autocomplete, minlength) =>
    input(name, { type: "password", required: true, maxlength: 256, autocomplete, minlength });
  const fields = [
    field("Present password", secret("password", "current-password")),
    field("New password", secret("new_password", "new-password", 12), "At least 12 characters."),
    field("New password again", secret("again", "new-password")),
    el("p.muted", "You are then signed out everywhere, and your keys stop working."),
  ];
  function send({ again, ...change }) {
    if (again !== change.new_password) throw new Error("the two new passwords differ");
    return call("PUT", "me/password", change);
  }
  if (await ask("Change password", fields, "Change", send)) {
    await resumeSignIn();
    refreshPage();
    toast("Your password is changed. Sign in with it.");
  }
}
