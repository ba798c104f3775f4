import { call, find, get } from "../api.js";
import { el, fill, setAttributes } from "../dom.js";
import { PLACEMENTS, zoneName } from "../format.js";
import { ID_INPUT, ask, coordinateFields, field, input, select } from "./forms.js";

/** Resolves to the new lot, or to null. */
export function addLot() {
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const [name, id] = nameAndId();
  const fields = [
    field("Name", name),
    field("Id", id, "Names the lot in addresses and feeds. It cannot be changed."),
    placeFields({ timezone }),
    el("details", el("summary", "District, hours and time limit"), el("div.stack", ruleFields({}))),
  ];
  return ask("Add a lot", fields, "Add lot", async ({ id: lot, ...details }) => {
    // The API's one call both adds and changes, and would overwrite a lot of that id.
    if (await find(`lots/${lot}`)) throw new Error(`there is already a lot with the id ${lot}`);
    return call("PUT", `lots/${lot}`, details);
  });
}

export function editLot(lot) {
  const fields = [field("Name", nameInput(lot.name)), placeFields(lot), ruleFields(lot)];
  return ask("Edit lot", fields, "Save", (details) => call("PUT", `lots/${lot.id}`, details));
}

/** Two fields, of which the id follows the name until it is typed in. */
export function nameAndId(attributes = {}) {
  const [name, id] = [nameInput(), input("id", ID_INPUT)];
  setAttributes(name, attributes);
  let followsName = true;
  name.addEventListener("input", () => followsName && (id.value = idFrom(name.value)));
  id.addEventListener("input", () => (followsName = false));
  return [name, id];
}

export function nameInput(value) {
  return input("name", { required: true, maxlength: 200, value });
}

export function zoneSelect(chosen) {
  const zones = [...new Set([chosen, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
  const options = zones.map((zone) => [zone, zoneName(zone)]);
  return select("timezone", options, chosen);
}

function placeFields(lot) {
  const zone = zoneSelect(lot.timezone);
  return [field("Time zone", zone, "Days and hours are counted in it."), coordinateFields(lot)];
}

function ruleFields(lot) {
  const text = (name, more) => input(name, { maxlength: 200, value: lot[name], ...more });
  const districts = el("datalist", { id: "districts" });
  // Suggestions only, so the form works without them.
  get("districts").then(
    (all) =>
      fill(
        districts,
        all.map(({ name }) => el("option", { value: name })),
      ),
    () => {},
  );
  const placements = Object.entries(PLACEMENTS);
  const limit = { type: "number", min: 1, max: 1440, value: lot.time_limit_minutes };
  const hours = (name) => text(name, { maxlength: 500 });
  return [
    el(
      "div.field-row",
      field("District", text("district", { list: districts.id })),
      field("On- or off-street", select("placement", placements, lot.placement)),
      districts,
    ),
    field("Address", text("address")),
    field("Opening hours", hours("opening_hours"), "Like Mo-Fr 7-22; Sa 9-13. Empty for always."),
    el(
      "div.field-row",
      field("Charging hours", hours("charging_hours"), "Empty for whenever it is open."),
      field("Time limit in minutes", input("time_limit_minutes", limit), "In charging hours."),
    ),
  ];
}

function idFrom(name) {
  const plain = name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  return (plain.match(/[a-z0-9]+/g) ?? []).join("-").slice(0, ID_INPUT.maxlength);
}
