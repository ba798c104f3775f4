import subprocess

import pytest

from parkstill_core.errors import InputError, ParkstillError
from parkstill_server.base.settings import Settings
from parkstill_server.jobs.broker import reach_broker
from tests.servers import Process, free_port, wait_until
from tests.services import program


@pytest.fixture(scope="module")
def tls_redis(tmp_path_factory):
    """Gives the port of a Redis, and its self-signed certificate for 127.0.0.1."""
    folder, port = tmp_path_factory.mktemp("redis"), free_port()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis"
    request += f" -addext subjectAltName=IP:127.0.0.1 -keyout {key} -out {certificate}"
    subprocess.run([program("openssl"), *request.split()], check=True, capture_output=True)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no --dir {folder}"
    options += f" --tls-cert-file {certificate} --tls-key-file {key}"
    with Process([program("redis-server"), *options.split()], folder / "log") as process:
        wait_until(lambda: "Ready to accept" in process.log.read_text())
        yield port, certificate


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("rediss://127.0.0.1:{port}/0", "self-signed"),
        ("REDISS://127.0.0.1:{port}/0", "self-signed"),
        ("rediss://127.0.0.1:{port}/0?ssl_check_hostname=true", "self-signed"),
        ("rediss://localhost:{port}/0?ssl_ca_certs={certificate}", "Hostname mismatch"),
    ],
)
def test_a_broker_that_cannot_prove_its_name_is_refused(tls_redis, address, cause):
    port, certificate = tls_redis
    with pytest.raises(ParkstillError, match=cause):
        reach_broker(Settings(broker_url=address.format(port=port, certificate=certificate)))


def test_a_private_authority_can_be_trusted(tls_redis):
    port, certificate = tls_redis
    reach_broker(Settings(broker_url=f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}"))


def test_a_misspelt_option_does_not_turn_the_check_off():
    with pytest.raises(InputError, match="ssl_cert_reqs is required or none"):
        Settings.load(broker_url="rediss://127.0.0.1/0?ssl_cert_reqs=Required")
