import { get } from "../api.js";
import { el } from "../dom.js";
import { button } from "./buttons.js";
import { panel } from "./panel.js";

const PAGE = 50;

/** A panel over one of the API's paged lists. `restart()` follows a change of `query`. */
export function pagedPanel(path, draw, { query = {}, ...options }) {
  const cursors = [];
  // One row more than is shown tells whether there is a next page.
  const load = () => get(path, { ...query, after: cursors.at(-1), limit: PAGE + 1 });
  const node = panel(load, (rows) => [draw(rows.slice(0, PAGE)), pager(rows)], options);

  function pager(rows) {
    const [isFirst, isLast] = [cursors.length === 0, rows.length <= PAGE];
    if (isFirst && isLast) return null;
    return el(
      "nav.pager",
      { "aria-label": "Pages" },
      button("Previous", () => turn(() => cursors.pop()), { disabled: isFirst }),
      el("span.muted", `Page ${cursors.length + 1}`),
      button("Next", () => turn(() => cursors.push(rows[PAGE - 1].id)), { disabled: isLast }),
    );
  }

  async function turn(move) {
    move();
    await node.refresh();
    node.parentElement.scrollIntoView();
  }

  function restart() {
    cursors.length = 0;
    return node.refresh();
  }
  return Object.assign(node, { restart });
}
