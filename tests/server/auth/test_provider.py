"""Signing in through a real OpenID Connect provider on loopback."""

import httpx2
import pytest
from fastapi.testclient import TestClient

from parkstill_core.errors import InputError
from parkstill_server.api.app import create_app
from parkstill_server.auth.sign_ins import CSRF_HEADER
from parkstill_server.base.settings import Settings
from tests.provider import running_provider
from tests.server.auth.people import add_person, browser
from tests.server.conftest import on_one_database, refusal
from tests.servers import ADMIN_TOKEN, Api, bearer, free_port

# The provider runs in this process, and calls parts of Authlib that are on their way out.
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning:(oidc_provider_mock|authlib.oidc.core.grants)"
)

GROUPS = "cn=it,dc=city=admin; north=operator:north; pier=Operator: pier; office=planner"
BACK = {"redirect_uri": "http://testserver/"}


@pytest.fixture(scope="module")
def provider():
    with running_provider() as http:
        yield http


def app_with(backend, issuer, **more):
    given = {"issuer": issuer, "client_id": "parkstill", "client_secret": "s", "groups": GROUPS}
    backend.settings = Settings(**{f"oidc_{name}": value for name, value in (given | more).items()})
    return TestClient(create_app(backend, ADMIN_TOKEN))


@pytest.fixture
def api(backend, provider):
    with app_with(backend, str(provider.base_url)) as http:
        yield Api(http)


def come_back(http, provider, subject, forged=(), **claims):
    """Goes to the provider as that person, and gives what the browser comes back with."""
    provider.put(f"/users/{subject}", json=claims).raise_for_status()
    url = httpx2.URL(http.post("/v1/sign-in/provider/start", json=BACK).json()["url"])
    assert url.params["code_challenge_method"] == "S256"
    answer = provider.post(url.copy_merge_params(dict(forged)), data={"sub": subject})
    back = httpx2.URL(answer.headers["location"]).params
    return BACK | {"code": back["code"], "state": back["state"]}


def finish(http, arrival):
    answer = http.post("/v1/sign-in/provider/finish", json=arrival)
    http.headers[CSRF_HEADER] = answer.json().get("csrf_token", "")
    return answer


def test_groups_give_the_role_and_lots_at_each_sign_in(api, provider):
    def sign_in(*groups):
        return finish(http, come_back(http, provider, "17", email="W@city.example", groups=groups))

    def granted(*groups):
        caller = sign_in(*groups).json()
        assert http.get("/v1/sign-in").json() == caller
        return caller["name"], caller["role"], caller["lots"]

    http = browser(api)
    assert granted("cn=it,dc=city", "north") == ("w@city.example", "admin", None)
    # A lower role on all lots does not widen a higher one.
    assert granted("north", "pier", "office") == ("w@city.example", "operator", ["north", "pier"])
    assert api.http.patch("/v1/accounts/w@city.example", json={"role": "admin"}).status_code == 409
    assert api.http.post("/v1/accounts/w@city.example/password").status_code == 409
    assert http.post("/v1/me/keys", json={"id": "k", "expires_in_days": 8}).status_code == 422
    key = bearer(http.post("/v1/me/keys", json={"id": "k"}).json()["token"])

    assert refusal(sign_in("canteen"))[0] == 403
    assert {http.get("/v1/me").status_code, http.get("/v1/me", headers=key).status_code} == {401}
    assert api.get("audit", kind="failed_sign_in")[0]["details"]["groups"] == ["canteen"]
    api.call("PATCH", "accounts/w@city.example", json={"disabled": True})
    assert refusal(sign_in("office")) == (403, "your account is disabled: ask an admin")
    assert len(api.get("audit", kind="sign_in", who="w@city.example")) == 2


@on_one_database
def test_a_group_cannot_add_the_lot_that_it_is_limited_to(api, provider):
    http, lot = browser(api), {"name": "Pier", "timezone": "UTC"}
    finish(http, come_back(http, provider, "p", groups=["pier"]))
    assert refusal(http.put("/v1/lots/pier", json=lot)) == (404, "there is no lot 'pier'")
    assert api.http.get("/v1/lots/pier").status_code == 404
    api.call("PUT", "lots/pier", json=lot)
    assert http.put("/v1/lots/pier", json=lot | {"name": "Quay"}).json()["name"] == "Quay"


@on_one_database
def test_a_name_at_the_provider_takes_over_no_account(api, provider):
    add_person(api, "boss", "admin")
    names = []
    for subject in "aba":
        http = browser(api)
        arrival = come_back(http, provider, subject, preferred_username="boss", groups="office")
        names.append(finish(http, arrival).json()["name"])
    assert names[0] == names[2]
    roles = {account["id"]: account["role"] for account in api.get("accounts")}
    assert roles == {"boss": "admin", names[0]: "planner", names[1]: "planner"}


@on_one_database
def test_a_code_works_once_in_the_browser_that_asked_for_it(api, provider):
    own, other = browser(api), browser(api)
    arrival = come_back(own, provider, "c", groups=["office"])
    assert finish(other, arrival).status_code == 401
    come_back(other, provider, "d", groups=["office"])
    assert finish(other, arrival).status_code == 401
    cookies = dict(own.cookies)
    assert finish(own, arrival).is_success
    assert finish(TestClient(api.http.app, cookies=cookies), arrival).status_code == 401
    with_other_nonce = come_back(other, provider, "d", {"nonce": "another"}, groups=["office"])
    assert "nonce" in refusal(finish(other, with_other_nonce))[1]
    assert arrival["code"] not in str(api.get("audit"))


@on_one_database
def test_nested_groups_and_a_provider_that_is_away(backend, provider):
    http = app_with(backend, str(provider.base_url), groups_claim="realm_access.roles")
    arrival = come_back(http, provider, "e", realm_access={"roles": ["office"]})
    assert finish(http, arrival).json()["role"] == "planner"
    http = app_with(backend, f"http://127.0.0.1:{free_port()}")
    status, detail = refusal(http.post("/v1/sign-in/provider/start", json=BACK))
    assert (status, "PARKSTILL_OIDC_ISSUER" in detail) == (502, True)


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("ISSUER", "http://id.example.org", "https://"),
        ("CLIENT_ID", "", "_CLIENT_ID"),
        ("GROUPS", "it", "it=admin"),
        ("GROUPS", "it=root", "admin, operator or planner"),
        ("GROUPS", "it=operator:", "operator:north"),
        ("GROUPS", "it=planner; it=admin", "each group once"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value, advice):
    whole = {"ISSUER": "https://id.example.org", "CLIENT_ID": "parkstill", "GROUPS": GROUPS}
    for each, text in (whole | {name: value}).items():
        monkeypatch.setenv(f"PARKSTILL_OIDC_{each}", text)
    with pytest.raises(InputError, match=advice):
        Settings.load()
