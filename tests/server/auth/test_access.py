import pytest

from tests.servers import bearer


def test_a_replaced_or_revoked_token_stops_at_once(api):
    def status(token):
        return api.http.get("/v1/cameras/cam", headers=bearer(token)).status_code

    first = api.add_camera("cam")
    assert status(first) == 200
    second = api.call("POST", "cameras/cam/token")["token"]
    assert (status(first), status(second)) == (401, 200)
    api.call("DELETE", "cameras/cam/token")
    assert "wrong or was revoked" in api.http.get("/v1/cameras/cam", headers=bearer(second)).text


def test_a_camera_may_use_basic_authentication(api, simulated):
    token, frame = api.add_camera("cam"), simulated[1][0][1]
    del api.http.headers["Authorization"]
    assert api.post_frame("cam", frame).headers["WWW-Authenticate"].startswith("Basic")
    assert api.post_frame("cam", frame, auth=("cam", token)).status_code == 202


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_tokens_are_neither_stored_nor_logged(api, backend, capfd):
    token = api.add_camera("cam")
    assert api.http.get("/v1/lots", headers=bearer(token)).status_code == 403
    files = b"".join(path.read_bytes() for path in backend.settings.data_dir.glob("*.db*"))
    assert b"needs_layout" in files
    assert token.encode() not in files
    assert token not in "".join(capfd.readouterr())
