import numpy as np
import pytest

from streamer.media.second import Region, Second
from streamer.model.motion import LEAST_MOVEMENT
from streamer.networks.network import Runtime
from streamer.sources.files import FileSource
from streamer.views.activity import Activity, Changes
from streamer.views.appearance import Appearance
from streamer.views.movement import Movement
from tests.support import real_data
from tests.views.footage import described, filmed, paste, scene, still
from tests.views.test_movement import STILL, overlap
from tests.views.weather import WEATHER, rain

CAR = scene(6, 22, 36) - 75
CAR[3:9, 6:16] = CAR[3:9, 20:30] = 150  # windows


def watched(video, noise=2):
    return [Changes.of(row) for row in described(Activity(), filmed(video, noise), 10)]


def motion(seconds):
    """For each window of three seconds."""
    return np.convolve([one.amount for one in seconds], np.ones(3) / 3, "valid") >= LEAST_MOVEMENT


def box(x, y, sprite):
    return Region(x / 160, y / 120, (x + sprite.shape[1]) / 160, (y + sprite.shape[0]) / 120)


def boxed(changes, x, y, sprite):
    return any(overlap(np.array(region), x, y, *sprite.shape[::-1]) > 0.25 for region in changes.regions)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("weather", WEATHER)
def test_weather_is_no_motion_and_hides_no_subject(weather, seed):
    video = paste(still(scene(seed), 190), CAR, lambda n: (100, 10))
    paste(video[150:], CAR, lambda n: (3 * n, 55))
    seconds = watched(weather(video, seed))
    assert not motion(seconds[9:15]).any()
    assert not any(one.camera_moves or one.cut or one.moves(box(100, 10, CAR)) for one in seconds[9:])
    assert motion(seconds[16:]).all()
    for number, one in enumerate(seconds[16:], 1):
        assert boxed(one, 30 * number + 15, 55, CAR)
        assert one.moves(box(30 * number + 15, 55, CAR))


@pytest.mark.parametrize("noise", [0, 2, 10])
@pytest.mark.parametrize("case", STILL)
def test_what_is_not_movement(case, noise):
    assert not any(one.amount or one.regions for one in watched(STILL[case], noise))


@pytest.mark.parametrize("sprite", [scene(6, 36, 12) - 70, np.full((24, 4), 250)], ids=["dark", "thin and bright"])
def test_exercise_on_one_spot_is_never_learnt(sprite):
    video = paste(still(scene(1), 600), sprite, lambda n: (70 + 7 * np.sin(n / 2), 45))
    assert motion(watched(video)).all()


def test_a_busy_road_is_never_learnt():
    video = still(scene(1), 600)
    for car in range(8):
        paste(
            video,
            scene(car, 8, 14) + (90 if car % 2 else -80),
            lambda n, car=car: ((4 * n + 37 * car) % 146, 50 + car // 4 * 20),
        )
    assert motion(watched(video)).all()


def test_every_subject_gets_a_region_and_the_largest_is_first():
    walker = scene(7, 14, 6) + 90
    video = paste(still(scene(1), 30), CAR, lambda n: (3 * n, 15))
    paste(paste(video, walker, lambda n: (140 - n, 70)), walker, lambda n: (10 + n, 72))
    changes = watched(video)[1]
    assert len(changes.regions) == 3
    assert overlap(np.array(changes.regions[0]), 45, 15, 36, 22) > 0.5
    assert boxed(changes, 125, 70, walker) and boxed(changes, 25, 72, walker)


def test_a_faint_slow_figure_gets_a_region_but_is_no_motion():
    video = still(scene(1) / 8 + 60, 110)
    for number, frame in enumerate(video[60:]):
        frame[50:64, 70 + number // 4 : 74 + number // 4] += 7
    seconds = watched(video, noise=1)
    assert not motion(seconds).any()
    assert [bool(one.regions) for one in seconds[:6] + seconds[7:]] == [False] * 6 + [True] * 4


def test_a_walker_does_not_move_the_car_behind():
    walker = scene(7, 26, 12) + 90
    video = paste(paste(still(scene(1), 30), CAR, lambda n: (60, 50)), walker, lambda n: (47 + n, 48))
    changes = watched(video)[1]
    assert changes.moves(box(62, 48, walker), [box(60, 50, CAR)])
    assert not changes.moves(box(60, 50, CAR), [box(62, 48, walker)])


@pytest.mark.parametrize("speed", [0.4, 2])
def test_a_pan_stays_motion_and_has_no_regions(speed):
    wide = scene(4, 120, 480)
    seconds = watched(np.array([wide[:, round(speed * n) :][:, :160] for n in range(150)]))[2:]
    assert motion(seconds).all()
    assert all(one.camera_moves and not one.regions for one in seconds)


def test_a_cut_is_reported_once():
    seconds = watched(np.concatenate([still(scene(1), 23), still(scene(2), 27)]))
    assert [one.cut for one in seconds] == [False, False, True, False, False]


@pytest.mark.parametrize("repeats", [2, 3, 5, 10])
def test_a_camera_with_a_low_frame_rate_still_shows_movement(repeats):
    video = filmed(paste(still(scene(1), 40), scene(6, 40, 30) - 70, lambda n: (3 * n, 40)), 2)
    assert all(one.amount > LEAST_MOVEMENT for one in watched(video[::repeats].repeat(repeats, axis=0)[:40], 0)[2:])


@pytest.mark.parametrize("seed", range(6))
def test_any_content_gives_finite_rows_and_the_same_ones_again(seed):
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:120, :160]
    pictures = [
        0 * x,
        0 * x + 255,
        255 * (x % 2),
        255 * (y // 4 % 2),
        255 * (x == y),
        random.integers(256, size=x.shape),
    ]
    order = random.integers(len(pictures), size=40).repeat(random.integers(1, 12, 40))[: 71 + seed]
    video = np.array(pictures, np.uint8)[order]
    rows = described(Activity(), video, 10)
    assert np.isfinite(rows).all()
    np.testing.assert_array_equal(rows, described(Activity(), video, 10))
    assert all(0 <= a < c <= 1 and 0 <= b < d <= 1 for row in rows for a, b, c, d in Changes.of(row).regions)


def seconds_of(video):
    return [
        Second(n, n + 1, frames={10: frames}) for n, frames in enumerate(np.split(filmed(video, 2), len(video) // 10))
    ]


@pytest.mark.parametrize("weather", WEATHER)
def test_a_subject_remains_in_any_weather_until_it_has_gone(weather):
    video = still(scene(1), 80)
    paste(video[:50], CAR, lambda n: (100, 10))
    first, *later = seconds_of(weather(video, 1))
    appearance = Appearance.of(first, box(100, 10, CAR))
    assert [appearance.remains(second) for second in later] == [True] * 4 + [False] * 3


@pytest.mark.parametrize(
    "place", [Region(0, 0, 0, 0), Region(1, 1, 1, 1), Region(-1, -1, 2, 2), Region(0.5, 0, 0.5, 1)]
)
def test_boxes_at_the_limits_are_answered(place):
    video = rain(still(scene(1), 20), 0)
    first, last = seconds_of(video)
    assert -1 <= Appearance.of(first, place).likeness(last) <= 1
    assert not watched(video)[1].moves(place)


def test_walkers_on_a_busy_path_are_not_learnt():
    seconds = FileSource(real_data("tracks/PETS09-S2L1.mp4")).read(Activity().needs())
    views = [view.start(Runtime()) for view in (Activity(), Movement())]
    learning, plain = np.array([[describe(one)[0, 0] for describe in views] for one in seconds])[60:].T
    assert learning.sum() > 0.8 * plain.sum()
