from dataclasses import replace

import numpy as np
import pytest

from streamer.errors import ModelError
from streamer.views.corners import Corners, Detector
from streamer.views.spacetime import Scale
from tests.views.footage import described, filmed, paste, scene, still
from tests.views.plain_corners import interest_points


def bouncing(frames=50):
    def place(n):
        return 20 + 2 * n, 70 - 40 * abs(np.sin(n / 4))

    return filmed(paste(still(scene(1), frames), scene(2, 24, 18) - 70, place), noise=2)


@pytest.mark.parametrize("view", [Corners(), Corners(scales=((1, 2.0), (4, 1.4)), k=0.005, threshold=0.01, most=2)])
def test_responses_and_descriptors_agree_with_scipy(view):
    video, detector = bouncing(), Detector(view)
    responses, expected = interest_points(video, view, detector.delay)
    found = []
    for number, frame in enumerate(video):
        found.append(detector.push(frame[None]))
        if (time := number - detector.delay) >= 0:
            for scale, response in zip(detector.scales, responses, strict=True):
                assert np.abs(scale.responses[time] - response[time]).max() < 1e-4 * np.abs(response[time]).max()
    assert expected.shape[0] > 15 and expected.shape[1] == 72
    np.testing.assert_allclose(np.concatenate(found), expected, atol=1e-3)


def test_chunks_do_not_change_the_result():
    view = Corners(flow=True, mirror=True, select_scale=True)
    whole = Detector(view).push(bouncing())
    assert whole.shape[1] == 144
    np.testing.assert_array_equal(np.concatenate(described(view, bouncing(), 25)), whole)


def test_a_point_lies_where_and_when_motion_turns():
    y, x = np.mgrid[:120, :160]
    video = filmed(np.array([250 * np.exp(-((x - 100 + abs(n - 20)) ** 2 + (y - 60) ** 2) / 18) for n in range(40)]))
    scale, points = Scale((120, 160), 1, 2.0, 0.005, Scale.delay(2.0)), []
    for time, frame in enumerate(video, -Scale.delay(2.0)):
        scale.push(frame)
        points += [(time, *point) for point in scale.peaks(time, 1.0, 5) if time > 8]
    assert points
    assert np.abs(np.subtract(points, (20, 60, 100))).max() <= 2


def test_a_still_scene_with_noise_has_no_points():
    assert Detector(Corners()).push(filmed(still(scene(1), 40), noise=3)).shape == (0, 72)


def test_mirroring_makes_an_action_look_the_same_both_ways():
    def distance(view):
        there, back = (Detector(view).push(video) for video in (bouncing(), bouncing()[:, :, ::-1]))
        return np.median(np.linalg.norm(there[:, None] - back, axis=2).min(axis=1))

    assert distance(Corners(flow=True, mirror=True)) < distance(Corners(flow=True)) / 2


@pytest.mark.parametrize(("size", "expected"), [(1.5, 0), (6, 1)])
def test_scale_selection_describes_a_flash_at_its_own_size(size, expected):
    t, y, x = np.mgrid[:30, :120, :160]
    video = filmed(250 * np.exp(-((x - 80.5) ** 2 + (y - 64.5) ** 2) / (2 * size**2) - (t - 12) ** 2 / 18))
    view = Corners(scales=((1, 1.0), (4, 1.0)), threshold=0.01, select_scale=True)
    detector = Detector(view)
    selected = [detector.push(video[: 13 + detector.delay])]
    laplacians = [scale.laplacian(12, np.array([[64, 80]]))[0] for scale in detector.scales]
    assert np.argmax(laplacians) == expected
    selected.append(detector.push(video[13 + detector.delay :]))
    assert len(np.concatenate(selected)) == len(Detector(replace(view, select_scale=False)).push(video)) > 0


@pytest.mark.parametrize("settings", [{"rate": 0}, {"scales": ()}, {"scales": ((1, 1e9),)}, {"scales": ((200, 1),)}])
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(ModelError, match="interest points need"):
        Corners(**settings)
