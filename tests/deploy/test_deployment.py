"""Each deployment's files pass their own tool's check, and their commands run as processes."""

import json
import os
import re
import shlex
import ssl
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import pytest
import yaml

from parkstill_edge.settings import Settings as AgentSettings
from parkstill_server.base.settings import Settings
from tests.servers import (
    ADMIN_TOKEN,
    Api,
    Process,
    command,
    free_port,
    settings_as_variables,
    wait_until,
)
from tests.services import program

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
SECRETS = ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "PARKSTILL_ADMIN_TOKEN")


def instruction(image, name):
    """What follows an instruction in one of the Dockerfiles."""
    text = (DEPLOY / f"{image.removeprefix('parkstill-')}.Dockerfile").read_text()
    return re.search(rf"^{name} (.*)", text, re.MULTILINE)[1]


def compose_config(given=SECRETS, env_file=os.devnull):
    variables = dict.fromkeys((*given, "PARKSTILL_DOMAIN"), "given") | {"PATH": os.environ["PATH"]}
    arguments = ["--env-file", env_file, "--profile=agent", "config", "--format=json"]
    return subprocess.run(
        [program("docker-compose"), *arguments],
        cwd=ROOT,
        env=variables,
        capture_output=True,
        text=True,
    )


def compose(_tmp_path):
    """Gives the commands to start, and those that check on them."""
    services = json.loads(compose_config().stdout)["services"]
    assert all("healthcheck" in services[name] for name in services.keys() - {"agent"})
    ours = [service for service in services.values() if "build" in service]
    checks = [service.get("healthcheck", {}).get("test") for service in ours]
    commands = [json.loads(instruction(s["image"], "ENTRYPOINT")) + s["command"] for s in ours]
    return commands, [check[1:] for check in checks if check]


def test_kubernetes_runs_only_what_compose_runs():
    """So starting Compose's commands, below, starts these too."""
    folder = DEPLOY / "kubernetes"
    files = [
        folder / name
        for name in yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    ]
    subprocess.run([command("kubernetes-validate"), "--strict", "--quiet", *files], check=True)
    objects = [item for file in files for item in yaml.safe_load_all(file.read_text())]
    pods = [item["spec"]["template"]["spec"] for item in objects if item["kind"] == "Deployment"]
    containers = [c for pod in pods for c in pod.get("initContainers", []) + pod["containers"]]
    probes = [c.get("readinessProbe", {}).get("exec") for c in containers]
    commands = [json.loads(instruction(c["image"], "ENTRYPOINT")) + c["args"] for c in containers]
    started, checks = compose(None)
    # Kubernetes has replicas in place of processes.
    started = [[word for word in each if not word.startswith("--processes=")] for each in started]
    assert sorted(commands) == sorted(each for each in started if each[0] == "parkstill")
    assert [probe["command"] in checks for probe in probes if probe] == [True] * 3


def systemd(tmp_path):
    commands = []
    for unit in (DEPLOY / "systemd").iterdir():
        text = unit.read_text().replace("/opt/parkstill/bin", str(Path(sys.executable).parent))
        assert "User=parkstill" in text
        (tmp_path / unit.name).write_text(text)
        verdict = subprocess.run(
            [program("systemd-analyze"), "verify", "--man=no", tmp_path / unit.name],
            capture_output=True,
            text=True,
        )
        assert (verdict.returncode, "parkstill" in verdict.stderr) == (0, False), verdict.stderr
        line = re.search(r"^ExecStart=(.*)", text, re.MULTILINE)[1]
        commands += {tuple(shlex.split(line.replace("%i", q))) for q in ("labelling", "training")}
    return commands, []


@pytest.mark.parametrize("image", ["server", "edge"])
def test_the_images_do_not_run_as_root(image):
    assert int(instruction(image, "USER")) > 0


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_password(missing):
    refusal = compose_config(given=set(SECRETS) - {missing})
    assert refusal.returncode
    assert missing in refusal.stderr


