from collections import Counter

from fastapi.testclient import TestClient

from parkstill_server.api.app import create_app
from parkstill_server.auth.admin_token import new_token
from tests.server.auth.people import PASSWORD, add_person, browser
from tests.server.conftest import on_one_database, refusal
from tests.servers import ADMIN_TOKEN, bearer


def attempt(http, account, password="a wrong password", path="/v1/sign-in"):
    return http.post(path, json={"account": account, "password": password})


def test_five_wrong_passwords_shut_one_address_out_of_one_account(api, backend, skip_ahead):
    add_person(api, "p")
    guesser = browser(api)
    answers = {name: [refusal(attempt(guesser, name)) for _ in range(6)] for name in ("p", "none")}
    assert [status for status, _ in answers["p"]] == [401] * 5 + [429]
    assert answers["p"] == answers["none"]
    other_process = TestClient(create_app(backend, ADMIN_TOKEN), client=("192.0.2.1", 1))
    assert attempt(other_process, "p", PASSWORD, "/v1/sign-in/key").status_code == 429
    assert attempt(browser(api, "192.0.2.2"), "p", PASSWORD).is_success
    skip_ahead(minutes=15)
    assert attempt(guesser, "p", PASSWORD).is_success
    failed = api.get("audit", kind="failed_sign_in")
    assert Counter(entry["who"] for entry in failed) == {"p": 5, "someone unknown": 5}


@on_one_database
def test_guessing_across_names_or_across_addresses_stops_too(api):
    with browser(api) as http:
        assert [attempt(http, f"n{n}").status_code for n in range(26)] == [401] * 25 + [429]
        assert http.post("/v1/sign-in", json={"token": "wrong"}).status_code == 429
    assert len(api.get("audit")) == 25
    statuses = []
    for number in range(11):
        with browser(api, f"198.51.100.{number}") as http:
            statuses += [attempt(http, "p").status_code for _ in range(5)]
    assert statuses == [401] * 50 + [429] * 5


@on_one_database
def test_wrong_tokens_shut_out_only_what_could_be_guessed(api, backend, skip_ahead):
    def status(token, http=api.http):
        return http.get("/v1/cameras/cam", headers=bearer(token)).status_code

    camera, generated = api.add_camera("cam"), new_token()
    assert {status("revoked") for _ in range(30)} == {401}
    assert [status(f"guess{n}") for n in range(25)] == [401] * 24 + [429]
    assert (status(ADMIN_TOKEN), status(camera), status("revoked")) == (429, 200, 401)
    skip_ahead(minutes=15)
    assert status(ADMIN_TOKEN) == 200
    with TestClient(create_app(backend, generated)) as http:
        assert [status(f"guess{n}", http) for n in range(26)][-1] == 429
        assert status(generated, http) == 200


@on_one_database
def test_no_body_is_read_from_a_caller_who_may_not_send_it(api):
    reader = bearer(api.call("POST", "readers", json={"id": "r"})["token"])
    for headers, expected in [({}, 401), (reader, 403), (api.http.headers, 422)]:
        as_json = {**headers, "content-type": "application/json"}
        assert (
            browser(api).post("/v1/cameras", content="{", headers=as_json).status_code == expected
        )
