import cv2
import numpy as np

from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, Second
from streamer.model.steadiness import SETTLES_IN, Steadiness
from streamer.views.activity import Changes
from streamer.views.change import COLUMNS, ROWS

STILL = np.zeros((ROWS, COLUMNS), bool)


def scene(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 255, (12, 16), np.uint8), (FRAME_WIDTH, FRAME_HEIGHT))


def observed(frames):
    """For each second, whether it is a cut and whether the camera counts as fixed."""
    run, calm = Steadiness(), Changes(0.0, False, False, STILL, STILL)
    return [(run.observe(Second(0, 1, frames={10: frame[None]}), calm).cut, run.steady) for frame in frames]


def test_another_scene_is_a_cut_after_which_the_camera_has_to_settle():
    expected = [(False, True)] * 3 + [(True, False)] + [(False, False)] * (SETTLES_IN - 1) + [(False, True)]
    assert observed([scene(0)] * 3 + [scene(1)] * (SETTLES_IN + 1)) == expected


def test_dimming_noise_and_a_car_on_bare_asphalt_are_no_cuts():
    asphalt = scene(0) // 32 + 100
    with_car = asphalt.copy()
    with_car[20:100, 50:110] = scene(1)[20:100, 50:110]
    noise = np.random.default_rng(0).integers(0, 80, (6, FRAME_HEIGHT, FRAME_WIDTH), np.uint8)
    for frames in [scene(0)] * 2 + [scene(0) // 3], [asphalt] * 2 + [with_car, asphalt], noise:
        assert set(observed(frames)) == {(False, True)}