def test_compose_passes_on_each_setting_and_a_secret_only_where_it_is_used(tmp_path):
    def variables(names):
        return {f"PARKSTILL_{name.upper()}" for name in names}

    workers = {"labeller", "trainer"}
    servers = {"migrate", "scheduler", "api"} | workers
    # The images fix the data folder, and the agent's own four come from AGENT_*.
    agents = set(AgentSettings.model_fields) - {"data_dir", "server", "camera", "token", "source"}
    expected = (
        dict.fromkeys(variables(agents), frozenset({"agent"}))
        | dict.fromkeys(variables(set(Settings.model_fields) - {"data_dir"}), servers)
        | dict.fromkeys(["PARKSTILL_STORAGE_URL", "AWS_SECRET_ACCESS_KEY"], workers | {"api"})
        | dict.fromkeys(variables(["webhook_url", "webhook_secret"]), frozenset({"labeller"}))
        | {"PARKSTILL_ALERT_CHANNELS": {"api", "labeller"}}
        | {name: {"api"} for name in variables(Settings.model_fields) if "_OIDC_" in name}
        | {"PARKSTILL_ADMIN_TOKEN": {"api"}, "PARKSTILL_BROKER_URL": servers - {"migrate"}}
    )
    (tmp_path / ".env").write_text("".join(f"{name}=given\n" for name in expected))
    services = json.loads(compose_config(env_file=tmp_path / ".env").stdout)["services"]
    assert expected == {
        name: {each for each in services if services[each]["environment"].get(name) == "given"}
        for name in expected
    }


@pytest.mark.parametrize("deployment", [compose, systemd])
def test_the_deployments_commands_label_a_frame(tmp_path, postgres, redis, simulated, deployment):
    commands, checks = deployment(tmp_path)
    layout, frames = simulated
    port, tls_port = free_port(), free_port()
    variables = settings_as_variables(
        {
            "database_url": postgres.new_database(),
            "broker_url": redis[1],
            "admin_token": ADMIN_TOKEN,
            "data_dir": tmp_path / "data",
            "port": str(port),
        }
    )
    with ExitStack() as stack:

        def start(arguments, **more):
            arguments = [command(Path(arguments[0]).name), *arguments[1:]]
            return stack.enter_context(Process(arguments, tmp_path / "log", **variables | more))

        agents = [arguments for arguments in commands if arguments[0].endswith("edge")]
        processes = {
            arguments[1]: start(arguments) for arguments in commands if arguments not in agents
        }
        if migration := processes.pop("migrate", None):
            assert migration.handle.wait(120) == 0

        stack.enter_context(
            Process(
                [program("caddy"), "run", "--config", DEPLOY / "Caddyfile"],
                tmp_path / "caddy.log",
                PARKSTILL_DOMAIN=f"localhost:{tls_port}",
                PARKSTILL_UPSTREAM=f"127.0.0.1:{port}",
                BIND_ADDRESS="127.0.0.1",
                HTTP_PORT=free_port(),
                XDG_DATA_HOME=tmp_path,
                XDG_CONFIG_HOME=tmp_path,
            )
        )
        authority = tmp_path / "caddy/pki/authorities/local/root.crt"
        wait_until(lambda: any(tmp_path.glob("caddy/certificates/local/localhost/*.crt")))
        trust = ssl.create_default_context(cafile=authority)
        api = Api(
            stack.enter_context(
                httpx2.Client(base_url=f"https://localhost:{tls_port}", verify=trust, timeout=60)
            )
        )

        def ready():
            with suppress(httpx2.TransportError):
                return api.http.get("/readyz").is_success

        wait_until(ready)
        token = api.add_camera("cam", layout)
        (tmp_path / "frame.jpg").write_bytes(frames[2][1])
        for arguments in agents:
            agent = {
                "server": f"http://127.0.0.1:{port}",
                "camera": "cam",
                "token": token,
                "source": tmp_path,
                "data_dir": tmp_path / "agent",
            }
            processes["agent"] = start(arguments, **settings_as_variables(agent))
        if not agents:
            api.post_frame("cam", frames[2][1])
        wait_until(lambda: api.counts()[:2] == (sum(frames[2][2]), 30 - sum(frames[2][2])))

        for check in {tuple(word.replace(":8000", f":{port}") for word in each) for each in checks}:
            assert start(check).handle.wait(120) == 0
        assert all(process.handle.poll() is None for process in processes.values())
        assert '"event": "serving"' in (tmp_path / "log").read_text()
