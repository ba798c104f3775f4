import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydantic import SecretStr
from sqlalchemy import insert

from parkstill_core.errors import InputError
from parkstill_server.alerts import webhook
from parkstill_server.base import clock
from parkstill_server.base.settings import Settings
from parkstill_server.learning.tables import trainings
from tests.server.conftest import ago, layout_of, on_one_database, report
from tests.server.learning.test_onboarding import release


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.path, self.headers["Parkstill-Signature"], body))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(api, backend):
    api.add_camera("cam", layout_of("A"))
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts, server.status = [], 204
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        backend.settings.webhook_url = SecretStr(f"http://127.0.0.1:{server.server_port}/hook")
        backend.settings.webhook_secret = SecretStr("secret")
        yield server
        server.shutdown()


@pytest.fixture
def news(receiver, work, skip_ahead):
    """What the webhook is sent in two turns of the job."""

    def after(minutes=1.1):
        receiver.posts.clear()
        for _ in range(2):
            skip_ahead(minutes=minutes)
            work()
        bodies = [json.loads(body) for *_, body in receiver.posts]
        return [f"{body['code']} {body['event']}" for body in bodies]

    return after


def train(backend, passed):
    with backend.database.write() as connection:
        row = {"camera_pk": 1, "days": [], "gate": {"reason": "too few"}, "passed": passed}
        connection.execute(insert(trainings).values(finished_at=clock.now(), **row))


def set_faults(api, *codes):
    faults = [{"code": code, "detail": "why"} for code in codes]
    api.call("PUT", "cameras/cam/health", json={"faults": faults})


def test_each_problem_is_sent_once_and_again_on_recovery(api, backend, receiver, news):
    assert news() == []  # A camera that has not started is no news.
    report(api, "cam", ago(minutes=1), A="empty")
    assert news() == []
    assert news(minutes=100) == ["silent raised"]
    report(api, "cam", clock.moment(clock.now()), A="empty")
    assert news() == ["silent recovered"]
    set_faults(api, "moved", "drift")
    train(backend, passed=False)
    assert news() == ["moved raised", "drift raised", "refused raised"]
    train(backend, passed=False)
    assert news() == []
    set_faults(api)
    train(backend, passed=True)
    assert news() == ["moved recovered", "drift recovered", "refused recovered"]
    _, signature, body = receiver.posts[0]
    assert signature == f"sha256={hmac.new(b'secret', body, 'sha256').hexdigest()}"
    assert [alert["delivery"] for alert in api.get("alerts")] == ["delivered"] * 8
    assert [alert["id"] for alert in api.get("alerts", after=3)] == [2, 1]


@on_one_database
def test_a_failed_delivery_is_repeated_in_order_and_no_redirect_is_followed(api, receiver, news):
    receiver.status = 307
    set_faults(api, "moved")
    assert news() == ["moved raised"] * 2
    assert {path for path, *_ in receiver.posts} == {"/hook"}
    set_faults(api)
    assert set(news(minutes=5)) == {"moved raised"}
    receiver.status = 200
    assert news(minutes=60) == ["moved raised", "moved recovered"]


@on_one_database
def test_delivery_gives_up_in_the_end(api, receiver, news, monkeypatch):
    monkeypatch.setattr(webhook, "MAX_ATTEMPTS", 3)
    receiver.status = 500
    set_faults(api, "moved")
    assert sum(len(news(minutes=61)) for _ in range(3)) == 3
    assert api.get("alerts")[0]["delivery"] == "failed"


def test_a_bad_address_is_refused_without_being_quoted():
    with pytest.raises(InputError, match="webhook_url") as refused:
        Settings.load(webhook_url="hooks.example/secret")
    assert "secret" not in str(refused.value)


def test_a_replay_is_not_a_silent_camera(api, news):
    report(api, "cam", ago(days=3), A="empty")
    assert news() == []
    [problem] = api.get("lots/lot/problems")
    assert (problem["code"], "clock" in problem["detail"]) == ("no_reports", True)


def test_a_refused_retraining_leaves_a_live_camera_with_no_problem(api, backend, news):
    release(backend, b"model")
    train(backend, passed=False)
    assert news() == []
    api.call("POST", "cameras/cam/reopen")
    assert news() == []
