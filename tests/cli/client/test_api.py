"""The typed client against a real server."""

import os
import subprocess
import sys
from dataclasses import fields, is_dataclass

import httpx2
import pytest

from parkstill_cli.client import city, models
from parkstill_cli.client.api import ApiClient
from parkstill_cli.client.models import decode
from parkstill_core.errors import ParkstillError
from tests.core.scenes import LAYOUT, red_car_student
from tests.edge.releases import release
from tests.servers import ADMIN_TOKEN, bearer, running_server

# The server's schemas have the same names, but for these.
SCHEMA_NAMES = {
    "CameraSummary": "ListedCamera",
    "ForecastStep": "Step",
    "ImportPlan": "Plan",
    "Proposal": "ProposalView",
    "IssuedToken": "AddedCamera",
    "CheckScores": "Release",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with running_server(folder, "--no-jobs") as server:
        yield server


def test_every_field_of_every_model_is_in_the_servers_schema(server):
    spec = httpx2.get(f"{server.url}/openapi.json", headers=bearer(ADMIN_TOKEN)).json()
    kinds = list(filter(is_dataclass, (vars(models) | vars(city)).values()))
    assert models.CameraOverview in kinds
    for kind in kinds:
        schema = spec["components"]["schemas"][SCHEMA_NAMES.get(kind.__name__, kind.__name__)]
        assert {field.name for field in fields(kind)} <= schema["properties"].keys(), kind


def test_a_camera_is_managed_through_typed_calls(server):
    client = ApiClient(server.url, ADMIN_TOKEN)
    client.save_lot("north", "North", "Europe/Rome")
    first = client.add_camera("gate", "north", days=7)
    assert client.set_layout("gate", LAYOUT) == models.LayoutVersion(1, len(LAYOUT.spaces))
    client.set_onboarding_days("gate", 9)
    assert client.issue_camera_token("gate") != first
    for bias in (0.2, 0.3):
        release(server.process.log.parent, "gate", red_car_student(bias))
    client.use_release("gate", 1)
    assert {each.number: each.current for each in client.releases("gate")} == {1: True, 2: False}
    camera = client.camera("gate")
    assert (camera.state, camera.days, camera.progress.frames_labelled) == ("live", 9, 0)
    client.reopen_onboarding("gate")
    assert [each.state for each in client.cameras()] == ["onboarding"]
    client.delete_camera("gate")
    assert client.cameras() == []


def test_a_new_field_is_ignored_and_a_missing_one_is_named():
    training = {"gate": {"passed": True, "reason": "agrees", "new": 1}}
    assert decode(models.Training | None, training).gate == models.GateReport(True, "agrees")
    with pytest.raises(ParkstillError, match="reason"):
        decode(models.GateReport, {"passed": True})


def test_calling_the_api_imports_nothing_heavy(server):
    heavy = ["fastapi", "numpy", "sqlalchemy", "torch"]
    blocked = f"import sys; sys.modules.update(dict.fromkeys({heavy}))"
    program = f"{blocked}; from parkstill_cli.main import main; main()"
    variables = {"PARKSTILL_SERVER": server.url, "PARKSTILL_ADMIN_TOKEN": ADMIN_TOKEN}
    command = [sys.executable, "-c", program, "lot", "list"]
    table = subprocess.check_output(command, env=os.environ | variables, text=True)
    assert table.split()[:3] == ["id", "name", "timezone"]
