"""People's commands against a real server, with real password hashes."""

import csv

from typer.testing import CliRunner

from parkstill_cli.main import app
from tests.servers import ADMIN_TOKEN, running_server


def test_the_admin_token_makes_an_account_that_acts_in_its_own_name(tmp_path):
    def run(line, key=ADMIN_TOKEN, typed=None):
        variables = {"PARKSTILL_SERVER": server.url, "PARKSTILL_KEY": key}
        result = CliRunner(env=variables).invoke(app, line, typed, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout.strip()

    with running_server(tmp_path, "--no-jobs") as server:
        run("lot add north --timezone UTC")
        password = run("account add warden --role planner --lot north")
        assert "north" in run("account set warden --role operator")
        key = run("account sign-in warden", None, f"{password}\n")
        assert run("account whoami", key).split()[3:] == ["warden", "operator", "north"]
        run("camera add gate --lot north", key)
        assert "warden" in run("audit --camera gate")
        run("token issue --reader app --lot north --days 30")
        assert run("token list").endswith("north")
        run("account password", key, f"{password}\n" + "a better password\n" * 2)
        assert "(disabled)  all" in run("account set warden --disable --all-lots")
        entries = list(csv.DictReader(run("audit --who warden --csv").splitlines()))
        assert [entry["kind"] for entry in entries] == ["change", "change", "sign_in"]
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir() if path.is_file())
    assert b"$argon2id$" in stored
    assert not any(secret.encode() in stored for secret in (password, key, "a better password"))
