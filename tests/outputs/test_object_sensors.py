import json
import re
import threading

from streamer.events.records import Cross
from streamer.outputs.mqtt import Mqtt
from tests.outputs.made import SQUARE, UPRIGHT, enter, feed, header, leave, status, tracking

SHOP = tracking("shop", live=True, objects=["person", "dog"], zone={"till": SQUARE}, line={"door": UPRIGHT})


def cross(direction, concept="person"):
    return Cross(source="shop", track=1, concept=concept, time=1, line="door", direction=direction)


def run(broker, *records):
    feed(Mqtt(broker.url, threading.Event()), records)
    return broker.retained()


def entities(retained):
    """As Home Assistant would show them, by name."""
    configs = [json.loads(text) for topic, text in retained.items() if topic.endswith("/config")]
    return {config["name"]: config | {"state": retained[config["state_topic"]]} for config in configs}


def test_occupancy_and_counts_follow_the_records(broker):
    records = [SHOP, status("shop"), enter("shop", 1, 1), enter("shop", 1, 2, "till"), enter("shop", 2, 3, "till")]
    records += [leave("shop", 1, 2, 4, "till"), cross("in"), cross("in", "dog"), cross("out")]
    shown = entities(run(broker, *records))
    expected = {"Till occupancy": "ON", "Till person occupancy": "ON", "Till dog occupancy": "OFF"}
    expected |= {"Till person present": "1", "Till person entered": "2", "Person entered": "1"}
    expected |= {"Door in": "2", "Door out": "1", "Door dog in": "1", "Door dog out": "0"}
    assert {name: shown[name]["state"] for name in expected} == expected
    assert shown["Till occupancy"]["device_class"] == "occupancy"
    assert shown["Door in"]["state_class"] == shown["Person entered"]["state_class"] == "total_increasing"
    assert shown["Till person present"]["state_class"] == "measurement"


def test_totals_never_fall_at_a_restart_or_an_outage_but_occupancy_begins_anew(broker):
    run(broker, SHOP, cross("in"), cross("in"), enter("shop", 1, 2, "till"))
    with Mqtt(broker.url, threading.Event()) as sink:
        sink.write(SHOP)
        sink.write(cross("in"))
        broker.wait_for("streamer/shop/line/door/in", "3")
        broker.stop()
        sink.write(cross("in"))
        broker.start()
        broker.wait_for("streamer/shop/line/door/in", "4")
    totals = list(map(int, broker.payloads("streamer/shop/line/door/in")))
    shown = entities(broker.retained())
    assert totals == sorted(totals) and shown["Door in"]["state"] == "4"
    assert (shown["Till person present"]["state"], shown["Till person entered"]["state"]) == ("0", "1")


def test_what_is_no_longer_looked_for_becomes_unknown(broker):
    run(broker, header("shop", live=True, concepts=["zone", "dog"]))
    run(broker, SHOP)
    shown = entities(run(broker, tracking("shop", live=True, line={"door": UPRIGHT})))
    known = {name for name, entity in shown.items() if entity["state"] != "None"}
    assert {"Zone", "Dog", "Till occupancy", "Door dog in"} <= set(shown) - known
    assert known == {f"Person {what}" for what in ("occupancy", "present", "entered")} | {
        f"Door {who}{way}" for who in ("", "person ") for way in ("in", "out")
    }


def test_any_name_makes_sensors_of_its_own(broker):
    names = ["현관", "마당", "person", "a", "a_person", "state", "in", "x" * 300, "a/#"]
    places = {"zone": dict.fromkeys(names, SQUARE), "line": dict.fromkeys(names, UPRIGHT)}
    retained = run(broker, tracking("shop", live=True, objects=["person", "in"], concepts=["person"], **places))
    configs = {topic: json.loads(text) for topic, text in retained.items() if topic.endswith("/config")}
    assert all(re.fullmatch(r"homeassistant/(binary_)?sensor(/[a-zA-Z0-9_-]+){2}/config", topic) for topic in configs)
    for key in ("unique_id", "state_topic"):
        assert len({config[key] for config in configs.values()}) == 1 + 6 + len(names) * (7 + 6)
    assert all(retained[config["state_topic"]] in ("0", "OFF") for config in configs.values())
