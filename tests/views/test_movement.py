import numpy as np
import pytest

import streamer
from streamer.model.file import save_model
from streamer.model.motion import LEAST_MOVEMENT, motion_model
from streamer.views.movement import Movement
from tests.support import concepts_in, ffmpeg, real_data
from tests.views.footage import described, filmed, paste, scene, still

FRAMES = 40
TIME = np.arange(FRAMES)[:, None, None]
ROOM = still(scene(1), FRAMES)


def rows(video, noise=0.0):
    return np.concatenate(described(Movement(), filmed(video, noise), 10))


def overlap(box, x, y, width, height):
    found, true = box * [160, 120, 160, 120], np.array([x, y, x + width, y + height])
    shared = np.prod((np.minimum(found[2:], true[2:]) - np.maximum(found[:2], true[:2])).clip(0))
    return shared / (np.prod(found[2:] - found[:2]) + width * height - shared)


def with_clock(video, y, frames_per_tick):
    video = video.copy()
    for number, frame in enumerate(video):
        digit = np.random.default_rng(number // frames_per_tick).integers(0, 2, (4, 4))
        frame[y : y + 12, 100:112] = 255 * np.kron(digit, np.ones((3, 3)))
    return video


def infrared(video):
    """Each surface takes an unrelated brightness."""
    return 130 + 70 * np.sin(video / 23)


STILL = {
    "nothing": ROOM,
    "black": ROOM * 0,
    "lights on": ROOM * np.where(TIME < 17, 0.1, 1),
    "exposure that burns out": ROOM * (1 + TIME / 15),
    "gamma": 255 * (ROOM / 255) ** (0.5 + TIME / 20),
    "flicker": ROOM * (1 + 0.25 * np.sin(2 * TIME)),
    "a lamp in a corner": ROOM * (1 + TIME / 25 * np.exp(-(np.hypot(*np.mgrid[:120, :160]) ** 2) / 3000)),
    "infrared switch": np.where(TIME < 23, ROOM, infrared(ROOM)),
    "infrared switch through darkness": np.where(TIME < 21, ROOM, np.where(TIME < 25, 10, infrared(ROOM))),
    "a cut": np.where(TIME < 23, ROOM, scene(2)),
    "one damaged frame": np.where(TIME == 25, scene(2), ROOM),
    "key frames": ROOM + np.random.default_rng(3).normal(0, 8, (4, 120, 160)).repeat(10, axis=0),
    "a clock in the middle": with_clock(ROOM, 50, 10),
    "a clock with tenths": with_clock(ROOM, 4, 1),
    "black bars": ROOM * (np.abs(np.arange(160) - 80) < 34),
}


@pytest.mark.parametrize("noise", [0, 2, 10])
@pytest.mark.parametrize("case", STILL)
def test_what_is_not_movement(case, noise):
    assert not rows(STILL[case], noise).any()


@pytest.mark.parametrize("noise", [18, 40, 100])
def test_very_loud_noise_is_not_movement(noise):
    assert not rows(ROOM, noise).any()


@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("speed", [0.5, 2.5])
@pytest.mark.parametrize(
    "sprite", [255 - scene(5, 42, 22), scene(6, 22, 42) - 70, np.full((30, 30), 240), scene(7, 20, 12) + 90]
)
def test_a_small_subject_is_boxed_where_it_is_in_mid_second(sprite, speed, noise):
    found = rows(paste(ROOM.copy(), sprite, lambda n: (6 + speed * n, 45)), noise)
    for second, row in enumerate(found[1:], 1):
        assert row[0] > LEAST_MOVEMENT
        assert overlap(row[1:], 6 + speed * (10 * second + 5), 45, *sprite.shape[::-1]) > (
            0.5 if sprite.size > 800 else 0.4
        )


def test_the_largest_of_several_subjects_is_boxed():
    video = paste(with_clock(ROOM, 4, 1), scene(7, 14, 14) + 90, lambda n: (140 - 3 * n, 96))
    found = rows(paste(video, scene(6, 26, 36) - 70, lambda n: (3 * n, 40)), noise=2)
    assert all(overlap(row[1:], 30 * second + 15, 40, 36, 26) > 0.6 for second, row in enumerate(found))


@pytest.mark.parametrize("repeats", [2, 3, 5, 10])
def test_a_camera_with_a_low_frame_rate_still_shows_movement(repeats):
    video = paste(ROOM.copy(), scene(6, 40, 30) - 70, lambda n: (3 * n, 40))
    for second, row in list(enumerate(rows(video[::repeats].repeat(repeats, axis=0)[:FRAMES])))[2:]:
        assert row[0] > LEAST_MOVEMENT
        assert overlap(row[1:], 3 * ((10 * second + 5) // repeats * repeats), 40, 30, 40) > 0.35


def test_movement_is_seen_while_the_light_changes():
    video = paste(ROOM.copy(), scene(6, 30, 30) - 70, lambda n: (3 * n, 40)) * (0.6 + TIME / 60)
    assert (rows(video, noise=2)[:, 0] > LEAST_MOVEMENT).all()


def test_a_moving_camera_gives_movement_but_no_subject():
    wide = scene(4, 120, 300)
    found = rows(np.array([wide[:, 2 * n : 2 * n + 160] for n in range(FRAMES)]), noise=2)
    assert (found[:, 0] > 10 * LEAST_MOVEMENT).all()
    assert not found[:, 1:].any()


@pytest.mark.parametrize("frames", [1, 5, 11])
def test_a_short_last_second_gives_a_row(frames):
    assert rows(ROOM[:frames], noise=2).shape == (-(-frames // 10), 5)


def events(path, tmp_path):
    save_model(motion_model(), tmp_path / "motion.model")
    return concepts_in(streamer.annotate(path, model=tmp_path / "motion.model"))


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("noise=alls=30:allf=t", set()),
        ("noise=alls=100:allf=t", set()),
        ("eq=brightness='0.3*sin(2*t)':eval=frame", set()),
        ("split[a][b];[b]crop=60:60:0:150,negate[c];[a][c]overlay=x=50*t:y=60", {"motion"}),
    ],
)
def test_the_concept_on_encoded_video(filters, expected, tmp_path):
    clip = ffmpeg(f'-f lavfi -i smptebars=d=5 -vf "{filters}" -preset ultrafast -crf 30 -g 25', tmp_path / "a.mp4")
    assert events(clip, tmp_path) == expected


@pytest.mark.parametrize(("name", "expected"), [("brightness-change.avi", set()), ("cars-from-above.mp4", {"motion"})])
def test_the_concept_on_real_cameras(name, expected, tmp_path):
    assert events(real_data(f"clips/{name}"), tmp_path) == expected
