// Imports lots and cameras from a spreadsheet: choose it, check the preview, take the sites' files.

import { call, get } from "../api.js";
import { download, el, fill } from "../dom.js";
import { listed, number, plural } from "../format.js";
import { button, fileButton, linkButton } from "../parts/buttons.js";
import { badge, card, heading, table } from "../parts/cards.js";
import { notice, sentence } from "../parts/feedback.js";
import { field, form, input } from "../parts/forms.js";
import { zoneSelect } from "../parts/lot_form.js";
import { readSheet } from "../rollout/sheet.js";
import { filesOf, isLoopback, serverAddress } from "../rollout/site_files.js";
import { zip } from "../rollout/zip.js";

const EXAMPLE = [
  "Lot,Time zone,Latitude,Longitude,District,Placement,Camera,Source,User,Password",
  "Station square,Europe/Rome,43.7189,10.4229,Centre,off-street,Gate,rtsp://192.168.1.20/stream1,admin,",
  "Station square,,,,,,Pole 7,http://192.168.1.21/snapshot.jpg,admin,",
  "",
].join("\r\n");
const ACTIONS = { add: ["good", "New"], change: ["info", "Changed"] };

export default async function importPage() {
  const rules = await get("imports/columns");
  const [steps, outcome] = [el("div.stack"), el("div.stack", { "aria-live": "polite" })];
  const zone = zoneSelect(Intl.DateTimeFormat().resolvedOptions().timeZone);
  const unsaved = new Set();
  let [chosen, previews] = [null, 0];

  async function preview(file = chosen) {
    if (!(chosen = file)) return;
    const [turn, timezone] = [++previews, zone.value];
    fill(outcome).ariaBusy = true;
    let content;
    try {
      const sheet = await readSheet(file, rules);
      const sent = { rows: sheet.rows, timezone };
      const plan = await call("POST", "imports/preview", sent);
      content = previewCard(file, sheet, plan, (...how) => importAll(sheet, sent, ...how));
    } catch (error) {
      content = notice("warning", `${file.name} cannot be used.`, sentence(error.message));
    }
    if (turn === previews) fill(outcome, content).ariaBusy = false;
  }

  async function importAll(sheet, sent, server, newTokens) {
    unsaved.add(sent); // The answer holds tokens that are given once.
    const done = await call("POST", "imports", { ...sent, new_tokens: newTokens }).finally(() =>
      unsaved.delete(sent),
    );
    const files = filesOf(done.cameras, sheet.sources, server.replace(/\/+$/, ""));
    for (const file of files) unsaved.add(file);
    fill(steps, notice("good", "Imported.", summary(done)), filesCard(files, unsaved));
    scrollTo(0, 0);
  }

  zone.addEventListener("change", () => preview());
  const choosing = card(
    {
      title: "1. Choose the spreadsheet",
      detail:
        "CSV or XLSX, with a row for each camera. It is read in this browser: " +
        "sources, users and passwords are never sent to the server.",
    },
    el(
      "p",
      "It needs the columns Lot, Camera and Source. It may also have User, Password, Site, " +
        "Time zone, Latitude, Longitude, District, Placement, Address, Opening hours, " +
        "Charging hours, Time limit, Days, Lot ID and Camera ID.",
    ),
    el("div.field-row", field("Time zone", zone, "For new lots that the file gives none.")),
    el(
      "div.actions",
      fileButton("Choose a file", ".csv,.tsv,.txt,.xlsx", preview),
      button("Example", () => download("cameras.csv", EXAMPLE), {
        kind: "quiet",
        symbol: "download",
      }),
    ),
  );
  const title = "Import a spreadsheet";
  return {
    title,
    content: [
      heading({ title, trail: [["Cameras", "#/cameras"]] }),
      fill(steps, choosing, outcome),
    ],
    hasUnsavedWork: () => unsaved.size > 0,
  };
}

function previewCard(file, sheet, plan, importAll) {
  const about = { title: "2. Check the preview", detail: file.name };
  const unused =
    sheet.unused.length > 0 && notice("info", "Columns not used:", sheet.unused.join(", "));
  const problems = [...sheet.problems, ...plan.problems].sort((a, b) => a.row - b.row);
  if (problems.length > 0) {
    const rows = plural(new Set(problems.map(({ row }) => row)).size, "row");
    return card(
      about,
      notice("warning", `Mend ${rows}, and choose the file again.`, "Nothing was imported."),
      unused,
      table({ Row: ({ row }) => row, Problem: ({ detail }) => sentence(detail) }, problems),
    );
  }
  const blank = Object.keys(sheet.sources).filter((at) => sheet.sources[at].source_password === "");
  const renewal = renewalChoice(plan.cameras);
  const server = input("server", { type: "url", required: true, value: serverAddress() });
  const hint = isLoopback(server.value)
    ? "This one works only on the server's own machine: put in the one that the sites reach."
    : "As the sites reach it. It goes into their files.";
  const fields = [el("div.field-row", field("The server's address", server, hint)), renewal.node];
  return card(
    about,
    notice("info", null, summary(plan)),
    unused,
    blank.length > 0 &&
      notice("info", `No password in row ${listed(blank)}.`, "Fill it in on the site."),
    form(fields, "Import", (values) => importAll(values.server, renewal.cameras())),
    planTables(plan),
  );
}

