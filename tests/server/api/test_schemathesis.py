import os
import subprocess
from pathlib import Path

from tests.server.conftest import ago, layout_of
from tests.servers import ADMIN_TOKEN, command, running_server

MIRROR = Path(__file__).with_name("mirror.py")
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


def test_no_request_causes_a_server_error_on_either_database(tmp_path, postgres):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    url = postgres.new_database()
    with (
        running_server(tmp_path / "sqlite", "--no-jobs") as first,
        running_server(tmp_path / "postgresql", "--no-jobs", database_url=url) as second,
    ):
        for server in (first, second):
            server.add_camera("x", layout_of(*"AB"), lot="x")
            server.add_camera("spare", layout_of(*"AB"), lot="x")
            server.post_report("x", ago(minutes=5), {"A": "occupied"})
        options = {
            "header": f"Authorization: Bearer {ADMIN_TOKEN}",
            "checks": "not_a_server_error,not_a_server_error_on_the_mirror",
            "phases": "examples,fuzzing",
            "max-examples": 6,
            "seed": 1,
            "suppress-health-check": "all",
            "generation-database": "none",
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        run = subprocess.run(
            [command("schemathesis"), "run", f"{first.url}/openapi.json", *flags],
            cwd=tmp_path,
            env=os.environ | {"SCHEMATHESIS_HOOKS": str(MIRROR), "MIRROR_URL": second.url},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert run.returncode == 0, run.stdout[-6000:] + run.stderr
        for server in (first, second):
            # The calls reached real cameras. In the end `x` may go too, with a lot it was moved to.
            assert len({entry["what"] for entry in server.get("audit", camera="x")}) > 10
            assert "spare" not in {camera["id"] for camera in server.get("cameras")}
    for server in (first, second):
        assert "Traceback" not in server.process.log.read_text()
