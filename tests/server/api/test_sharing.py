"""Published data is open to other origins and to caches, and nothing else is."""

import re

import pytest

from tests.server.conftest import ago, layout_of, locate, on_one_database, report
from tests.servers import ADMIN_TOKEN, bearer

pytestmark = on_one_database
ALLOWED = "access-control-allow-origin"


@pytest.fixture
def http(api):
    """Another site's page, with no key. The lot `x` is published, and `private` is not."""
    api.add_camera("x", layout_of("A"), lot="x")
    locate(api, "x")
    locate(api, "private")
    api.call("PUT", "lots/x/published", json={"published": True})
    del api.http.headers["Authorization"]
    api.http.headers["Origin"] = "https://city.example.org"
    return api.http


def test_a_read_is_shared_exactly_when_it_took_no_key(http):
    described = http.get("/openapi.json").json()["paths"]
    paths = [re.sub(r"{\w+}", "x", path) for path in described if "get" in described[path]]
    paths = [path for path in paths if path.startswith("/v1/") and path != "/v1/events"]
    shared = set()
    for path in paths:
        keyless, keyed = http.get(path), http.get(path, headers=bearer(ADMIN_TOKEN))
        assert ALLOWED not in keyed.headers, path
        assert "public" not in keyed.headers["cache-control"], path
        if ALLOWED in keyless.headers:
            assert keyless.status_code != 401, path
            shared.add(path.removeprefix("/v1/"))
    assert shared >= {"lots/x/occupancy", "lots/x/forecast", "feeds/drivers", "feeds/datex2/table"}
    assert not shared & {"cameras", "overview", "audit", "sign-in", "lots/x/closures"}
    for path in ("/", "/v1/lots/private/occupancy", "/v1/events?lot=private"):
        assert ALLOWED not in http.get(path).headers
    assert http.get("/v1/events?seconds=0").headers[ALLOWED] == "*"


def test_a_signed_in_browser_shares_nothing(http):
    del http.headers["Origin"]
    http.post("/v1/sign-in", json={"token": ADMIN_TOKEN}).raise_for_status()
    answer = http.get("/v1/lots", headers={"Origin": "https://city.example.org"})
    assert (len(answer.json()), answer.headers["cache-control"]) == (2, "private, no-cache")
    assert ALLOWED not in answer.headers


def test_published_data_can_be_cached_until_it_changes(api, http):
    first = http.get("/v1/feeds/drivers")
    assert first.headers["cache-control"] == "public, max-age=15"
    assert first.headers["vary"] == "Authorization, Cookie"
    known = {"If-None-Match": first.headers["etag"]}
    again = http.get("/v1/feeds/drivers", headers=known)
    assert (again.status_code, again.content, again.headers[ALLOWED]) == (304, b"", "*")
    http.headers.update(bearer(ADMIN_TOKEN))
    report(api, "x", ago(seconds=1), A="empty")
    del http.headers["Authorization"]
    assert http.get("/v1/feeds/drivers", headers=known).json()["lots"][0]["empty"] == 1


def test_large_published_data_is_compressed_for_those_who_ask(http):
    path = "/v1/lots/x/week?start=2026-03-02&end=2026-03-09"
    packed, plain = (http.get(path, headers={"Accept-Encoding": e}) for e in ("br, gzip", "br"))
    assert packed.json() == plain.json()
    assert int(packed.headers["content-length"]) < len(plain.content) / 5
    assert "content-encoding" not in plain.headers
    assert packed.headers["etag"] != plain.headers["etag"]
    assert "Accept-Encoding" in plain.headers["vary"]


def test_a_preflight_passes_only_for_a_public_read_with_no_key(http):
    def passes(path, method="GET", header="if-none-match"):
        asked = {"Access-Control-Request-Method": method, "Access-Control-Request-Headers": header}
        return ALLOWED in http.options(path, headers=asked).headers

    assert passes("/v1/lots/x/occupancy")
    assert not passes("/v1/lots/x/occupancy", header="accept,authorization")
    assert not passes("/v1/lots/x", method="PUT")
    assert not passes("/v1/cameras")


def test_only_the_pages_for_drivers_may_be_framed(http):
    for path in ("/", "/docs", "/static/index.html", "/parking", "/widget", "/sign"):
        is_refused = "frame-ancestors 'none'" in http.get(path).headers["content-security-policy"]
        assert is_refused == (path not in ("/parking", "/widget", "/sign"))
