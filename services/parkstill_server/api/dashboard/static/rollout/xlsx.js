// The cells of a workbook as text, as the command's `rollout/tables.py` gives them.

const MAX_COLUMNS = 100;
const DAY_MS = 86_400_000;
// The built-in number formats that show a date or a time.
const BUILT_IN = { 45: "mm:ss", 46: "[h]:mm", 47: "mm:ss" };
for (let id = 14; id <= 22; id++) BUILT_IN[id] = "dmy h";
// The page takes no string as markup but through a policy. What this one passes
// is parsed as XML, and never shown.
const policy = globalThis.trustedTypes?.createPolicy("xlsx", { createHTML: (text) => text });

const all = (node, tag) => [...(node?.getElementsByTagNameNS("*", tag) ?? [])];

/**
 * Reads the visible sheets.
 * @param {Map} members From `unzip`.
 * @returns {Promise<[number, string[]][][]>} Each sheet's rows, after their numbers.
 */
export async function sheetsOf(members) {
  const book = await parse(members.get("xl/workbook.xml"));
  const links = all(await parse(members.get("xl/_rels/workbook.xml.rels")), "Relationship");
  function linked(name, isWanted) {
    const target = links.find((link) => isWanted(link.getAttribute(name)))?.getAttribute("Target");
    return target && parse(members.get(new URL(target, "file:///xl/").pathname.slice(1)));
  }
  const part = (type) => linked("Type", (value) => value.endsWith(`/${type}`));
  const is1904 = ["1", "true"].includes(all(book, "workbookPr")[0]?.getAttribute("date1904"));
  const lookups = {
    strings: all(await part("sharedStrings"), "si").map(textOf),
    formats: formatsOf(await part("styles")),
    epoch: is1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30),
  };
  const visible = all(book, "sheet").filter(
    (sheet) => !/hidden/i.test(sheet.getAttribute("state")),
  );
  const ids = visible.map(
    (sheet) => [...sheet.attributes].find((it) => it.localName === "id").value,
  );
  const sheets = [];
  for (const id of new Set(ids)) {
    sheets.push(rowsOf(await linked("Id", (value) => value === id), lookups));
  }
  return sheets;
}

async function parse(member) {
  const text = await member.text();
  if (text.includes("<!DOCTYPE")) throw new SyntaxError("entities could grow without end");
  const parsed = new DOMParser().parseFromString(policy?.createHTML(text) ?? text, "text/xml");
  if (all(parsed, "parsererror").length > 0) throw new SyntaxError("not XML");
  return parsed;
}

/** Leaves out the hints on pronunciation that Japanese text carries. */
function textOf(node) {
  const runs = all(node, "t").filter((run) => run.parentNode.localName !== "rPh");
  return runs.map((run) => run.textContent).join("");
}

/** Each style's number format, without its literal text and colours. */
function formatsOf(styles) {
  const own = all(all(styles, "numFmts")[0], "numFmt").map((format) =>
    ["numFmtId", "formatCode"].map((name) => format.getAttribute(name)),
  );
  const codes = { ...BUILT_IN, ...Object.fromEntries(own) };
  return all(all(styles, "cellXfs")[0], "xf").map((style) =>
    (codes[style.getAttribute("numFmtId")] ?? "").replace(/"[^"]*"|[\\_].|\[(?!h+])[^[\]]*]/g, ""),
  );
}

function rowsOf(sheet, lookups) {
  let number = 0;
  return all(sheet, "row").flatMap((row) => {
    number = Number(row.getAttribute("r") ?? number + 1);
    const cells = [];
    let column = 0;
    for (const cell of row.children) {
      const letters = cell.getAttribute("r")?.match(/[A-Z]/g);
      column = letters?.reduce((sum, it) => sum * 26 + it.charCodeAt(0) - 64, 0) ?? column + 1;
      if (column <= MAX_COLUMNS) cells[column - 1] = valueOf(cell, lookups).trim();
    }
    const filled = () => Array.from({ length: MAX_COLUMNS }, (_, at) => cells[at] ?? "");
    return cells.some(Boolean) ? [[number, filled()]] : [];
  });
}

function valueOf(cell, { strings, formats, epoch }) {
  const [type, value] = [cell.getAttribute("t") ?? "n", all(cell, "v")[0]?.textContent];
  if (type === "inlineStr") return textOf(cell);
  if (!value) return "";
  if (type === "s") return strings[value];
  if (type === "b") return value === "1" ? "TRUE" : "FALSE";
  if (type !== "n") return value;
  const format = formats[cell.getAttribute("s") ?? 0] ?? "";
  if (!/[dmyhs]/i.test(format)) return String(Number(value));
  if (value >= 1 && !format.includes("[h")) {
    return new Date(epoch + value * DAY_MS).toISOString().slice(0, 10);
  }
  const minutes = Math.round(value * 24 * 60);
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
}
