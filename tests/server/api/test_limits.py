import gzip
import io
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image

from parkstill_server.base import clock
from tests.server.conftest import layout_of
from tests.servers import bearer

pytestmark = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
MB = 2**20


def huge_picture():
    file = io.BytesIO()
    Image.new("1", (8000, 8000)).save(file, "PNG")
    return file.getvalue()


def many_reports():
    start = datetime(2025, 1, 1, tzinfo=UTC)
    rows = "".join(f"{start + timedelta(minutes=n)},A,empty\n" for n in range(1001))
    return f"observed_at,space_id,status\n{rows}"


@pytest.mark.parametrize(
    ("route", "body", "encoding", "cause"),
    [
        ("POST frames", lambda: bytes(20 * MB + 1), "identity", "over 20 MB"),
        ("POST frames", lambda: iter([bytes(MB)] * 21), "identity", "over 20 MB"),
        ("POST frames", huge_picture, "identity", "over 40,000,000 pixels"),
        ("POST statuses", lambda: bytes(8 * MB + 1), "identity", "over 8 MB"),
        ("POST statuses", lambda: gzip.compress(bytes(9 * MB)), "gzip", "8 MB unpacked"),
        ("POST statuses", many_reports, "identity", "over 1000 different times"),
        ("PUT layout", lambda: bytes(2 * MB + 1), "identity", "over 2 MB"),
    ],
)
def test_what_is_past_a_limit_is_refused(api, route, body, encoding, cause):
    api.add_camera("cam", layout_of("A"))
    method, path = route.split()
    headers = {"Content-Encoding": encoding}
    answer = api.http.request(method, f"/v1/cameras/cam/{path}", content=body(), headers=headers)
    assert answer.status_code == 413
    assert cause in answer.json()["detail"]


def test_a_token_that_calls_too_often_waits_and_others_do_not(api, backend, monkeypatch):
    backend.settings.requests_per_minute = 3
    tokens = {name: api.add_camera(name) for name in ("busy", "calm")}
    frozen = clock.now()
    monkeypatch.setattr(clock, "now", lambda: frozen)

    def poll(name):
        return api.http.get(f"/v1/cameras/{name}/assignment", headers=bearer(tokens[name]))

    assert [poll("busy").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert "Retry-After" in poll("busy").headers
    assert poll("calm").status_code == 200
    frozen += clock.MINUTE
    assert poll("busy").status_code == 200


def test_callers_with_no_key_are_limited_too(api, backend, monkeypatch):
    backend.settings.requests_per_minute = 1
    frozen = clock.now()
    monkeypatch.setattr(clock, "now", lambda: frozen)
    del api.http.headers["Authorization"]
    assert [api.http.get("/v1/feeds/parkapi").status_code for _ in range(2)] == [401, 429]
