"""Email and chat, against a mail server and a Mattermost's stand-in on loopback."""

import email.policy
import json
import threading
from http.server import HTTPServer

import pytest
from aiosmtpd.controller import Controller

from parkstill_core.errors import InputError
from parkstill_server.base.settings import Settings
from tests.server.alerts.test_alerts import Receiver
from tests.server.auth.people import person
from tests.server.conftest import layout_of, locate, on_one_database, refusal
from tests.servers import free_port


class Outside:
    def __init__(self, api, chat, work, skip_ahead):
        self.api, self.chat, self.mail = api, chat, []
        self._work, self._skip_ahead = work, skip_ahead

    async def handle_DATA(self, server, session, envelope):
        self.mail.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def after(self, **faults):
        """Sets cameras' faults, and gives the mails' subjects and the chat's texts that follow."""
        for camera, code in faults.items():
            found = [{"code": code, "detail": "<!channel> @all [a](b)"}] if code else []
            self.api.call("PUT", f"cameras/{camera}/health", json={"faults": found})
        self.mail.clear()
        self.chat.posts.clear()
        self._skip_ahead(minutes=1.1)
        self._work()
        texts = [json.loads(body)["text"] for *_, body in self.chat.posts]
        return [mail["Subject"] for mail in self.mail], texts


@pytest.fixture
def outside(api, backend, work, skip_ahead):
    api.add_camera("gate", layout_of("A"), lot="north")
    api.add_camera("roof", layout_of("A"), lot="south")
    locate(api, "north", "Città")
    api.call("PATCH", "cameras/gate", json={"name": "Pole 7 Süd"})
    with HTTPServer(("127.0.0.1", 0), Receiver) as chat:
        chat.posts, chat.status = [], 200
        threading.Thread(target=chat.serve_forever, args=[0.01], daemon=True).start()
        outside = Outside(api, chat, work, skip_ahead)
        mail = Controller(outside, hostname="127.0.0.1", port=free_port())
        mail.start()
        given = Settings.load(
            alert_channels=f"mail=mailto://127.0.0.1:{mail.port}?from=a@example.org&to=b@example.org"
            f"\n chat=mmost://127.0.0.1:{chat.server_port}/secret-token",
            public_url="https://parking.example.org/",
        )
        backend.settings.alert_channels = given.alert_channels
        backend.settings.public_url = given.public_url
        yield outside
        mail.stop()
        chat.shutdown()


def test_each_channel_is_told_once_of_its_own_lots(api, outside):
    api.call("PUT", "alert-channels/chat/lots", json={"lots": ["south"]})
    assert outside.after(gate="moved") == (["Parkstill: Pole 7 Süd, Città: moved"], [])
    assert outside.mail[0]["To"] == "b@example.org"
    assert "https://parking.example.org/#/cameras/gate" in outside.mail[0].get_body().get_content()
    assert outside.after() == ([], [])
    subjects, [text] = outside.after(gate=None, roof="blind")
    assert subjects == ["Parkstill alerts: 1 new, 1 over"]
    assert "roof, south: blind" in text
    assert not any(part in text for part in ("Pole", "@all", "<!channel", "](b)"))

    # A channel whose only lot is deleted does not become one for all lots.
    api.call("DELETE", "lots/south", params={"with_cameras": True})
    assert outside.after(gate="moved")[1] == []
    assert [channel["lots"] for channel in api.get("alert-channels")] == [None, []]


@on_one_database
def test_a_failing_channel_holds_up_no_other_and_catches_up_in_order(api, outside, caplog, capfd):
    outside.chat.status = 500
    status, detail = refusal(api.http.post("/v1/alert-channels/chat/test"))
    assert (status, "refused the message" in detail) == (409, True)
    assert len(outside.after(gate="moved")[0]) == 1
    assert [channel["waiting"] for channel in api.get("alert-channels")] == [0, 1]
    outside.chat.status = 200
    [text] = outside.after(gate=None)[1]
    assert text.index("Città: moved") < text.index("Città: over: moved")
    api.call("POST", "alert-channels/mail/test")
    assert outside.mail[-1]["Subject"] == "Parkstill: a test"
    shown = (api.get("alert-channels"), api.get("audit"), caplog.text, capfd.readouterr(), detail)
    assert "secret-token" not in str(shown)


@on_one_database
def test_an_open_alert_is_acknowledged_by_one_of_its_own_operators(api, outside):
    outside.after(gate="moved", roof="blind")
    outside.after(roof=None)
    [alert] = api.get("alerts", open=True)
    assert (alert["camera_name"], alert["lot_name"]) == ("Pole 7 Süd", "Città")

    def acknowledge(who, role, lots=None, value=True):
        headers, body = person(api, who, role, lots), {"acknowledged": value}
        path = f"/v1/alerts/{alert['id']}/acknowledged"
        return api.http.put(path, json=body, headers=headers).status_code

    assert (acknowledge("p", "planner"), acknowledge("s", "operator", ["south"])) == (403, 404)
    assert acknowledge("first", "operator", ["north"]) == acknowledge("second", "admin") == 204
    assert api.get("alerts", open=True)[0]["acknowledged_by"] == "first"
    assert api.get("alerts", open=True, acknowledged=False) == []
    acknowledge("third", "operator", value=False)
    assert api.get("alerts", open=True, acknowledged=False) == [alert]
    api.call("PUT", "cameras/gate/lot", json={"lot": "south"})
    outside.after()
    assert [each["lot"] for each in api.get("alerts", open=True)] == ["south"]
    assert api.get("alerts")[1]["detail"] == "the camera was moved to another lot"


@pytest.mark.parametrize("given", ["slack://secret", "a=nothing://secret", "a=slack://secret"])
def test_a_bad_channel_is_refused_without_being_quoted(given, caplog):
    with pytest.raises(InputError, match="alert_channels") as refused:
        Settings.load(alert_channels=given)
    assert "secret" not in str(refused.value) + caplog.text
