import unicodedata

from tests.server.auth.people import PASSWORD, add_person, browser, key_of, person, signed_in_as
from tests.server.conftest import locate, on_one_database, refusal
from tests.servers import bearer


def test_an_account_from_its_first_password_to_its_deletion(api):
    locate(api, "north")
    locate(api, "south")
    new = {"id": "Night@Example.org", "role": "planner", "lots": ["north"]}
    first = api.call("POST", "accounts", json=new)["password"]
    assert api.http.post("/v1/accounts", json=new).status_code == 409
    http, path = signed_in_as(api, " NIGHT@example.org", first), "accounts/night@example.org"
    assert [lot["id"] for lot in http.get("/v1/lots").json()] == ["north"]
    assert http.get("/v1/cameras").status_code == 403

    api.call("PATCH", path, json={"role": "operator"})
    assert http.get("/v1/cameras").status_code == 200
    assert http.get("/v1/me").json()["lots"] == ["north"]
    api.call("DELETE", "lots/north")
    assert (api.get("accounts")[0]["lots"], http.get("/v1/lots").json()) == ([], [])
    api.call("PATCH", path, json={"lots": None})
    assert len(http.get("/v1/lots").json()) == 1

    key = bearer(http.post("/v1/me/keys", json={"id": "laptop"}).json()["token"])
    assert api.http.get("/v1/sign-in", headers=key).json()["name"] == "night@example.org"
    api.call("DELETE", path)
    # Its sign-in must not be left with no holder, which is how the admin token's is stored.
    assert http.get("/v1/lots").status_code == 401
    assert api.http.get("/v1/lots", headers=key).status_code == 401
    assert api.get("audit", who="Night@Example.org")


@on_one_database
def test_disabling_and_a_new_password_end_sign_ins_and_keys(api):
    def signs_in(password):
        given = {"account": "p", "password": password}
        return browser(api).post("/v1/sign-in", json=given).is_success

    def works(http, key):
        return {http.get("/v1/me").is_success, api.http.get("/v1/me", headers=key).is_success}

    key, http = person(api, "p"), signed_in_as(api, "p")
    assert works(http, key) == {True}
    api.call("PATCH", "accounts/p", json={"disabled": True})
    assert not signs_in(PASSWORD)
    api.call("PATCH", "accounts/p", json={"disabled": False})
    assert works(http, key) == {False}

    key, http = key_of(api, "p"), signed_in_as(api, "p")
    change = {"password": "not the present one", "new_password": "crème brûlée, twice"}
    assert refusal(http.put("/v1/me/password", json=change))[0] == 422
    assert http.put("/v1/me/password", json=change | {"password": PASSWORD}).is_success
    assert works(http, key) == {False}
    assert not signs_in(PASSWORD)

    http = signed_in_as(api, "p", unicodedata.normalize("NFD", change["new_password"]))
    reset = api.call("POST", "accounts/p/password")["password"]
    assert http.get("/v1/me").status_code == 401
    assert (signs_in(change["new_password"]), signs_in(reset)) == (False, True)


@on_one_database
def test_what_an_account_cannot_be(api):
    for wrong, named in [
        ({"id": "admin token"}, "id"),
        ({"role": "camera"}, "role"),
        ({"password": "short"}, "password"),
        ({"lots": []}, "lots"),
        ({"lots": ["nowhere"]}, "nowhere"),
    ]:
        answer = api.http.post("/v1/accounts", json={"id": "p", "role": "admin"} | wrong)
        assert (answer.is_client_error, named in answer.json()["detail"]) == (True, True)
    assert api.get("accounts") == []


@on_one_database
def test_keys_expire_and_cannot_prolong_themselves(api, skip_ahead):
    locate(api)
    new = {"id": "app", "expires_in_days": 2, "lots": ["lot"]}
    token = api.call("POST", "readers", json=new)["token"]
    reading, own = browser(api), person(api, "p")
    assert reading.post("/v1/sign-in", json={"token": token}).json()["lots"] == ["lot"]
    assert api.http.post("/v1/me/keys", json={"id": "k"}, headers=own).status_code == 403
    as_token = {"token": own["Authorization"].split()[1]}
    assert api.http.post("/v1/sign-in", json=as_token).status_code == 403

    skip_ahead(hours=47)
    assert "the key expired at" in refusal(api.http.get("/v1/lots", headers=own))[1]
    assert reading.post("/v1/sign-in", json={"token": token}).is_success
    skip_ahead(hours=1)
    assert "the key expired at" in refusal(api.http.get("/v1/lots", headers=bearer(token)))[1]
    assert reading.get("/v1/lots").status_code == 401


@on_one_database
def test_a_person_sees_and_revokes_their_own_keys_alone(api):
    add_person(api, "one")
    one, other = signed_in_as(api, "one"), person(api, "other", "admin")
    key = bearer(one.post("/v1/me/keys", json={"id": "laptop"}).json()["token"])
    assert api.http.delete("/v1/me/keys/laptop", headers=other).status_code == 404
    assert [each["id"] for each in one.get("/v1/me/keys").json()] == ["laptop"]
    assert one.delete("/v1/me/keys/laptop").is_success
    assert api.http.get("/v1/me", headers=key).status_code == 401
