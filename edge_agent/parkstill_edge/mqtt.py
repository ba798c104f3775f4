"""Publishes statuses over MQTT, in the form that Home Assistant discovers."""

import json
import re
import threading
from collections import Counter
from collections.abc import Callable, Set
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from parkstill_core.errors import InputError
from parkstill_core.wire.status import Status
from parkstill_edge.faults import ActiveFaults
from parkstill_edge.settings import Settings

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_CLOSED = "closed"
_STATES = (*(status.value for status in Status), _CLOSED)


class Publisher:
    """Keeps the broker's retained messages equal to the latest statuses.

    Nothing queues while the broker is away: everything is published afresh on each connection.
    """

    def __init__(
        self, settings: Settings, faults: ActiveFaults, closed: Callable[[], Set[str]]
    ) -> None:
        """`closed` gives the ids of the spaces that are closed now."""
        assert settings.mqtt is not None
        try:
            url = urlsplit(settings.mqtt.get_secret_value())
            host, port = url.hostname or "", url.port or _PORTS[url.scheme]
            self._client = Client(CallbackAPIVersion.VERSION2)
            self._client.connect_async(host, port)
        except ValueError, KeyError:
            raise InputError("write --mqtt as mqtt://[user:password@]host[:port]") from None
        self._faults = faults
        self._name = settings.camera or settings.identity
        # What the first release published under another name would show as a second device.
        self._former_name = settings.camera or settings.former_identity
        self._closed = closed
        self._statuses: dict[str, Status] = {}
        self._node = f"parkstill_{_slug(self._name)}"
        self._topic = f"parkstill/{_slug(self._name)}"
        self._prefix = settings.mqtt_discovery_prefix
        self._lock = threading.Lock()
        self._discovery: dict[str, str] = {}
        self._states: dict[str, str] = {}
        self._space_ids: list[str] = []
        self._published: dict[str, str] = {}
        if url.username:
            self._client.username_pw_set(unquote(url.username), unquote(url.password or ""))
        if url.scheme == "mqtts":
            self._client.tls_set()
        self._client.will_set(f"{self._topic}/availability", "offline", qos=1, retain=True)
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = lambda *_: faults.set("mqtt", "cannot reach the broker")
        self._client.on_message = self._on_retained
        self._client.loop_start()

    def publish(self, statuses: dict[str, Status]) -> None:
        with self._lock:
            self._statuses = statuses
        self.refresh()

    def refresh(self) -> None:
        """Publishes the latest statuses under the closures of this moment."""
        with self._lock:
            if not self._statuses:
                return
            if list(self._statuses) != self._space_ids:
                self._space_ids = list(self._statuses)
                self._discovery = self._describe()
            closed = self._closed()
            states = {
                key: _CLOSED if key in closed else status.value
                for key, status in self._statuses.items()
            }
            counts = Counter(states.values())
            self._states = {
                **{self._space_topic(key): state for key, state in states.items()},
                f"{self._topic}/counts": json.dumps({state: counts[state] for state in _STATES}),
                # Last, so that a status left from an earlier run is never shown as current.
                f"{self._topic}/availability": "online",
            }
            self._sync()

    def close(self) -> None:
        message = self._client.publish(f"{self._topic}/availability", "offline", 1, retain=True)
        with suppress(RuntimeError):  # Not connected, so the broker has published the will.
            message.wait_for_publish(1)
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(self, _: Client, __: Any, ___: Any, reason: ReasonCode, *rest: Any) -> None:
        self._faults.set("mqtt", f"the broker refuses: {reason}" if reason.is_failure else None)
        with self._lock:
            self._published = {}
            self._sync()

    def _on_retained(self, _: Client, __: Any, message: MQTTMessage) -> None:
        """Removes what is left of spaces that are no longer in the layout, or of a former name."""
        with self._lock:
            if message.payload and message.topic not in self._published:
                self._client.publish(message.topic, retain=True)

    def _sync(self) -> None:
        wanted = self._discovery | self._states
        if not (wanted and self._client.is_connected()):
            return
        for topic, payload in wanted.items():
            if self._published.get(topic) != payload:
                self._client.publish(topic, payload, retain=True)
        if wanted.keys() != self._published.keys():
            self._client.subscribe(f"{self._prefix}/binary_sensor/{self._node}/+/config")
            self._client.subscribe(f"{self._topic}/spaces/+")
            if self._former_name != self._name:
                self._client.subscribe(f"{self._prefix}/+/parkstill_{self._former_name}/+/config")
                self._client.subscribe(f"parkstill/{self._former_name}/#")
        self._published = wanted

    def _space_topic(self, space_id: str) -> str:
        return f"{self._topic}/spaces/{_slug(space_id)}"

    def _describe(self) -> dict[str, str]:
        spaces = [
            self._entity(
                "binary_sensor",
                f"space_{_slug(space_id)}",
                name=f"Space {space_id}",
                state_topic=self._space_topic(space_id),
                device_class="occupancy",
                # Home Assistant reads "None" as unknown.
                value_template="{{ {'occupied': 'ON', 'empty': 'OFF'}.get(value, 'None') }}",
            )
            for space_id in self._space_ids
        ]
        counts = [
            self._entity(
                "sensor",
                state,
                name=f"{state.capitalize()} spaces",
                state_topic=f"{self._topic}/counts",
                state_class="measurement",
                value_template=f"{{{{ value_json.{state} }}}}",
            )
            for state in _STATES
        ]
        return dict(spaces + counts)

    def _entity(self, component: str, key: str, **config: str) -> tuple[str, str]:
        shared = {
            "unique_id": f"{self._node}_{key}",
            "availability_topic": f"{self._topic}/availability",
            "device": {"identifiers": [self._node], "name": f"Parkstill {self._name}"},
        }
        return f"{self._prefix}/{component}/{self._node}/{key}/config", json.dumps(config | shared)


def _slug(name: str) -> str:
    """Escapes a name for a topic or an entity's id. Different names stay different."""
    return re.sub(r"[^A-Za-z0-9-]", lambda found: f"_{ord(found[0]):x}_", name)
