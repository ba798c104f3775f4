import { call } from "../api.js";
import { download, el } from "../dom.js";
import { isLoopback, serverAddress, siteFile } from "../rollout/site_files.js";
import { button, copyable } from "./buttons.js";
import { notice } from "./feedback.js";
import { ask, field, input, tell } from "./forms.js";

const EXAMPLE_SOURCE = "rtsp://user:password@camera.local/stream";

/** The line to run beside the camera, for a { id, token } that the API has just issued. */
export function agentCommand({ id, token }) {
  const server = serverAddress();
  const source = input("source", { placeholder: EXAMPLE_SOURCE, oninput: write });
  const code = el("code", { "aria-label": "Agent command" });
  // As variables, since other users of the computer can read a program's arguments.
  function write() {
    const secrets = `PARKSTILL_TOKEN=${token} PARKSTILL_SOURCE=${quoted(typed() || "SOURCE")}`;
    code.textContent = `${secrets} parkstill-edge run --server=${quoted(server)} --camera=${id}`;
  }
  function saveFile() {
    if (!typed()) throw new Error("type the source first");
    download("site.toml", siteFile(server, [{ id, token, source: typed() }]));
  }
  const typed = () => source.value.trim();
  write();
  return el(
    "div.stack",
    field(
      "Source",
      source,
      "An RTSP or snapshot address, /dev/video0, a video or a folder. It stays in this browser.",
    ),
    copyable(code),
    el(
      "div.actions",
      el(
        "p.muted",
        "Or take this file, which keeps the secrets out of your shell's history, and run ",
        el("code", "parkstill-edge run --config site.toml"),
      ),
      button("site.toml", saveFile, { symbol: "download" }),
    ),
    el("p.muted", "The token is shown this once. The camera's page can issue another."),
    isLoopback(server) &&
      notice(
        "info",
        null,
        "This address works only on the server's own machine. For a device elsewhere, put in " +
          "the address that it can reach the server at.",
      ),
  );
}

/** Replaces the camera's token, and shows the command that goes with it. */
export async function newCommand(id) {
  const effect = "The old token stops working, so the agent must be started again.";
  const send = () => call("POST", `cameras/${id}/token`);
  const issued = await ask("Issue a new token?", effect, "Issue", send);
  if (issued) await tell("Start the agent", agentCommand(issued));
}

/** For a POSIX shell, where nothing inside single quotes is run. */
function quoted(text) {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
