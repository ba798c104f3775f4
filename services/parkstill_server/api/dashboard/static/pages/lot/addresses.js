// Where anyone can read a published lot.

import { get } from "../../api.js";
import { el } from "../../dom.js";
import { copyable } from "../../parts/buttons.js";
import { card } from "../../parts/cards.js";
import { panel } from "../../parts/panel.js";

/** The lot's public pages and feeds, and the markup that puts its widget on another site. */
export function addressesCard(lot) {
  const whole = (path) => new URL(path, document.baseURI).href;
  function draw(addresses) {
    const rows = addresses.map(({ name, path }) => [
      el("dt", name),
      el("dd", el("a", { href: path, target: "_blank" }, whole(path))),
    ]);
    const widget = whole(addresses.find(({ name }) => name === "Widget").path);
    const markup = `<iframe src="${widget}" title="Free parking spaces" width="360" height="140" style="border: 0"></iframe>`;
    return [el("dl.addresses", rows), el("h3", "To embed the widget"), copyable(el("code", markup))];
  }
  return card(
    { title: "Public addresses", detail: "They need no key, and other sites may read them." },
    panel(() => get(`lots/${lot.id}/addresses`), draw),
  );
}
