"""A real Mosquitto on loopback, and a subscriber that sees all that it is sent."""

import contextlib
import getpass
import json
import socket
import subprocess
import threading

import paho.mqtt.client as paho

from tests.support import eventually, free_port, program

PASSWORD = "hunter@2/x"


def _decoded(message):
    return message.payload if message.topic.endswith("/jpeg") else message.payload.decode()


class Broker:
    """It keeps its subscriber's session across a restart, so that nothing published just afterwards is missed."""

    def __init__(self, folder):
        self.port = free_port()
        self.url = f"mqtt://me:hunter%402%2Fx@127.0.0.1:{self.port}"
        self.messages = []
        self.config = folder / "mosquitto.conf"
        self.config.write_text(
            f"user {getpass.getuser()}\npersistence true\npersistence_location {folder}/\nqueue_qos0_messages true\n"
            f"password_file {folder}/passwords\nlog_dest none\nlistener {self.port} 127.0.0.1\n"
        )
        subprocess.run([program("mosquitto_passwd"), "-b", "-c", folder / "passwords", "me", PASSWORD], check=True)

    def start(self):
        self._process = subprocess.Popen([program("mosquitto"), "-c", self.config])
        eventually(self._listening)
        self._subscriber = self._subscribe("watcher", self.messages)

    def stop(self):
        self._subscriber.disconnect()
        self._subscriber.loop_stop()
        self._process.terminate()
        self._process.wait()

    def payloads(self, topic):
        return [payload for name, payload in self.messages if name == topic]

    def records(self, topic):
        return [json.loads(payload) for payload in self.payloads(topic)]

    def wait_for(self, topic, payload):
        eventually(lambda: self.payloads(topic)[-1:] == [payload])

    def retained(self):
        """What a subscriber that comes now is told."""
        client = self._subscribe("", told := [])
        client.publish("done", "")
        eventually(lambda: ("done", "") in told)
        client.disconnect()
        return dict(told[:-1])

    def _subscribe(self, name, messages):
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, client_id=name, clean_session=not name)
        subscribed = threading.Event()
        client.username_pw_set("me", PASSWORD)
        client.on_message = lambda _client, _data, message: messages.append((message.topic, _decoded(message)))
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        assert subscribed.wait(30)
        return client

    def _listening(self):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
