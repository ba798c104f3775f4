import pytest
from fastapi.testclient import TestClient

from parkstill_server import serving
from parkstill_server.base import clock
from tests.server.conftest import on_one_database


@on_one_database
@pytest.mark.parametrize(
    ("first", "second", "is_same_caller"),
    [
        (["192.0.2.1, 192.0.2.9"], ["192.0.2.2, 192.0.2.9"], True),
        (["192.0.2.1", "192.0.2.9"], ["192.0.2.2", "192.0.2.9:4711"], True),
        (["2001:db8::1"], ["2001:db8::2"], True),
        (["192.0.2.1, 192.0.2.8"], ["192.0.2.1, 192.0.2.9"], False),
        (["2001:db8:0:1::1"], ["2001:db8:0:2::1"], False),
        (["::ffff:192.0.2.8"], ["::ffff:192.0.2.9"], False),
    ],
)
def test_behind_any_proxy_a_caller_cannot_choose_its_address(
    backend, monkeypatch, first, second, is_same_caller
):
    backend.settings.requests_per_minute = 1
    frozen = clock.now()
    monkeypatch.setattr(clock, "now", lambda: frozen)
    monkeypatch.setenv("FORWARDED_ALLOW_IPS", "*")
    with TestClient(serving.create_served_app(backend, "token")) as http:
        statuses = [
            http.get("/v1/lots", headers=[("X-Forwarded-For", each) for each in lines]).status_code
            for lines in (first, second)
        ]
    assert statuses == [401, 429 if is_same_caller else 401]
