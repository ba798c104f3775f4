import { el } from "../dom.js";
import { copyable } from "./buttons.js";
import { notice } from "./feedback.js";
import { field, input } from "./forms.js";

const EXAMPLE_SOURCE = "rtsp://user:password@camera.local/stream";
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** The line to run beside the camera, for a { id, token } that the API has just issued. */
export function agentCommand({ id, token }) {
  const server = new URL(".", location.href).href.replace(/\/$/, "");
  const source = input("source", { placeholder: EXAMPLE_SOURCE, oninput: write });
  const code = el("code", { "aria-label": "Agent command" });
  function write() {
    const flags = Object.entries({ server, camera: id, source: source.value.trim() || "SOURCE" });
    const line = flags.map(([name, value]) => `--${name}=${quoted(value)}`).join(" ");
    code.textContent = `PARKSTILL_TOKEN=${token} parkstill-edge run ${line}`;
  }
  write();
  return el(
    "div.stack",
    field(
      "Source",
      source,
      "An RTSP or snapshot address, /dev/video0, a video or a folder. It stays in this browser.",
    ),
    copyable(code),
    el("p.muted", "The token in this command is shown this once."),
    LOOPBACK.includes(location.hostname) &&
      notice(
        "info",
        null,
        "This address works only on the server's own machine. For a device elsewhere, put in " +
          "the address that it can reach the server at.",
      ),
  );
}

/** For a POSIX shell, where nothing inside single quotes is run. */
function quoted(text) {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
