import subprocess

import pytest

from tests.server.conftest import ago, layout_of
from tests.servers import ADMIN_TOKEN, command, running_server

# Most generated ids name nothing, so most calls are given ones that exist.
CONFIG = """
[dictionaries.known]
values = ["x"]

[dictionaries.spare]
values = ["spare"]

[parameters]
"path.camera_id" = { dictionary = "known", probability = 0.7 }
"path.lot_id" = { dictionary = "known", probability = 0.7 }
"query.seconds" = 0  # Or the event stream stays open for minutes.

# The other calls need their camera to stay.
[[operations]]
include-name = "DELETE /v1/cameras/{camera_id}"
parameters = { "path.camera_id" = { dictionary = "spare", probability = 0.7 } }

[[operations]]
include-name = "DELETE /v1/lots/{lot_id}"
parameters = { "path.lot_id" = { dictionary = "spare", probability = 0.7 } }
"""


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_no_request_causes_a_server_error(request, tmp_path, database):
    url = request.getfixturevalue("postgres").new_database() if database == "postgresql" else ""
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with running_server(tmp_path, "--no-jobs", database_url=url) as server:
        server.add_camera("x", layout_of(*"AB"), lot="x")
        server.add_camera("spare", layout_of(*"AB"), lot="x")
        server.post_report("x", ago(minutes=5), {"A": "occupied"})
        options = {
            "header": f"Authorization: Bearer {ADMIN_TOKEN}",
            "checks": "not_a_server_error",
            "phases": "examples,fuzzing",
            "max-examples": 15,
            "seed": 1,
            "suppress-health-check": "all",
            "generation-database": "none",
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        run = subprocess.run(
            [command("schemathesis"), "run", f"{server.url}/openapi.json", *flags],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert run.returncode == 0, run.stdout[-6000:] + run.stderr
        assert {"x", "spare"} & {camera["id"] for camera in server.get("cameras")} == {"x"}
    assert "Traceback" not in server.process.log.read_text()
