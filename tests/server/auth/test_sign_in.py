import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from parkstill_server.api.app import create_app
from parkstill_server.auth.sign_ins import COOKIE, CSRF_HEADER
from parkstill_server.auth.tables import sign_ins
from tests.servers import ADMIN_TOKEN

LOT = {"name": "Lot", "timezone": "UTC"}


def signed_in(api, token=ADMIN_TOKEN):
    """A client with the cookie alone, and the header that its changes need."""
    http = TestClient(api.http.app)
    answer = http.post("/v1/sign-in", json={"token": token})
    assert answer.status_code == 201, answer.text
    return http, {CSRF_HEADER: answer.json()["csrf_token"]}


def reader_key(api):
    return api.call("POST", "readers", json={"id": "planner"})["token"]


def test_the_cookie_is_guarded_and_neither_it_nor_the_token_is_stored(api, backend):
    def attributes(**headers):
        answer = api.http.post("/v1/sign-in", json={"token": ADMIN_TOKEN}, headers=headers)
        return set(answer.headers["set-cookie"].lower().split("; ")[1:])

    assert attributes() == {"httponly", "samesite=strict", "path=/", "max-age=43200"}
    assert attributes(origin="https://parking.example") - attributes() == {"secure"}
    with backend.database.read() as connection:
        stored = str(connection.execute(select(sign_ins)).all())
    assert api.http.cookies[COOKIE] not in stored
    assert ADMIN_TOKEN not in stored + api.http.cookies[COOKIE]


def test_a_change_needs_the_csrf_token_of_its_own_sign_in(api):
    (http, csrf), (_, another) = signed_in(api), signed_in(api)
    for headers in ({}, another, {CSRF_HEADER: b"\xe9"}):
        refused = http.put("/v1/lots/lot", json=LOT, headers=headers)
        assert (refused.status_code, CSRF_HEADER in refused.json()["detail"]) == (403, True)
    assert http.get("/v1/lots").json() == []
    assert http.put("/v1/lots/lot", json=LOT, headers=csrf).is_success


def test_another_process_knows_the_cookie_until_sign_out(api, backend):
    http, csrf = signed_in(api)
    other = TestClient(create_app(backend, ADMIN_TOKEN), cookies=dict(http.cookies))
    assert (
        other.get("/v1/sign-in").json().items()
        >= {"role": "admin", "csrf_token": csrf[CSRF_HEADER]}.items()
    )
    assert http.delete("/v1/sign-in", headers=csrf).status_code == 204
    assert COOKIE not in http.cookies
    assert other.get("/v1/lots").status_code == 401


def test_a_sign_in_ends_with_time_or_a_new_admin_token(api, backend, skip_ahead):
    http, _ = signed_in(api)
    restarted = TestClient(create_app(backend, "a-new-token"), cookies=dict(http.cookies))
    assert restarted.get("/v1/lots").status_code == 401
    skip_ahead(hours=11)
    assert http.get("/v1/lots").status_code == 200
    skip_ahead(hours=1)
    assert http.get("/v1/lots").status_code == 401


def test_a_readers_sign_in_only_reads_and_ends_with_the_key(api):
    http, csrf = signed_in(api, reader_key(api))
    assert http.get("/v1/sign-in").json()["role"] == "reader"
    assert http.put("/v1/lots/lot", json=LOT, headers=csrf).status_code == 403
    api.call("DELETE", "readers/planner")
    reader_key(api)  # A new key of the same name brings nothing back.
    assert http.get("/v1/lots").status_code == 401


def test_a_header_is_judged_alone_whatever_the_cookie(api):
    http, _ = signed_in(api)
    assert http.get("/v1/lots", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert http.put("/v1/lots/lot", json=LOT, headers=api.http.headers).is_success


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_what_cannot_sign_in(api):
    def refusal(body, kind="application/json"):
        answer = api.http.post("/v1/sign-in", content=body, headers={"content-type": kind})
        assert "set-cookie" not in answer.headers
        return answer.status_code

    assert refusal(f'{{"token": "{api.add_camera("cam")}"}}') == 403
    assert refusal(r'{"token": "wrong\u0000"}') == 401
    assert refusal(r'{"token": "\ud800"}') == 422
    # All that a form on another site could send.
    assert refusal(f'{{"token": "{ADMIN_TOKEN}"}}', "text/plain") == 415
