import { get } from "../api.js";
import { select } from "./forms.js";

const MOST_LOTS = 5000;
const { compare } = new Intl.Collator("en", { numeric: true });

export const allLots = () => get("lots", { limit: MOST_LOTS });

/** A field named `lot`. Among several, none is picked for the operator. */
export function lotSelect(lots) {
  const options = lots
    .map((lot) => [lot.id, lot.name === lot.id ? lot.id : `${lot.name} (${lot.id})`])
    .sort(([, a], [, b]) => compare(a, b));
  return select("lot", lots.length === 1 ? options : [["", "Choose a lot"], ...options]);
}
