// From a CSV or XLSX file to rows of text, as the command's `rollout/tables.py` does it.

import { sheetsOf } from "./xlsx.js";
import { unzip } from "./zip.js";

const MB = 2 ** 20;
const [MAX_MB, MAX_UNPACKED_MB] = [4, 10];

/**
 * Gives each table that the file may be: its visible sheets, or one for each separator.
 * @param {Blob} file
 * @returns {Promise<Iterator<[number, string[]]>[]>} Rows that are not empty, after their numbers.
 */
export async function tablesIn(file) {
  if (file.size > MAX_MB * MB) throw new Error(`the file is too large: over ${MAX_MB} MB`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (String.fromCharCode(...bytes.subarray(0, 4)) === "PK\x03\x04") {
    return (await workbook(bytes)).map((rows) => rows.values());
  }
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return [...",;\t|"].map((separator) => csvRows(text, separator));
  } catch (cause) {
    throw new Error("save the file as XLSX with no password, or as CSV UTF-8", { cause });
  }
}

async function workbook(bytes) {
  try {
    const members = unzip(bytes);
    const size = members.values().reduce((sum, member) => sum + member.size, 0);
    if (size <= MAX_UNPACKED_MB * MB) return await sheetsOf(members);
  } catch (cause) {
    throw new Error("the file is damaged, or is not XLSX: save it as XLSX or CSV", { cause });
  }
  throw new Error(`the file is too large: over ${MAX_UNPACKED_MB} MB unpacked`);
}

function* csvRows(text, separator) {
  const [quoted, plain] = ['"([^"]*(?:""[^"]*)*)"', `[^" ${separator}\r\n][^${separator}\r\n]*`];
  const cell = new RegExp(` *(?:${quoted}|(${plain}))?([${separator}]|\r\n|\r|\n|$)`, "y");
  for (let number = 1; cell.lastIndex < text.length; number++) {
    const cells = [];
    let match;
    do {
      match = cell.exec(text);
      if (!match) throw new Error(`row ${number} has a quotation mark out of place`);
      cells.push((match[1]?.replaceAll('""', '"') ?? match[2] ?? "").trim());
    } while (match[3] === separator);
    if (cells.some(Boolean)) yield [number, cells];
  }
}
