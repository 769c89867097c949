import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.config.shapes import Polygon
from streamer.media.picture import Picture
from streamer.media.second import SAMPLE_RATE, DecodeRequirements, Region
from streamer.media.sound import SoundConverter
from streamer.media.timeline import Timeline
from tests.support import photo

EVERYTHING = DecodeRequirements(sound=True, picture=True, frame_rates=frozenset({10}))


def numbered(number):
    return Picture.from_array(np.full((8, 8), number, np.uint8))


@settings(max_examples=40)
@given(st.lists(st.integers(1, 150), min_size=20, max_size=60), st.randoms(use_true_random=False))
def test_each_instant_shows_the_latest_frame_however_sound_and_picture_interleave(steps, random):
    times = (np.cumsum([0, *steps]) / 100)[:-1]
    end = sum(steps) / 100
    sound = np.random.default_rng(0).random(round(end * SAMPLE_RATE), np.float32)
    cuts = sorted(random.randrange(len(sound)) for _ in range(10))
    chunks = list(zip(np.split(sound, cuts), np.array([0, *cuts]) / SAMPLE_RATE, strict=True))
    frames = [(numbered(index), time, steps[index] / 100) for index, time in enumerate(times)]

    timeline, seconds = Timeline(EVERYTHING, sound_patience=100, picture_patience=100), []
    while chunks or frames:
        if chunks and (not frames or random.random() < 0.2):
            timeline.add_sound(*chunks.pop(0))
        else:
            timeline.add_picture(*frames.pop(0))
        seconds += timeline.closed()
    seconds += timeline.finish()

    heard = np.concatenate([second.sound for second in seconds])
    assert np.array_equal(heard, sound[: len(heard)]) and len(sound) - len(heard) < 0.11 * SAMPLE_RATE
    for second in seconds[:-1]:
        on_show = np.searchsorted(times, second.start + np.arange(10) / 10 + 1e-6) - 1
        assert second.frames[10][:, 0, 0].tolist() == on_show.tolist()
        assert second.picture.grey(1, 1)[0, 0] == on_show[5]


def test_a_second_waits_for_sound_only_so_long():
    timeline = Timeline(EVERYTHING, sound_patience=2)
    closed = []
    for tenth in range(50):
        timeline.add_picture(numbered(tenth), tenth / 10, 0.1)
        closed += [(second.end, tenth / 10, second.sound) for second in timeline.closed()]
    assert closed == [(1, 3, None), (2, 4, None)]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_resampling_keeps_pitch_level_and_time_whatever_the_chunks(rate):
    def converted(chunk):
        tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(2 * rate) / rate)
        stereo, converter = np.stack([tone, tone], axis=1), SoundConverter(batch=0)
        parts = [converter.convert_array(stereo[at : at + chunk], rate, None) for at in range(0, len(tone), chunk)]
        return np.concatenate([samples[:, 0] for part in [*parts, converter.flush()] for samples, _ in part])

    whole = converted(10**6)
    expected = 0.5 * np.sin(2 * np.pi * 440 * np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE)
    np.testing.assert_allclose(whole[200:-200], expected[200 : len(whole) - 200], atol=0.005)
    assert np.array_equal(whole, converted(137))


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(("size", "method"), [((96, 64), cv2.INTER_AREA), ((600, 500), cv2.INTER_LINEAR)])
def test_a_turned_crop_agrees_with_opencv(turns, size, method):
    pixels = cv2.imread(str(photo("china")))[:400, :, ::-1]
    upright = np.rot90(pixels, turns)
    height, width = upright.shape[:2]
    expected = cv2.resize(upright[height // 4 : height * 9 // 10, width // 10 : width // 2], size, interpolation=method)
    crop = Picture(Picture.from_array(pixels).frame, turns).crop(Region(0.1, 0.25, 0.5, 0.9))
    assert np.abs(crop.rgb(*size) - expected.astype(int)).mean() < 1


def test_ignored_regions_are_painted_over_in_crops_too():
    picture = Picture(numbered(255).frame, ignored=(Polygon.parse("0.5,0 1,0 1,0.5 0.5,0.5"),))
    assert picture.grey(2, 2).tolist() == [[255, 128], [255, 255]]
    assert picture.crop(Region(0.25, 0, 0.75, 0.5)).grey(2, 1).tolist() == [[255, 128]]


@pytest.mark.parametrize("rate", [5, 10, 12.5, 15, 25, 30, 60])
def test_a_second_that_is_given_early_has_the_picture_and_frames_that_it_will_close_with(rate):
    timeline, early, closed = Timeline(DecodeRequirements(picture=True, frame_rates=frozenset({10}))), [], []
    for number in range(round(4 * rate) + 1):
        timeline.add_picture(Picture.from_array(np.full((2, 2), number, np.uint8)), number / rate, 0.04)
        closed += timeline.closed()
        early += filter(None, [timeline.early()])
    assert len(closed) == 4
    for one, other in zip(early, closed, strict=True):
        assert one.picture is other.picture and np.array_equal(one.frames[10], other.frames[10])
