import json
import re
import subprocess
import sys
import threading

import pytest

from streamer.errors import UsageError
from streamer.outputs import mqtt, outbox
from streamer.outputs.mqtt import Mqtt
from tests.outputs.made import RUN, as_json, end, feed, header, log_of, start, status, summary
from tests.support import eventually, free_port


@pytest.fixture(autouse=True)
def timeouts(monkeypatch):
    monkeypatch.setattr(mqtt, "ACK_TIMEOUT", 0.5)
    monkeypatch.setattr(outbox, "DRAIN_TIMEOUT", 60)


def publisher(url, *records, stop=None):
    sink = Mqtt(url, stop or threading.Event())
    for record in records:
        sink.write(record)
    return sink


def test_sensors_follow_events_and_availability_follows_the_camera(broker):
    records = [header("porch", live=True), start("porch", 1, "dog", 1.0), end("porch", 1, "dog", 1.0, 9.0)]
    with publisher(broker.url, records[0], status("porch")) as sink:
        broker.wait_for("streamer/porch/availability", "online")
        sink.write(records[1])
        broker.wait_for("streamer/porch/dog/state", "ON")
        retained = broker.retained()
        config = json.loads(retained["homeassistant/binary_sensor/streamer_porch/dog/config"])
        assert (retained[config["state_topic"]], retained[config["availability_topic"]]) == ("ON", "online")
        assert (config["name"], config["device"]["name"]) == ("Dog", "porch")
        sink.write(records[2])
        sink.write(status("porch", connected=False))
        broker.wait_for("streamer/porch/availability", "offline")
        sink.write(status("porch"))
        broker.wait_for("streamer/porch/availability", "online")
    broker.wait_for("streamer/porch/availability", "offline")
    assert broker.payloads("streamer/porch/dog/state") == ["OFF", "ON", "OFF"]
    assert broker.payloads("streamer/porch/car/state") == ["OFF"]
    assert broker.records("streamer/porch/events") == as_json(records, run=RUN)
    assert "streamer/porch/events" not in broker.retained()
    assert "hunter" not in str(broker.messages)


def test_records_wait_out_an_outage_and_states_are_not_replayed(broker, caplog):
    with publisher(broker.url, header("porch", live=True), status("porch")) as sink:
        eventually(lambda: broker.payloads("streamer/porch/events"))
        broker.stop()
        for record in [start("porch", 1, "dog", 1), end("porch", 1, "dog", 1, 9), start("porch", 2, "car", 9)]:
            sink.write(record)
        eventually(lambda: sink.undelivered >= 3 and "records will wait" in caplog.text)
        broker.start()
        broker.wait_for("streamer/porch/car/state", "ON")
        broker.wait_for("streamer/porch/availability", "online")
    assert sink.undelivered == 0
    eventually(lambda: broker.records("streamer/porch/events")[-1].get("id") == 2)
    events = [(record["type"], record["id"]) for record in broker.records("streamer/porch/events") if "id" in record]
    assert events == [("start", 1), ("end", 1), ("start", 2)]
    assert "ON" not in broker.payloads("streamer/porch/dog/state")
    assert len(broker.payloads("homeassistant/binary_sensor/streamer_porch/dog/config")) >= 2


def test_a_broker_that_is_down_at_first_gets_everything(broker):
    broker.stop()
    with publisher(broker.url, *log_of("a.mp4", [("dog", 1.0, 9.0)])) as sink:
        eventually(lambda: sink.undelivered == 4)
        broker.start()
    eventually(lambda: len(broker.payloads("streamer/files/events")) == 4)


def test_a_killed_run_leaves_its_last_will(broker):
    records = [header("porch", live=True), status("porch")]
    script = "import sys, threading; from streamer.outputs.mqtt import Mqtt\n"
    script += "from streamer.events.records import Header, Status\n"
    script += f"sink = Mqtt({broker.url!r}, threading.Event()); list(map(sink.write, {records})); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as run:
        broker.wait_for("streamer/porch/availability", "online")
        run.kill()
    broker.wait_for("streamer/porch/availability", "offline")
    assert broker.retained()["streamer/porch/availability"] == "offline"


def test_any_name_makes_sensors_of_its_own(broker):
    cameras, concepts = ["a/#", "a/+", "현관", "마당", "rtsp://127.0.0.1/cam"], ["개", "차", "events"]
    feed(
        Mqtt(f"{broker.url}/home/attic", threading.Event()), [header(c, live=True, concepts=concepts) for c in cameras]
    )
    eventually(lambda: sum(topic.endswith("/events") for topic, _ in broker.messages) == len(cameras))
    configs = {topic: json.loads(text) for topic, text in broker.retained().items() if topic.endswith("/config")}
    assert all(re.fullmatch(r"homeassistant/binary_sensor(/[a-zA-Z0-9_-]+){2}/config", topic) for topic in configs)
    for key in ("unique_id", "state_topic"):
        assert len({config[key] for config in configs.values()}) == len(cameras) * len(concepts)
    assert all(re.fullmatch(r"home/attic(/[^/+#]+){2}/state", config["state_topic"]) for config in configs.values())
    assert {config["device"]["name"] for config in configs.values()} == set(cameras)


def test_files_share_one_device(broker):
    feed(Mqtt(broker.url, threading.Event()), [*log_of("a.mp4", [("dog", 1, 9)]), header("b.mp4"), summary("b.mp4", 1)])
    eventually(lambda: len(broker.payloads("streamer/files/events")) == 6)
    assert sum(topic.endswith("/dog/config") for topic in broker.retained()) == 1


def test_a_concept_that_is_no_longer_looked_for_becomes_unknown(broker):
    feed(Mqtt(broker.url, threading.Event()), [header("porch", live=True)])
    with publisher(broker.url, header("porch", live=True, concepts=["dog"])):
        broker.wait_for("streamer/porch/car/state", "None")
    assert broker.retained()["streamer/porch/dog/state"] == "OFF"


def test_a_wrong_password_is_explained_and_not_shown(broker, caplog):
    with publisher(broker.url.replace("%2Fx", "y"), header("a.mp4"), stop=(stop := threading.Event())):
        eventually(lambda: "(not authorized); check the user name and password" in caplog.text)
        stop.set()
    assert "1 records were not delivered" in caplog.text
    assert "hunter" not in caplog.text


def test_tls_is_verified(broker, private_authority, tmp_path, monkeypatch, caplog):
    (certificate, key), port = private_authority, free_port()
    monkeypatch.delenv("SSL_CERT_FILE")
    broker.stop()
    with broker.config.open("a") as config:
        config.write(f"listener {port} 127.0.0.1\nkeyfile {key}\ncertfile {certificate}\n")
    broker.start()
    url = broker.url.replace("mqtt", "mqtts").replace(str(broker.port), str(port))
    with publisher(url, header("untrusted.mp4"), stop=(stop := threading.Event())):
        eventually(lambda: "certificate verify failed" in caplog.text)
        stop.set()
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    feed(Mqtt(url, threading.Event()), [header("trusted.mp4")])
    assert [record["source"] for record in eventually(lambda: broker.records("streamer/files/events"))] == [
        "trusted.mp4"
    ]


@pytest.mark.parametrize("url", ["mqtt://127.0.0.1/a/+", "mqtt://127.0.0.1/$SYS", "ws://me:hunter@127.0.0.1"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(UsageError, match=r"address|protocol") as caught:
        Mqtt(url, threading.Event())
    assert "hunter" not in str(caught.value)
