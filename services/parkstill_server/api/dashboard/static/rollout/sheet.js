// Parts a spreadsheet into what is sent to the server and what stays in this browser, as the
// command's `rollout/sheet.py` does. No message quotes a cell, since any may be a password.

import { number as formatted } from "../format.js";
import { tablesIn } from "./tables.js";

const MAX_TITLE_ROWS = 20;
const PASSWORD_MARK = "{password}";
const ADDRESS = /^(?<scheme>(?:https?|rtsps?):\/\/)(?:(?<login>[^/]*)@)?(?<rest>.+)$/is;
const PATH = /^([/~.\\]|[A-Za-z]:\\)/;

/**
 * @param {Blob} file
 * @param {object} rules The answer of `GET imports/columns`.
 * @returns The `rows` to send, each row's `sources` for its site's file, the `problems` of rows
 *   that are too doubtful to send, and the headings that are `unused`.
 */
export async function readSheet(file, rules) {
  const headings = new Map(Object.entries(rules.headings));
  const plain = (heading) => heading.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ");
  const column = (heading) => headings.get(plain(heading).trim());
  const found = (await tablesIn(file))
    .map((table) => [findHeader(table, column), table])
    .filter(([header]) => header);
  if (found.length === 0) {
    throw new Error("no row has the headings: Lot, and others such as Camera and Source");
  }
  if (found.length > 1) {
    throw new Error("several sheets have the headings: put all rows on one, or hide the rest");
  }
  const [[header, table]] = found;
  const names = header.map(column);
  const twice = names.find((name, at) => name && names.lastIndexOf(name) > at);
  if (twice) throw new Error(`two headings mean ${twice.replaceAll("_", " ")}: rename one`);
  const unused = header.filter((cell) => cell && !column(cell));
  const sheet = { rows: [], sources: {}, problems: [], unused };
  let count = 0;
  for (const [row, cells] of table) {
    if (++count > rules.max_rows) {
      throw new Error(`the file has over ${formatted(rules.max_rows)} rows: split it`);
    }
    if (cells.length === header.length && cells.every((cell, at) => cell === header[at])) continue;
    try {
      addRow(sheet, row, names, cells, rules);
    } catch (error) {
      sheet.problems.push({ row, detail: error.message });
    }
  }
  if (sheet.rows.length + sheet.problems.length === 0) {
    throw new Error("the file has no row under its headings");
  }
  return sheet;
}

/** Takes rows one by one, since leaving a `for` loop would close the table. */
function findHeader(table, column) {
  try {
    for (let tried = 0; tried <= MAX_TITLE_ROWS; tried++) {
      const [, cells] = table.next().value ?? [0, []];
      const known = new Set(cells.map(column).filter(Boolean));
      if (known.size > 1 && ["lot", "lot_id", "lot_name"].some((it) => known.has(it))) return cells;
    }
  } catch {
    // Quotes are out of place under the wrong separator.
  }
  return null;
}

function addRow(sheet, row, names, cells, rules) {
  if (cells.length > names.length) {
    throw new Error("it has more cells than the headings: quote any that holds the separator");
  }
  const filled = cells.map((cell, at) => [names[at], cell]).filter(([name, cell]) => name && cell);
  const isKept = (name) => rules.kept.includes(name);
  for (const [name, cell] of filled) {
    const label = name.replaceAll("_", " ");
    if (cell.length > rules.max_cell_characters) {
      throw new Error(`${label}: it has over ${formatted(rules.max_cell_characters)} characters`);
    }
    if (isKept(name) && /\p{Cc}/u.test(cell)) {
      throw new Error(`${label}: it holds a line break, tab or control code`);
    }
    if (!isKept(name) && new RegExp(rules.looks_like_source).test(cell)) {
      throw new Error(`${label}: it looks like a camera's address, which goes under Source`);
    }
  }
  const { source = "", user = "", password = "" } = Object.fromEntries(filled);
  if (source) sheet.sources[row] = withLogin(source, user, password);
  else if (user || password) throw new Error("it has a user or a password, and no source");
  const sent = Object.fromEntries(filled.filter(([name]) => !isKept(name)));
  // Or else it is a note in a column that is not used.
  if (filled.length > 0) sheet.rows.push({ row, cells: sent, has_source: source !== "" });
}

function withLogin(source, user, password) {
  const address = ADDRESS.exec(source)?.groups;
  if (!address && !PATH.test(source)) {
    throw new Error("source: start it with rtsp://, http:// or, for a folder, / or ~/");
  }
  if (source.includes(PASSWORD_MARK) && !user) return { source, source_password: password };
  if (!address || !(user || password)) return { source };
  const [ownUser, ...ownPassword] = (address.login ?? "").split(":");
  if (!["", PASSWORD_MARK].includes(ownPassword.join(":"))) {
    throw new Error("give the login in the source or in its own columns, not in both");
  }
  if (!user && !ownUser) throw new Error("it has a password, and no user");
  const login = `${encodeURIComponent(user) || ownUser}:${PASSWORD_MARK}`;
  return { source: `${address.scheme}${login}@${address.rest}`, source_password: password };
}
