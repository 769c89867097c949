import dataclasses

import numpy as np
import pytest
from matplotlib.path import Path

from streamer.config.cameras import read_cameras
from streamer.config.locations import Recording
from streamer.config.settings import Settings
from streamer.config.shapes import Point, Polygon
from streamer.errors import UsageError

TRIANGLE = ((0, 0), (1, 0), (1, 0.5))
STRIP = ((0, 0), (1, 0), (1, 0.1), (0, 0.1))


@pytest.mark.parametrize(
    "given",
    [
        "front_door=0,0 1,0 1,0.5",
        ["Front door = 0, 0; 1, 0;\t1 ,.5 "],
        {"front-door": "0,0 1,0 1,0 1,0.5 0,0"},
        {"front_door": [[0, 0], (1, 0), [1, 0.5]]},
        {"front_door": np.array(TRIANGLE)},
    ],
)
def test_the_forms_of_a_zone(given):
    assert dataclasses.replace(Settings(zone=given)).zone == {"front_door": TRIANGLE}


@pytest.mark.parametrize(
    "given", ["0,0 1,0 1,0.1 0,0.1", ["0,0 1,0 1,0.1 0,0.1"], [0, 0, 1, 0.1], [[0, 0, "1", "0,1"]], STRIP, [STRIP]]
)
def test_the_forms_of_an_ignored_shape(given):
    assert dataclasses.replace(Settings(ignore=given)).ignore == (STRIP,)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"zone": "a=100,200 300,200 300,400"}, "zone 'a'.*100,200.*pixels"),
        ({"zone": "a=0,0 1,-0.1 1,1"}, "outside the picture"),
        ({"zone": "a=0,0 1,nan 1,1"}, "outside the picture"),
        ({"zone": "a=0,0 1,1"}, "at least three"),
        ({"zone": "a="}, "at least three"),
        ({"zone": "a=0,0 1,1 1,0 0,1"}, "edges cross"),
        ({"zone": "a=0,0 0.5,0.5 1,1"}, "no area"),
        ({"zone": "a=0,1,0,5 1,0 1,1"}, "'0,1,0,5' is not a point"),
        ({"zone": "0,0 1,0 1,1"}, "needs a name"),
        ({"zone": ["a=0,0 1,0 1,1", "A=0,0 1,0 1,1"]}, "two zones"),
        ({"zone": {"a": 3}}, "a shape is text"),
        ({"zone": 3}, "zone must be"),
        ({"zone": "a=" + "0,0 " * 201}, "at most 200"),
        ({"line": "a=0,0 1,0 1,1"}, "line 'a'.*two points"),
        ({"line": "a=1,1 1,1"}, "the same"),
        ({"ignore": [[0, 0, 640, 40]]}, "ignore.*pixels"),
        ({"ignore": [[0.5, 0, 0.2, 1]]}, "left, top, right, bottom"),
        ({"linger": 0}, "more than zero"),
        ({"objects": "car", "fast": True}, "--fast"),
    ],
)
def test_a_bad_shape_gets_a_message_that_names_the_cause(settings, cause):
    with pytest.raises(UsageError, match=cause):
        Settings(**settings)


@pytest.mark.parametrize("seed", range(5))
def test_containment_agrees_with_matplotlib(seed):
    random = np.random.default_rng(seed)
    angles, radii = (np.arange(9) + random.uniform(0, 0.9, 9)) * 2 * np.pi / 9, random.uniform(0.05, 0.5, 9)
    corners, points = 0.5 + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)], random.uniform(0, 1, (300, 2))
    polygon = Polygon.parse(corners.tolist())
    assert [polygon.depth(Point(*point)) > 0 for point in points] == Path(corners).contains_points(points).tolist()


def test_a_cameras_file_holds_shapes_and_may_name_a_recording(tmp_path):
    (tmp_path / "drive.mp4").touch()
    text = """objects = ["person"]
        [[camera]]
        url = "drive.mp4"
        linger = 15
        zone.porch = "0,0 1,0 1,0.5"
        line = ["gate=0.5,0 0.5,1"]
        ignore = [[0, 0, 1, 0.1], "0,0 1,0 1,0.5"]"""
    (path := tmp_path / "cameras.toml").write_text(text)
    (camera,) = read_cameras(path, Settings())
    assert camera.location == Recording(tmp_path / "drive.mp4") and camera.settings == Settings(
        objects="person", linger=15, zone={"porch": TRIANGLE}, line="gate=.5,0 .5,1", ignore=[STRIP, TRIANGLE]
    )
    path.write_text(text.replace("drive", "missing"))
    with pytest.raises(UsageError, match="no such recording"):
        read_cameras(path, Settings())