function summary({ lots, cameras }) {
  const counts = (planned) =>
    Object.entries({ add: "new", change: "changed", keep: "the same" })
      .map(([name, word]) => [planned.filter(({ action }) => action === name).length, word])
      .filter(([count]) => count > 0)
      .map(([count, word]) => `${number(count)} ${word}`)
      .join(", ") || "none";
  return `Lots: ${counts(lots)}. Cameras: ${counts(cameras)}.`;
}

function planTables({ lots, cameras }) {
  const named = (name, id) => [el("span.name", name), el("span.muted", id)];
  const action = ({ action, changes }) => [
    ACTIONS[action] ? badge(...ACTIONS[action]) : el("span.muted", "The same"),
    changes.map((change) => el("p", sentence(change))),
  ];
  const lotNames = new Map(lots.map((lot) => [lot.id, lot.details.name]));
  const lotColumns = {
    Lot: (lot) => named(lot.details.name, lot.id),
    "Time zone": (lot) => lot.details.timezone,
    Place: ({ details: { latitude, longitude } }) =>
      latitude === null ? "–" : `${latitude}, ${longitude}`,
    District: (lot) => lot.details.district ?? "–",
    Import: action,
  };
  const cameraColumns = {
    Camera: (camera) => named(camera.name, camera.id),
    Row: (camera) => camera.row,
    Lot: (camera) => lotNames.get(camera.lot),
    Site: (camera) => camera.site ?? "None: it has no source, so it must push",
    Import: action,
  };
  return [table(lotColumns, lots), cameras.length > 0 && table(cameraColumns, cameras)];
}

/** Lets the operator tick sites whose cameras exist, to get their whole files again. */
function renewalChoice(cameras) {
  const known = cameras.filter(
    ({ action, site, started }) => action !== "add" && (site || !started),
  );
  const sites = [...Map.groupBy(known, (camera) => camera.site)].map(([site, own]) => ({
    own,
    name: site ?? "Cameras that push",
    isStarted: own.some((camera) => camera.started),
    box: el("input", { type: "checkbox" }),
  }));
  const tickWaiting = () => sites.forEach((site) => (site.box.checked = !site.isStarted));
  const node =
    sites.length > 0 &&
    el(
      "details",
      el("summary", "Lost a site's file?"),
      el(
        "div.stack",
        el("p", "Tick the site to get a new file. The tokens in its old one then stop working."),
        el(
          "div.actions",
          sites.map(({ box, name, isStarted }) =>
            el("label.tick", box, name, isStarted && el("span.muted", "(started)")),
          ),
        ),
        el("div.actions", button("Tick those that have not started", tickWaiting)),
      ),
    );
  const ticked = () => sites.filter(({ box }) => box.checked);
  return { node, cameras: () => ticked().flatMap(({ own }) => own.map(({ id }) => id)) };
}

function filesCard(files, unsaved) {
  const onward = linkButton("Watch them start", "#/cameras");
  const title = "3. Start the sites";
  if (files.length === 0) {
    return card({ title, detail: "No camera is new, so every site keeps its file." }, onward);
  }
  function saveAll() {
    download("sites.zip", zip(files));
    unsaved.clear();
  }
  function save(file) {
    download(file.path.split("/").at(-1), file.text);
    unsaved.delete(file);
  }
  function advice({ site, isWhole }) {
    if (site === null) return "Type each address, user and password into its camera.";
    if (!isWhole) return "Add this to the end of the site's own site.toml.";
    return el("code", "parkstill-edge run --config site.toml");
  }
  const columns = {
    File: (file) => el("span.name", file.path),
    Cameras: (file) => file.cameras,
    "On the site": advice,
    "": (file) =>
      button("Download", () => save(file), {
        kind: "quiet",
        "aria-label": `Download ${file.path}`,
      }),
  };
  return card(
    {
      title,
      detail:
        "These files hold tokens and passwords, and are given this once. " +
        "If you lose one, choose the spreadsheet again and tick its site.",
      actions: [button("Download all", saveAll, { kind: "primary", symbol: "download" }), onward],
    },
    table(columns, files),
    el(
      "p.muted",
      "If a site already runs cameras that this spreadsheet lacks, keep its own site.toml, " +
        "and copy the new [[camera]] blocks into it.",
    ),
  );
}
