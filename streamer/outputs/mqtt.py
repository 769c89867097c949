"""Publishes records, and the state of each camera's concepts and objects, to an MQTT broker."""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from streamer.config.urls import Url, parse_url
from streamer.errors import UsageError, import_extra
from streamer.events.records import LOGGED, AlertPicture, Header, Record, Status, to_dict
from streamer.outputs.destinations import Destinations
from streamer.outputs.home_assistant import Device
from streamer.outputs.log import to_json
from streamer.outputs.mqtt_states import FILES, UNKNOWN, DeviceStates
from streamer.outputs.naming import digest
from streamer.outputs.outbox import LONGEST_RETRY, Message, Outbox, Unreachable
from streamer.outputs.sink import Sink
from streamer.outputs.tls import client_context

KEEPALIVE = 20
ACK_TIMEOUT = 3.0
ACK_TIMEOUT_ON_STOP = 0.3


def open_sinks(destinations: Destinations, stop: threading.Event) -> Iterator[Sink]:
    yield Mqtt(str(destinations.settings.mqtt), stop, snapshots=destinations.settings.mqtt_snapshots)


class Mqtt(Outbox):
    """Records wait out an outage. States do not: replaying old ones would set off automations."""

    name = "mqtt"

    def __init__(self, url: str, stop: threading.Event, *, snapshots: bool = False) -> None:
        self.takes, self._snapshots = LOGGED + (AlertPicture,) * snapshots, snapshots
        self._address = address = parse_url(url if "://" in url else f"mqtt://{url}", ("mqtt", "mqtts"))
        self._prefix = unquote(address.parts.path).strip("/") or "streamer"
        if not re.fullmatch(r"[\w./ -]{1,200}", self._prefix):
            raise UsageError("the topic prefix in an MQTT address may hold only letters, digits and . _ - /")
        self._paho = import_extra("paho.mqtt.client", "mqtt")
        self._cameras: set[str] = set()
        self._connections: dict[str, _Connection] = {}
        super().__init__(f"MQTT broker at {address}", stop)

    def write(self, record: Record) -> None:
        if isinstance(record, Header) and record.live:
            self._cameras.add(record.source)
        if (name := self._device_name(record.source)) not in self._connections:
            device = Device(self._prefix, name, self._snapshots)
            self._connections[name] = _Connection(self._paho, self._address, device)
        self._connections[name].update(record)
        if not isinstance(record, AlertPicture):
            super().write(record)

    def deliver(self, message: Message) -> None:
        self._connections[self._device_name(message.source)].deliver(message)

    def close(self) -> None:
        super().close()
        deadline = time.monotonic() + (ACK_TIMEOUT_ON_STOP if self._stop.is_set() else ACK_TIMEOUT)
        last_messages = [(connection, connection.publish_offline()) for connection in self._connections.values()]
        for connection, message in last_messages:
            # Disconnecting from a broker that is still answering can make it discard what it has not yet read.
            if message is not None:
                message.wait_for_publish(max(deadline - time.monotonic(), 0.001))
            connection.close()

    def _device_name(self, source: str) -> str:
        return source if source in self._cameras else FILES


