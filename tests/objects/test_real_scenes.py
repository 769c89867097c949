"""With DETR on real footage, and against ByteTrack."""

import io

import numpy as np
import pytest

import streamer
from streamer.errors import ModelError, UsageError
from streamer.networks.detector import open_detector
from streamer.networks.network import Runtime
from tests.support import cli, of_type, real_data
from tools.idf1 import idf1


@pytest.fixture(autouse=True)
def detr():
    try:
        open_detector(Runtime())
    except ModelError as error:
        pytest.skip(f"needs a download: {error}")


def track(name, objects, **settings):
    return list(streamer.annotate(real_data(name), objects=objects, concepts="none", **settings))


def test_traffic_is_tracked():
    video = real_data("tracks/jamcam-06514-0628.mp4")
    done = cli("annotate", video, "--objects", "car,truck,bus", "--concepts", "none", "--format", "mot")
    found = np.loadtxt(io.StringIO(done.stdout), delimiter=",")
    assert idf1(np.loadtxt(video.with_suffix(".txt"), delimiter=","), found) > 0.7


def test_two_visitors_are_two_tracks():
    leaves = of_type(track("clips/people-one-by-one.mp4", "person", duration=28), "leave")
    assert [(round(one["time"] - one["stayed"]), one["reason"]) for one in leaves] == [
        (pytest.approx(7, abs=1), "left"),
        (pytest.approx(23, abs=1), "stopped"),
    ]


def test_water_is_no_object():
    assert not of_type(track("cameras/water_canoe_people.mp4", "person,car,dog,cat", duration=8), "enter")


def test_an_unknown_class_gets_a_suggestion():
    with pytest.raises(UsageError, match="did you mean 'bicycle'"):
        streamer.Annotator(objects="bycicle", concepts="none")
