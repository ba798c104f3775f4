"""The operator's commands, calling the app in this process."""

import csv
import stat
from urllib.parse import unquote, urlsplit

import httpx2
import pytest
from typer.testing import CliRunner

from parkstill_cli.main import app
from parkstill_edge.site_file import parse_site
from tests.cli.rollout import sheets
from tests.server.conftest import layout_of, on_one_database
from tests.servers import ADMIN_TOKEN, bearer

pytestmark = on_one_database
ADDRESS = "https://parking.example.org"


@pytest.fixture
def run(api, monkeypatch, tmp_path):
    """Gives a command's output, or its error. `run.sent` has every request's content."""

    def request(method, url, verify, timeout, **options):
        run.sent.append(str(options))
        return api.http.request(method, url, **options)

    def run(*arguments):
        result = CliRunner().invoke(app, arguments, env={"PARKSTILL_ADMIN_TOKEN": ADMIN_TOKEN})
        return result.output + (f"error: {result.exception}" if result.exception else "")

    run.sent = []
    monkeypatch.setattr(httpx2, "request", request)
    monkeypatch.chdir(tmp_path)
    return run


def test_a_spreadsheet_becomes_files_that_the_agent_reads(run, api, tmp_path):
    book, city = tmp_path / "cameras.xlsx", tmp_path / "sites/citta/site.toml"

    def importing(rows, *flags):
        book.write_bytes(sheets.as_xlsx(rows))
        return run("import", book.name, "--timezone=UTC", f"--address={ADDRESS}", *flags)

    def tokens(path, start=b""):
        cameras = parse_site(start + path.read_bytes(), path)
        found = {id_: each.token.get_secret_value() for id_, each in cameras.items()}
        for id_, token in found.items():
            assert api.http.get(f"/v1/cameras/{id_}", headers=bearer(token)).is_success
        return found

    assert "Cameras: 4 new" in importing(sheets.ROWS, "--preview")
    assert "add --yes" in importing(sheets.ROWS)
    refused = importing([*sheets.ROWS, sheets.ROWS[4], ["A", *[""] * 3, "B", "", "x"]], "--yes")
    assert "6    camera harbour-pusher is in row 5 too" in refused
    assert "7    source: start it with" in refused
    assert (api.get("lots"), city.parent.parent.exists()) == ([], False)

    assert "error" not in importing(sheets.ROWS, "--yes")
    pole = parse_site(city.read_bytes(), city)["citta-pole-7-sud"]
    login = urlsplit(pole.address)
    assert (unquote(login.username), unquote(login.password)) == ("a b", sheets.PASSWORD)
    assert (str(pole.server), login.hostname) == (f"{ADDRESS}/", "10.0.0.7")
    pushing = tmp_path / "sites/push-cameras.csv"
    [pusher] = csv.DictReader(pushing.read_text().splitlines())
    assert pusher["address"] == f"{ADDRESS}/v1/cameras/harbour-pusher/frames"
    assert {stat.S_IMODE(path.stat().st_mode) for path in (city, pushing)} == {0o600}
    first, written = tokens(city), city.read_text()
    assert "Cameras: 0 new, 0 changed, 4 the same" in importing(sheets.ROWS, "--yes")
    assert city.read_text() == written

    # A new row joins the file that is there, with its tokens and what was added by hand.
    city.write_text(f"interval = 30  # Mine\n{written}")
    more = [*sheets.ROWS, ["Città", "", "", "", "Roof", "", "~/frames"]]
    importing(more, "--yes")
    assert tokens(city).items() > first.items()
    assert city.read_text().startswith("interval = 30  # Mine\n")

    # With no earlier file, the new camera comes in one to add to the site's own.
    more.append(["Città", "", "", "", "Yard", "", "/dev/video0"])
    assert "Site harbour keeps its file" in importing(more, "--yes", "--out=elsewhere")
    assert len(tokens(tmp_path / "elsewhere/citta/new-cameras.toml", city.read_bytes())) == 4
    api.call("PUT", "cameras/harbour-quay/health", json={})
    importing(more, "--yes", "--out=elsewhere", "--files-lost")
    assert [path.name for path in (tmp_path / "elsewhere").rglob("*.toml")] == ["site.toml"]
    assert len(tokens(tmp_path / "elsewhere/citta/site.toml")) == 4
    assert tokens(tmp_path / "sites/harbour/site.toml")  # It has started, so it is left alone.
    assert "for another server" in run("import", book.name, "--yes")
    for secret in ("p@ss", "inline-secret", "123456", "10.0.0."):
        assert secret not in "".join(run.sent)


def test_mistakes_are_seen_and_mended(run, api, work):
    api.add_camera("gate", layout_of("A"), lot="nrth")
    run("lot", "add", "north", "--timezone=UTC")
    api.call("PUT", "cameras/gate/health", json={"faults": [{"code": "moved", "detail": "why"}]})
    work()
    run("camera", "rename", "gate", "Pole 7 Süd")
    assert "moved  Pole 7 Süd" in run("camera", "list", "--problem=any")
    assert "gate" not in run("camera", "list", "--not-started")
    assert "has yet to send a picture" in run("camera", "show", "gate")
    run("alert", "acknowledge", "1")
    assert "moved  admin token" in run("alert", "list")
    assert "name: must not be empty" in run("camera", "rename", "gate", " ")
    assert "has spaces already" in run("camera", "find-again", "gate", "--yes")
    assert "has the camera gate" in run("lot", "delete", "nrth", "--yes")
    assert "with all its history" in run("camera", "move", "gate", "north", "--with-history")
    run("lot", "delete", "nrth", "--yes")
    assert [lot["id"] for lot in api.get("lots")] == ["north"]
    assert "names no channel 'mail'" in run("alert", "send", "mail", "north")
