"""An operator's commands against a real server."""

import json

from typer.testing import CliRunner

from parkstill_cli.main import app
from tests.server.conftest import ago, report
from tests.server.forecasts.counted_lots import add_counted_lot
from tests.servers import ADMIN_TOKEN, running_server


def test_from_layout_files_to_a_published_lot(tmp_path):
    table = tmp_path / "slots.csv"
    table.write_text("SlotId,X,Y,W,H\n1,10,20,30,60\n2,50,20,30,60\n")
    with running_server(tmp_path, "--no-jobs") as server:
        variables = {"PARKSTILL_SERVER": server.url, "PARKSTILL_ADMIN_TOKEN": ADMIN_TOKEN}

        def run(line, *more):
            result = CliRunner(env=variables).invoke(
                app, [*line.split(), *map(str, more)], catch_exceptions=False
            )
            assert result.exit_code == 0, result.output
            return result.stdout

        converted = json.loads(run("layout convert --image-size 640x480", table))
        assert converted["image_size"] == [640, 480]
        run("lot add lot --timezone UTC")
        for camera in ("one", "two"):
            run(f"camera add {camera} --lot lot --image-size 640x480 --layout", table)
        places = server.get("cameras/one/layout")["spaces"]
        table.write_text("x,y,w,h\n50,20,30,60\n10,20,30,60\n")
        for flag, ids in (("", ["2", "1"]), ("--keep-ids", ["1", "2"])):
            run(f"camera layout one {flag} --image-size 640x480", table)
            spaces = server.get("cameras/one/layout")["spaces"]
            assert [space["id"] for space in spaces] == ids
            assert spaces[0]["points"] == places[1]["points"]
        report(server, "two", ago(minutes=1), **{"1": "empty", "2": "empty"})
        assert "one:2, two:2" in run("space share lot --camera one --camera two")
        run("space unshare lot one:2")
        run("space set lot two:1 --kind loading")
        assert "the whole lot" in run("closure add lot --reason Market")
        assert server.counts() == (0, 0, 0)
        assert "2020-01-01" in run("closure correct lot 1 --start 2020-01-01T12:00")
        run("closure end lot 1")
        assert "2020-01-01" in run("closure correct lot 1 --reason Market")
        assert "Market" in run("closure list lot")
        run("closure delete lot 1")
        assert run("space list lot").splitlines()[1].split()[:3] == ["one:1", "empty", "loading"]
        assert run("lot export lot kinds").splitlines()[2] == "loading,1,0,1,0,0,lot,UTC"
        assert run("camera alerts").split()[:2] == ["at", "lot"]
        assert f"{server.url}/v1/feeds/datex2/status" in run("lot publish lot")
        add_counted_lot(server, "garage")
        assert len(run("lot forecast garage --hours 2 --from", ago(days=1)).splitlines()) == 5
        assert "True" in run("lot list")
        run("lot unpublish lot")
        assert not server.get("lots/lot")["published"]
