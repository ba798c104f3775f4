import { get } from "../api.js";
import { el } from "../dom.js";
import { button } from "./buttons.js";
import { panel } from "./panel.js";

const PAGE = 50;

/** A panel over one of the API's paged lists. `restart()` follows a change of `query`. */
export function pagedPanel(path, draw, { query = {}, ...options } = {}) {
  const cursors = [];
  // One row more than is shown tells whether there is a next page.
  async function load() {
    const asked = { ...query, after: cursors.at(-1), limit: PAGE + 1 };
    return { asked, page: cursors.length, rows: await get(path, asked) };
  }
  const drawPage = (loaded) => [draw(loaded.rows.slice(0, PAGE), loaded.asked), pager(loaded)];
  const node = panel(load, drawPage, options);

  function pager({ page, rows }) {
    const [isFirst, isLast] = [page === 0, rows.length <= PAGE];
    if (isFirst && isLast) return null;
    return el(
      "nav.actions.at-end",
      { "aria-label": "Pages" },
      button("Previous", () => turn(page - 1), { disabled: isFirst }),
      el("span.muted", `Page ${page + 1}`),
      button("Next", () => turn(page, rows[PAGE - 1].id), { disabled: isLast }),
    );
  }

  // From the page that is shown, since the last turn may have failed to load.
  async function turn(kept, ...next) {
    cursors.splice(kept, Infinity, ...next);
    await node.refresh();
    node.parentElement.scrollIntoView();
  }

  function restart() {
    cursors.length = 0;
    return node.refresh();
  }
  return Object.assign(node, { restart });
}
