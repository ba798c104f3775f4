import { call, get, hasAllLots, isOperator } from "../api.js";
import { el } from "../dom.js";
import { number } from "../format.js";
import { button, linkButton } from "../parts/buttons.js";
import { card, heading, table } from "../parts/cards.js";
import { emptyState } from "../parts/feedback.js";
import { ask, field, input } from "../parts/forms.js";
import { panel } from "../parts/panel.js";

const HOW = "A lot joins a district by its name, under Edit on the lot's page.";

export default function districtsPage() {
  const query = ({ name }) => new URLSearchParams({ district: name });
  const columns = {
    District: (district) => el("a.name", { href: `#/study?${query(district)}` }, district.name),
    Lots: (district) => number(district.lots),
    "": (district) =>
      el(
        "span.actions.at-end",
        linkButton("Study", `#/study?${query(district)}`),
        linkButton("Overstays now", `#/overstays?${query(district)}`),
        isOperator() && hasAllLots() && button("Rename", () => rename(district).then(list.refresh)),
      ),
  };
  const draw = (rows) => table(columns, rows, emptyState("lot", "No districts yet", HOW));
  const list = panel(() => get("districts"), draw);
  const content = [
    heading({ title: "Districts", trail: [["Study", "#/study"]] }),
    card({ title: "All districts", detail: HOW }, list),
  ];
  return { title: "Districts", content };
}

function rename({ name }) {
  const newName = input("new_name", { required: true, maxlength: 200, value: name });
  const fields = field("Name", newName, "Given another district's name, it becomes part of that.");
  return ask("Rename district", fields, "Rename", (values) =>
    call("PATCH", "districts", { name, ...values }),
  );
}
