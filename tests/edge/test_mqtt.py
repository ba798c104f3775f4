import hashlib
import json
from contextlib import contextmanager

import numpy as np
import pytest
from paho.mqtt import publish
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from parkstill_core.errors import InputError
from parkstill_core.media.images import encode_jpeg
from parkstill_edge.settings import Settings
from parkstill_edge.store import AgentStore
from tests.core.scenes import LAYOUT
from tests.edge.sources.rtsp import is_listening
from tests.servers import Process, free_port, wait_until
from tests.services import program

CONFIG = "homeassistant/binary_sensor/parkstill_north/space_{}/config"


@contextmanager
def broker(port, folder):
    """Mosquitto, which listens on loopback alone. Gives its messages by topic as they come."""
    messages = {}
    with Process([program("mosquitto"), "-p", port], folder / "mosquitto.log"):
        wait_until(lambda: is_listening(port))
        listener = Client(CallbackAPIVersion.VERSION2)
        listener.on_message = lambda _, __, m: messages.update({m.topic: m.payload.decode()})
        listener.connect("127.0.0.1", port)
        listener.subscribe("#")
        listener.loop_start()
        try:
            yield messages
        finally:
            listener.disconnect()
            listener.loop_stop()


def test_home_assistant_can_discover_and_follow_the_spaces(server, running, drop, tmp_path):
    port = free_port()
    with broker(port, tmp_path) as messages:
        with running(mqtt=f"mqtt://127.0.0.1:{port}"):
            drop(0, {1})
            space = json.loads(wait_until(lambda: messages.get(CONFIG.format("A1"))))
            wait_until(lambda: messages.get(space["availability_topic"]) == "online")
            assert (space["device_class"], messages[space["state_topic"]]) == (
                "occupancy",
                "occupied",
            )
            free = json.loads(messages["homeassistant/sensor/parkstill_north/empty/config"])
            assert json.loads(messages[free["state_topic"]])["empty"] == 11

            drop(1, image=encode_jpeg(np.zeros((360, 640, 3), np.uint8)))
            wait_until(lambda: messages[space["state_topic"]] == "unknown")
        wait_until(lambda: messages[space["availability_topic"]] == "offline")

        renamed = LAYOUT.spaces[1].model_copy(update={"id": "B/1 #"})
        server.layout = LAYOUT.model_copy(update={"spaces": (LAYOUT.spaces[0], renamed)})
        server.layout_version = 2
        drop(2, {1})
        with running(mqtt=f"mqtt://127.0.0.1:{port}"):
            wait_until(lambda: messages[CONFIG.format("A1")] == "")
            assert messages[CONFIG.format("A0")]
            assert messages["parkstill/north/spaces/B_2f_1_20__23_"] == "occupied"


def test_a_closed_space_is_never_empty(server, running, drop, tmp_path):
    def states():
        spaces = [messages.get(f"parkstill/north/spaces/A{number}") for number in range(3)]
        return spaces, json.loads(messages.get("parkstill/north/counts", "{}"))

    port = free_port()
    server.closures = [
        {"spaces": ["A0"], "start": "2026-01-01T00:00Z", "end": None},
        {"spaces": ["A2"], "start": "2099-01-01T00:00Z", "end": None},
    ]
    counts = {"occupied": 1, "empty": 10, "unknown": 0, "closed": 1}
    with broker(port, tmp_path) as messages:
        with running(mqtt=f"mqtt://127.0.0.1:{port}"):
            drop(0, {1})
            wait_until(lambda: states() == (["closed", "occupied", "empty"], counts))
        server.down = True
        with running(mqtt=f"mqtt://127.0.0.1:{port}"):
            drop(1, {2})
            wait_until(lambda: states() == (["closed", "empty", "occupied"], counts))
            server.closures, server.down = [], False
            wait_until(lambda: states()[0] == ["empty", "empty", "occupied"])


@pytest.mark.parametrize("kept_its_store", [True, False])
def test_neither_an_upgrade_nor_a_password_duplicates_a_device(
    running, camera, local_files, tmp_path, kept_its_store
):
    def devices():
        return {
            topic.split("/")[2]
            for topic, text in messages.copy().items()
            if "{" in text[:1] and topic.endswith("/config")
        }

    def address(password):
        return camera.url.replace("//", f"//admin:{password}@") + f"/snap?password={password}"

    port = free_port()
    first_name = hashlib.sha256(f" {address('old')}".encode()).hexdigest()[:12]
    if kept_its_store:
        AgentStore(tmp_path / f"agent-{first_name}.sqlite").close()
    with broker(port, tmp_path) as messages:
        topic = f"homeassistant/sensor/parkstill_{first_name}/empty/config"
        publish.single(topic, "{}", retain=True, hostname="127.0.0.1", port=port)
        wait_until(devices)
        seen = []
        for password in ("old", "new"):
            flags = {"camera": "", "source": address(password), "mqtt": f"mqtt://127.0.0.1:{port}"}
            with running(**local_files, **flags):
                wait_until(lambda: "online" in messages.copy().values() and len(devices()) == 1)
            wait_until(lambda: "online" not in messages.copy().values())
            seen.append(devices())
    assert seen[0] == seen[1]
    assert (seen[0] == {f"parkstill_{first_name}"}) is kept_its_store


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:{}@10.0.0.1:554/stream{}",
        "http://10.0.0.1/api.cgi?user=admin&password={}&channel={}",
        "http://10.0.0.1/CGIProxy.fcgi?usr=admin&pwd={}&id={}",
        "rtsp://10.0.0.1/user=admin_password={}_channel={}_stream=0.sdp",
    ],
)
def test_an_identity_follows_the_camera_and_not_its_password(address, local_files, tmp_path):
    def identity(*parts):
        source = address.format(*parts)
        return Settings.read(**local_files, source=source, data_dir=tmp_path).identity

    assert identity("old", 1) == identity("n_e@w", 1) != identity("old", 2)


def test_a_broker_that_comes_late_gets_everything(server, running, drop, tmp_path):
    port = free_port()
    with running(mqtt=f"mqtt://127.0.0.1:{port}"):
        drop(0, {4})
        wait_until(lambda: server.reports and "mqtt" in server.faults)
        with broker(port, tmp_path) as messages:
            wait_until(lambda: messages.get("parkstill/north/spaces/A4") == "occupied")
            wait_until(lambda: not server.faults)


def test_a_bad_address_is_refused_without_its_password(make_agent):
    with pytest.raises(InputError, match=r"^write --mqtt as") as failure:
        make_agent(mqtt="tcp://me:secret@127.0.0.1").run()
    assert "secret" not in str(failure.value)
