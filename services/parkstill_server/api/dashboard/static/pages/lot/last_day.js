// The day that a lot's charts end with. Until one is chosen, they end now.

import { el } from "../../dom.js";
import { when } from "../../format.js";
import { input } from "../../parts/forms.js";
import { remember, remembered } from "../../parts/remembered.js";

export class LastDay {
  #input = input("until", { type: "date", min: "1971-01-01", max: "2999-12-31" });
  node = el("label.actions", "Charts up to", this.#input);

  constructor(timeZone) {
    this.timeZone = timeZone;
    this.#input.value = remembered("until");
    this.onChange(() => remember("until", this.#input.value));
  }

  /** The API's `end`, or null for now. */
  get end() {
    return this.#chosen && this.midnight(-1);
  }

  /** The start of a day before this one, with no offset, which the API reads as the lot's time. */
  midnight(daysBefore) {
    const day = Date.parse(this.#chosen ?? this.#today) - daysBefore * 86_400_000;
    return new Date(day).toISOString().slice(0, 19);
  }

  /** Words for so many days, which follow the choice. */
  describe(days) {
    const node = el("span");
    const write = () => {
      const last = this.#chosen && when(this.#chosen, "UTC", "date");
      node.textContent = last ? `the ${days} days up to ${last}` : `the last ${days} days`;
    };
    this.onChange(write);
    write();
    return node;
  }

  /** Ends the charts with the day of this moment. */
  choose(time) {
    this.#input.value = this.#dayOf(time);
    this.#input.dispatchEvent(new Event("change"));
  }

  onChange(listener) {
    this.#input.addEventListener("change", listener);
  }

  #dayOf(time) {
    return new Date(time).toLocaleDateString("sv", { timeZone: this.timeZone });
  }

  get #today() {
    return this.#dayOf(Date.now());
  }

  /** A year that is half typed is not valid, and today has not ended. */
  get #chosen() {
    const { value, validity } = this.#input;
    return value && validity.valid && value < this.#today ? value : null;
  }
}
