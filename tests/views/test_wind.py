import numpy as np
import pytest

import streamer
from streamer.model.file import load_model
from streamer.views.mel import MelStream
from tests.support import concepts_in, real_data
from tests.views.signals import laid_out, noise, read, seconds_of, tone, write
from tools.general.outdoors import for_outdoors
from tools.general.recordings import rows
from tools.general.wind import in_wind

BURSTS = laid_out(3, {time: tone(0.2, 600) + tone(0.2, 1200) for time in (0.3, 1.3, 2.3)})


def levels(samples, wind_filter):
    mel = MelStream(bands=64, top=3800, depth=50, frame=640, hop=250, context=1, wind_filter=wind_filter)
    return np.concatenate([mel.hear(second) for second in seconds_of(samples)])


@pytest.mark.parametrize("samples", [BURSTS, BURSTS + noise(3, 0.01), np.zeros(20_000), tone(0.01, 600)])
def test_sound_without_wind_is_left_as_it_is(samples):
    np.testing.assert_array_equal(levels(samples, True), levels(samples, False))


@pytest.mark.parametrize("seed", range(3))
def test_sound_in_wind_comes_closer_to_itself(seed):
    windy, calm = in_wind(BURSTS, 5, np.random.default_rng(seed)), levels(BURSTS, False)
    plain, filtered = (np.abs(levels(windy, choice) - calm).mean() for choice in (False, True))
    assert filtered < plain / 2


@pytest.fixture
def outdoors(general):
    return for_outdoors(load_model(general))


def test_barks_are_heard_in_wind_as_loud_as_they(outdoors, tmp_path):
    real_data("esc10")
    barks = [read(row.path) for row in rows("esc10", held_out=False) if "dog_bark" in row.present][::2]

    def found(clips):
        paths = [write(clip, tmp_path / f"{number}.wav") for number, clip in enumerate(clips)]
        return sum(bool(concepts_in(streamer.annotate(path, model=outdoors, concepts="dog"))) for path in paths)

    random = np.random.default_rng(0)
    assert found(in_wind(bark, 0, random) for bark in barks) >= 0.9 * found(barks) > 10


def test_a_wet_road_sounds_like_a_beach_but_is_none(outdoors):
    road = real_data("cameras/night_wet_highway_headlights.mp4")
    assert concepts_in(streamer.annotate(road, model=outdoors, concepts="beach,beach:heard")) == {"beach:heard"}
