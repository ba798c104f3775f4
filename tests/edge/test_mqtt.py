import json
from contextlib import contextmanager

import numpy as np
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from parkstill_cli.demo.processes import free_port
from parkstill_core.errors import InputError
from parkstill_core.media.images import encode_jpeg
from tests.core.scenes import LAYOUT
from tests.edge.sources.rtsp import is_listening
from tests.servers import Process, wait_until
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
