import socketserver
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager, suppress

import certifi
import pytest

from parkstill_core.errors import InputError
from parkstill_edge.settings import CameraSettings
from parkstill_edge.sources import opening
from parkstill_edge.sources.capture import SourceError

both_schemes = pytest.mark.parametrize("scheme", ["https", "rtsps"])


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """Self-signed: two as cameras make them, and one that names its address."""
    folder = tmp_path_factory.mktemp("certificates")
    for name in ("own", "other", "named"):
        command = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=IPC -out {name}.pem"
        names = " -addext subjectAltName=IP:127.0.0.1" * (name == "named")
        arguments = f"{command} -keyout {name}.key{names}".split()
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    return folder


@contextmanager
def tls_camera(certificate, ciphers=None):
    """Gives its port, and a list of the requests that it has read. It answers none."""
    context, requests = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    if ciphers:
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(ciphers)

    def handle(connection, *_):
        with suppress(OSError), context.wrap_socket(connection, server_side=True) as secure:
            requests.extend(filter(None, [secure.recv(4096)]))

    with socketserver.TCPServer(("127.0.0.1", 0), handle) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1], requests
        finally:
            server.shutdown()


def attempt(scheme, certificate, trust=None, ciphers=None):
    """Whether the camera was sent a request, and the error."""
    with tls_camera(certificate, ciphers) as (port, requests):
        address = f"{scheme}://admin:hunter2@127.0.0.1:{port}/lot"
        settings = CameraSettings.read(source=address, verify_source=trust and str(trust))
        with pytest.raises(SourceError) as error, closing(opening.open_camera(settings, 1)) as one:
            one.grab()
    assert "hunter2" not in str(error.value)
    return bool(requests), str(error.value)


@both_schemes
def test_a_self_signed_camera_is_sent_nothing_until_it_is_trusted(scheme, certificates):
    own = certificates / "own.pem"
    was_asked, error = attempt(scheme, own)
    assert not was_asked
    assert "self-signed" in error
    assert "PARKSTILL_VERIFY_SOURCE" in error
    assert not attempt(scheme, own, certificates / "other.pem")[0]
    assert attempt(scheme, own, own)[0]
    assert attempt(scheme, certificates / "named.pem", certificates / "named.pem")[0]
    assert attempt(scheme, own, "false")[0]


@both_schemes
@pytest.mark.parametrize("name", ["own", "named"])
def test_an_authoritys_certificate_must_name_the_camera(scheme, certificates, monkeypatch, name):
    monkeypatch.setattr(certifi, "where", lambda: str(certificates / f"{name}.pem"))
    assert attempt(scheme, certificates / f"{name}.pem")[0] == (name == "named")


def test_ffmpeg_checks_its_own_connection_too(certificates, monkeypatch):
    own, check = certificates / "own.pem", opening.rtsps_options
    with tls_camera(own) as (port, _):
        options = check(f"rtsps://127.0.0.1:{port}", own, 20)
    monkeypatch.setattr(opening, "rtsps_options", lambda *_: options)
    assert attempt("rtsps", own)[0]
    assert not attempt("rtsps", certificates / "other.pem")[0]


@both_schemes
def test_rsa_key_exchange_works_and_no_shared_cipher_is_named(scheme, certificates):
    own = certificates / "own.pem"
    assert attempt(scheme, own, own, "AES256-GCM-SHA384")[0]
    assert attempt(scheme, own, own, "AES128-SHA")[0]
    was_asked, error = attempt(scheme, own, own, "CAMELLIA128-SHA")
    assert not was_asked
    assert "TLS 1.2" in error


def test_a_setting_that_names_no_certificate_is_refused(certificates):
    with pytest.raises(InputError, match="certificate's file"):
        CameraSettings.read(verify_source="flase")
    assert "holds no PEM" in attempt("https", certificates / "own.pem", certificates / "own.key")[1]