class _Connection:
    """One device's connection. Each has its own, because a connection can leave a last will for only one topic."""

    def __init__(self, paho: Any, address: Url, device: Device) -> None:
        self._device = device
        self._states = DeviceStates(device)
        self._subscribed = False
        self._published: dict[str, str | bytes] = {}
        self._unacknowledged: Any = None
        self._failure = "no answer"
        self._lock = threading.Lock()
        self._connected = threading.Event()
        # A camera's restarted run replaces its old connection, whose will would otherwise come late and overrule it.
        identity = os.urandom(4).hex() if device.name == FILES else digest(device.topic(""))
        self._client = client = paho.Client(paho.CallbackAPIVersion.VERSION2, client_id=f"streamer{identity}")
        if address.login:
            client.username_pw_set(address.login[0], address.login[1] or None)
        if address.secure:
            client.tls_set_context(client_context())
        client.will_set(device.topic("availability"), "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, round(LONGEST_RETRY))
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_message, client.on_disconnect = self._on_state, lambda *_: self._connected.clear()
        client.on_unsubscribe = self._on_recalled
        client.connect_async(*address.endpoint, KEEPALIVE)
        client.loop_start()

    def update(self, record: Record) -> None:
        """Publish what a record changes, if the broker is there."""
        with self._lock:
            self._states.update(record)
            if isinstance(record, Header) and self._connected.is_set():
                self._announce()
            elif isinstance(record, Status) and self._connected.is_set():
                self._client.publish(self._device.topic("status"), to_json(to_dict(record)))
            self._publish_states()

    def deliver(self, message: Message) -> None:
        if self._unacknowledged is None and self._connected.wait(ACK_TIMEOUT):
            self._unacknowledged = self._publish_at_least_once("events", message.json, retain=False)
        if self._unacknowledged is not None:
            self._unacknowledged.wait_for_publish(ACK_TIMEOUT)
        if self._unacknowledged is None or not self._unacknowledged.is_published():
            raise Unreachable(self._failure)
        self._unacknowledged = None

    def publish_offline(self) -> Any:
        """Publish the last states. Returns the last message, or None if the broker is away."""
        with self._lock:
            self._states.end()
            self._publish_states()
        return self._publish_at_least_once("availability", "offline", retain=True) if self._connected.is_set() else None

    def close(self) -> None:
        self._client.disconnect()

    def _publish_at_least_once(self, leaf: str, payload: str, *, retain: bool) -> Any:
        """The client sends such a message again after each reconnection, until it is acknowledged."""
        message = self._client.publish(self._device.topic(leaf), payload, qos=1, retain=retain)
        message.rc = 0  # "not connected" only means that it is queued, but would make waiting for it fail
        return message

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._failure = f"it refused the connection ({str(reason).lower()}); check the user name and password"
            return
        self._failure = "the connection was lost"
        with self._lock:
            self._published, self._subscribed = {}, False  # the broker may have forgotten them
            self._announce()  # ahead of any record, so that a run that ends at once has recalled its totals
            self._connected.set()
            self._publish_states()

    def _on_connect_fail(self, *_: Any) -> None:
        error = sys.exception()  # the client calls this while it handles the failure
        self._failure = getattr(error, "strerror", None) or "no answer"

    def _on_state(self, _client: Any, _data: Any, message: Any) -> None:
        """Take over the totals of earlier runs, and mark as unknown the states that this one does not have."""
        if message.retain and message.topic in self._states.snapshot_topics:  # this run is to send no pictures
            self._client.publish(message.topic, b"", retain=True)
        elif message.retain:
            with self._lock:
                self._states.recall(message.topic, message.payload)
                if self._states.is_stale(message.topic) and message.payload != UNKNOWN.encode():
                    self._client.publish(message.topic, UNKNOWN, retain=True)

    def _on_recalled(self, *_: Any) -> None:
        with self._lock:
            self._states.recalled = True
            self._publish_states()

    def _announce(self) -> None:
        if not self._states.declared:
            return
        self._publish_changed(self._states.discovery())
        if not self._subscribed:
            self._subscribed = True
            stale = [] if self._device.snapshots else self._states.snapshot_topics
            self._client.subscribe([(pattern, 0) for pattern in self._states.filters + stale])
            # MQTT does not mark the last retained message, but a broker answers this request after them.
            self._client.unsubscribe(self._device.topic("availability"))

    def _publish_states(self) -> None:
        if self._connected.is_set():
            self._publish_changed(self._states.payloads())

    def _publish_changed(self, payloads: Mapping[str, str | bytes]) -> None:
        for topic, payload in payloads.items():
            if self._published.get(topic) != payload:
                self._client.publish(topic, payload, retain=True)
        self._published |= payloads
