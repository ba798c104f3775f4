"""A planner's commands against a real server: counts, a lot's details and the study."""

import pytest
from openpyxl import load_workbook
from typer.testing import CliRunner

from parkstill_cli.main import app
from parkstill_core.errors import ParkstillError
from tests.servers import ADMIN_TOKEN, bearer, running_server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("city"), "--no-jobs") as server:
        yield server


@pytest.fixture
def run(server):
    runner = CliRunner(env={"PARKSTILL_SERVER": server.url, "PARKSTILL_ADMIN_TOKEN": ADMIN_TOKEN})

    def run(line, *more):
        result = runner.invoke(app, [*line.split(), *map(str, more)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_from_a_file_of_counts_to_a_study(server, run, tmp_path):
    file = tmp_path / "counts.csv"
    rows = ["Old Mill;2025-07-01 09:00;9;10", "quay;2025-07-01 09:00;-1;30"]
    file.write_text("\n".join(["lot;observed_at;occupied;capacity", *rows, rows[0].upper()]))
    run("lot add q1 --name Quay --timezone Europe/Rome")
    with pytest.raises(ParkstillError, match="no lot 'Old Mill': give --timezone"):
        run("counts import", file)
    assert server.get("lots/q1/occupancy")["updated_at"] is None
    said = run("counts import --timezone europe/rome", file)
    assert "Rows: 3. Counts stored: 2. Lots: 2, of which new: 1." in said
    assert said.splitlines()[1].split()[:3] == ["old-mill", "2025-07-01", "2025-07-01"]
    assert server.get("lots/q1/occupancy")["updated_at"] == "2025-07-01T07:00:00Z"

    run("lot set old-mill --district Centre --time-limit 60 --opening-hours", "Mo-Fr 9-10")
    assert "Mo-Fr 09:00-10:00" in run("lot set old-mill --time-limit 0 --address", "1 Mill Lane")
    assert server.get("lots/old-mill")["time_limit_minutes"] is None
    run("area rename centre Core")
    assert run("area districts").split()[2:] == ["Core", "1"]
    span = "--start 2025-07-01 --end 2025-07-02"
    study = run(f"area study --district Core --year-before {span}")
    assert study.splitlines()[2].split()[:5] == ["Core", "10", "90.0%", "100.0%", "1.00"]
    run(f"area study {span} --xlsx", tmp_path / "study.xlsx")
    assert load_workbook(tmp_path / "study.xlsx")["Lots"].max_row == 3
    assert len(run(f"area export history --by-lot {span}").splitlines()) == 1 + 2 * 24
    assert run("area overstays").split()[:2] == ["lot", "space"]

    assert run("lot publish --all").endswith("/parking\n")
    run("lot unpublish old-mill")
    assert [lot["published"] for lot in server.get("lots")] == [False, True]

    token = bearer(run("counts token q1").strip())
    body = "observed_at,occupied,capacity\n2025-07-01 10:00,3,30"
    assert server.call("POST", "lots/q1/counts", content=body, headers=token)["stored"] == 1
    run(f"counts delete q1 {span}")
    assert server.get("lots/q1/occupancy")["updated_at"] is None


def test_birminghams_counts_import_as_published(server, run, data):
    said = run("counts import --timezone Europe/London", data / "counts" / "birmingham.csv")
    assert said.splitlines()[-4:] == [
        "Rows: 35,717. Counts stored: 35,501. Lots: 30, of which new: 30.",
        "Repeated rows, counted once: 216",
        "Negative counts, taken as empty: 12",
        "Counts over capacity, taken as full: 373",
    ]
    assert server.get("lots/bull-ring")["name"] == "Bull Ring"
