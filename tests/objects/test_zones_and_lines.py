import json
from importlib.resources import files

import jsonschema
import numpy as np
import pytest

from streamer.events.records import from_dict, to_dict
from tests.objects.stage import GREEN, RED, Actor, play, scene, walk
from tests.support import of_type

pytestmark = pytest.mark.usefixtures("detector")
SCHEMA = json.loads(files("streamer.events").joinpath("schema.json").read_text())
PORCH = "porch=0.4,0.5 0.7,0.5 0.7,1 0.4,1"
ACROSS = walk((0, 0.1, 0.8), (8, 0.9, 0.8))


def story(foot, seconds=8, **settings):
    records = play(scene(Actor(RED, foot)), seconds, **settings)
    return [
        (one["type"], one.get("zone") or one.get("direction"), pytest.approx(one["time"], abs=0.3))
        for one in records
        if "track" in one
    ]


def test_a_walk_through_a_zone():
    assert story(ACROSS, zone=PORCH, linger=2) == [
        ("enter", None, 0),
        ("enter", "porch", 3),
        ("linger", "porch", 5),
        ("leave", "porch", 6),
        ("leave", None, 8),
    ]


def test_a_short_stay_is_no_lingering():
    assert "linger" not in [kind for kind, *_ in story(ACROSS, zone=PORCH, linger=3.5)]


def test_one_who_stands_still_lingers_once_and_on_time():
    (linger,) = of_type(play(scene(Actor(RED, lambda _: (0.5, 0.8))), 30, rate=5, linger=7), "linger")
    assert linger["time"] == 7 and linger["given"] < 7.5 and "zone" not in linger


def test_only_the_feet_count():
    assert len(story(ACROSS, zone="high=0,0 1,0 1,0.7 0,0.7")) == 2


def test_a_zone_at_the_bottom_holds_one_whose_feet_are_out_of_sight():
    assert ("enter", "porch", 3) in story(walk((0, 0.1, 1.1), (8, 0.9, 1.1)), zone=PORCH)


@pytest.mark.parametrize(
    ("line", "directions"),
    [("0.5,0 0.5,1", ["out"]), ("0.5,1 0.5,0", ["in"]), ("0.5,0 0.5,0.7", []), ("0,0.9 1,0.7", ["in"])],
)
def test_in_is_to_the_right_of_one_who_walks_along_the_line(line, directions):
    assert [one[1:] for one in story(ACROSS, line=f"gate={line}") if one[0] == "cross"] == [(d, 4) for d in directions]


def test_jitter_on_an_edge_counts_once():
    def foot(time):
        return np.interp(time, [0, 2, 10, 12], [0.1, 0.4, 0.4, 0.6]) + 0.012 * np.sin(time * 4), 0.8

    kinds = [one[:2] for one in story(foot, 12, zone=PORCH, line="gate=0.4,1 0.4,0")]
    assert sorted(kinds[1:-1]) == [("cross", "in"), ("enter", "porch"), ("leave", "porch")]


def test_an_object_is_ignored_by_where_it_stands():
    pavement = Actor(RED, walk((0, 0.1, 0.9), (4, 0.9, 0.9)))
    garden = Actor(GREEN, walk((0, 0.9, 0.45), (4, 0.1, 0.45)))
    (enter,) = of_type(play(scene(pavement, garden), 4, ignore="0,0.8 1,0.8 1,1 0,1"), "enter")
    assert enter["box"][3] == pytest.approx(0.45, abs=0.02)


def test_counts_add_up_and_records_follow_the_schema():
    there_and_back = walk((0, -0.1, 0.8), (4, 0.9, 0.8), (8, -0.1, 0.8))
    records = play(scene(Actor(RED, there_and_back)), 9, objects="person", zone=PORCH, line="g=.5,0 .5,1", linger=1)
    assert records[-1]["counts"] == {
        "entered": {"person": 1},
        "present": {"person": 0},
        "zones": {"porch": {"entered": {"person": 2}, "present": {"person": 0}}},
        "lines": {"g": {"in": {"person": 1}, "out": {"person": 1}}},
    }
    assert len(of_type(records, "linger")) == 2
    validator = jsonschema.Draft202012Validator(
        json.loads(files("streamer.events").joinpath("schema.json").read_text())
    )
    for record in records:
        del record["given"]
        validator.validate(record)
        assert to_dict(from_dict(record)) == record
    assert not validator.is_valid(of_type(records, "cross")[0] | {"direction": "up"})
