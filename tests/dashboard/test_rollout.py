"""From a spreadsheet to first frames, and mending what went wrong, in the browser."""

import base64
import random
import re
import threading
import zipfile
from contextlib import ExitStack, closing
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from parkstill_cli.rollout.sheet import read_sheet
from parkstill_core.errors import InputError
from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_learning.gate.report import GateReport
from parkstill_server.alerts.log import log_alerts
from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.learning.releases import release_model
from parkstill_server.learning.tables import frames
from parkstill_server.learning.training_records import add_training
from parkstill_server.sites.cameras import get_camera
from tests.cli.rollout import sheets
from tests.dashboard.browsing import confirm, press, visit
from tests.server.conftest import ago, layout_of
from tests.servers import Process, bearer, command, running_server, wait_until

READ_IN_BROWSER = """async ([files, rules]) => {
  const { readSheet } = await import("/static/rollout/sheet.js");
  const read = (file) => readSheet(new Blob([Uint8Array.fromBase64(file)]), rules);
  return Promise.all(files.map((file) => read(file).catch((error) => error.message)));
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own, with no jobs: looking for forty cameras' spaces would take minutes."""
    with running_server(tmp_path_factory.mktemp("rollout"), "--no-jobs") as server:
        yield server


class Cameras(BaseHTTPRequestHandler):
    """Snapshot cameras at /NUMBER, each with a password of its own."""

    def do_GET(self):
        login = base64.b64encode(f"viewer:s3cret#/{self.path[1:]}".encode()).decode()
        is_known = self.headers["Authorization"] == f"Basic {login}"
        self.send_response(200 if is_known else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="camera"')
        self.end_headers()
        self.wfile.write(self.server.jpeg * is_known)

    def log_message(self, *_):
        pass


@pytest.fixture
def cameras(simulated):
    with ThreadingHTTPServer(("127.0.0.1", 0), Cameras) as cameras:
        cameras.jpeg = encode_jpeg(decode_image(simulated[1][0][1])[::3, ::3])
        threading.Thread(target=cameras.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{cameras.server_port}"
        cameras.shutdown()


def choose(page, rows):
    file = {"name": "cameras.xlsx", "mimeType": "application/zip", "buffer": sheets.as_xlsx(rows)}
    page.locator("input[type=file]").set_input_files(file)


def test_forty_cameras_go_from_a_spreadsheet_to_their_first_frames(
    admin, server, cameras, tmp_path
):
    rows = [["Rollout"], ["Lot", "Site", "Camera", "Source", "User", "Password"]] + [
        [f"Città {n % 15}", f"Hut {n // 16}", f"Pole {n} Süd", f"{cameras}/{n}", "viewer", password]
        for n in range(40)
        for password in [f"s3cret#/{n}"]
    ]
    sent = []
    admin.on("request", lambda request: sent.append(f"{request.url} {request.post_data}"))
    visit(admin, "/cameras", "Cameras")
    admin.get_by_role("link", name="Import a spreadsheet").first.click()
    choose(admin, [*rows, rows[2], ["Città 1", "", rows[2][3].replace("//", "//a:s3cret@")]])
    preview = admin.get_by_role("region", name="2. Check the preview")
    expect(preview.locator("tbody tr")).to_contain_text(["is in row 3 too", "44Camera: it looks"])
    assert preview.get_by_role("button").count() == 0

    choose(admin, rows)
    expect(preview).to_contain_text("Lots: 15 new. Cameras: 40 new.")
    assert server.get("cameras", q="citta") == []
    press(admin, "Import")
    with admin.expect_download() as downloading:
        press(admin, "Download all")
    with zipfile.ZipFile(downloading.value.path()) as archive:
        assert archive.namelist() == [f"hut-{n}/site.toml" for n in range(3)]
        archive.extractall(tmp_path)

    # A repeat is harmless: the files that were taken still work below.
    admin.reload()
    choose(admin, rows)
    press(admin, "Import")
    expect(admin.get_by_text("No camera is new, so every site keeps its file.")).to_be_visible()
    admin.get_by_role("link", name="Watch them start").click()
    waiting = admin.get_by_role("row", name="Pole").filter(has_text="Not started")
    expect(waiting).to_have_count(40)

    with ExitStack() as agents:
        for site in tmp_path.glob("hut-*"):
            run = [command("parkstill-edge"), "run", "--config", site / "site.toml"]
            agents.enter_context(Process([*run, "--data-dir", site / "data"], site / "log"))
        for camera in server.get("cameras", q="citta"):
            latest = f"/v1/cameras/{camera['id']}/frames/latest"
            wait_until(lambda latest=latest: server.http.get(latest).is_success)
    admin.reload()
    expect(admin.get_by_role("row", name="Pole").filter(has_text="Finding")).to_have_count(40)
    admin.get_by_role("link", name="Pole 39 Süd").click()
    expect(admin.locator("img.frame[src]").first).to_have_js_property("naturalWidth", 320)

    assert "Pole 39" in "".join(sent)
    stored = [path.read_bytes() for path in server.process.log.parent.iterdir() if path.is_file()]
    for secret in ("s3cret", "viewer", cameras):
        assert secret not in "".join(sent)
        assert secret.encode() not in b"".join(stored)


def test_the_browser_reads_every_file_as_the_command_does(browser, server):
    files = [*sheets.SAME.values(), *sheets.OTHERS.values(), sheets.WITH_BAD_ROWS]
    files += [file for file in sheets.REFUSED.values() if len(file) < 2**20]
    chance, pieces = random.Random(0), re.findall(r"\w+|\W", sheets.as_csv(sheets.ROWS).decode())
    for _ in range(300):
        at, odd = chance.randrange(len(pieces)), chance.choice([*',;"\n\r @:', "", '""', "://"])
        files.append("".join([*pieces[:at], odd, *pieces[at + 1 :]]).encode())

    def read_by_command(file):
        try:
            found = asdict(read_sheet(file))
        except InputError as error:
            return str(error)
        found["problems"] = [{"row": row, "detail": detail} for row, detail in found["problems"]]
        return found | {"sources": {str(row): own for row, own in found["sources"].items()}}

    encoded = [base64.b64encode(file).decode() for file in files]
    # Not the usual page, which would fail on the styles in Chromium's own report of broken XML.
    with browser.new_page() as page:
        page.goto(server.url)
        found = page.evaluate(READ_IN_BROWSER, [encoded, server.get("imports/columns")])
    for file, in_browser in zip(files, found, strict=True):
        assert in_browser == read_by_command(file), file[:400]


def test_a_faulty_camera_is_found_seen_to_and_moved_from_a_mistyped_lot(admin, server, simulated):
    server.add_camera("turned", layout_of("A"), lot="nrth")
    server.add_camera("fine", layout_of("A"), lot="north")
    for minutes, shot in zip((9, 1), simulated[1], strict=False):
        server.post_frame("turned", shot[1], ago(minutes=minutes))
    newest = server.get("cameras/turned/frames/latest")["id"]
    server.call("PUT", "cameras/turned/health", json={"faults": [{"code": "moved", "detail": "x"}]})
    with closing(Backend(Settings(data_dir=server.process.log.parent))) as backend:
        log_alerts(backend.database, to_webhook=False)
        with backend.database.write() as connection:
            labelled = {"labels": b"\0\0", "layout_version": 1, "shift": [0, 0]}
            older = update(frames).where(frames.c.id == newest - 1)
            connection.execute(older.values(stage="labelled", **labelled))
            connection.execute(update(frames).where(frames.c.id == newest).values(stage="unusable"))

    visit(admin, "/cameras", "Cameras")
    admin.get_by_label("Show").select_option(label="Camera moved (1)")
    admin.reload()
    expect(admin.locator("tbody tr")).to_contain_text(["turned"])
    expect(admin.locator("tbody .badge.warning")).to_contain_text(["Onboarding", "Camera moved"])
    assert admin.locator("tbody tr").count() == 1

    visit(admin, "/alerts", "Alerts")
    press(admin, "Acknowledge")
    expect(admin.get_by_role("row", name="Camera moved")).to_contain_text("admin token")
    admin.get_by_role("link", name="turned").click()
    picture = admin.get_by_role("region", name="The teacher's view").locator("img")
    expect(picture).to_have_attribute("src", re.compile(f"/frames/{newest}/image"))
    expect(admin.get_by_text("Waiting for more days.")).to_be_visible()

    press(admin, "Rename")
    admin.get_by_label("Name", exact=True).fill("Turm Süd")
    confirm(admin, "Rename")
    expect(admin).to_have_title("Turm Süd · Parkstill")
    press(admin, "Move")
    admin.get_by_label("To", exact=True).select_option("north")
    confirm(admin, "Move")
    expect(admin.locator(".trail")).to_contain_text("north")
    visit(admin, "/lots/nrth", "nrth")
    press(admin, "Delete this lot")
    admin.get_by_label("Type its id").fill("nrth")
    confirm(admin, "Delete lot")
    expect(admin).to_have_title("Lots · Parkstill")
    assert server.http.get("/v1/lots/nrth").status_code == 404
    assert server.camera("turned")["lot"] == "north"


def test_a_reload_shows_the_way_back_to_the_command(admin, server):
    server.call("PUT", "lots/reloaded", json={"name": "Reloaded", "timezone": "UTC"})
    visit(admin, "/add-camera?lot=reloaded", "Add a camera")
    admin.get_by_label("Name", exact=True).fill("Tor 7 Süd")
    press(admin, "Add camera")
    expect(admin.get_by_label("Agent command")).to_contain_text("--camera=tor-7-sud")
    admin.reload()
    press(admin, "New command")
    confirm(admin, "Issue")
    token = re.match(r"PARKSTILL_TOKEN=(\S+)", admin.get_by_label("Agent command").inner_text())[1]
    assert server.http.get("/v1/cameras/tor-7-sud", headers=bearer(token)).is_success
    shares = """async () => {
      const { percent } = await import("/static/format.js");
      return [0, 1 / 300, 0.5, 299 / 300, 1].map((share) => percent(share)).join(" ");
    }"""
    assert admin.evaluate(shares) == "0% 1% 50% 99% 100%"


def test_a_live_cameras_fault_is_not_shown_by_a_frame_of_its_last_night(admin, server, simulated):
    server.add_camera("covered", layout_of("A"), lot="covered")
    server.post_frame("covered", simulated[1][0][1], ago(hours=12))
    with (
        closing(Backend(Settings(data_dir=server.process.log.parent))) as backend,
        backend.database.write() as connection,
    ):
        pk = get_camera(connection, "covered").pk
        connection.execute(update(frames).where(frames.c.camera_pk == pk).values(stage="unusable"))
        release = release_model(backend.store, connection, pk, b"model")
        add_training(connection, pk, [], GateReport(passed=True, reason="It agrees."), release)
    server.call(
        "PUT", "cameras/covered/health", json={"faults": [{"code": "blind", "detail": "x"}]}
    )
    visit(admin, "/cameras/covered", "covered")
    expect(admin.get_by_text("The fault is not shown here.")).to_be_visible()
