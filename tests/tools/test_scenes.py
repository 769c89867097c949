"""The made scenes that `general` learns to hear from, and their labels."""

import numpy as np
import pytest
from scipy.signal import welch

from streamer.media.second import SAMPLE_RATE
from streamer.views.sound import Mfcc
from tests.views.signals import laid_out, noise, tone
from tools.general.datasets import window_examples
from tools.general.recordings import HEARD, PRESENT, TICK, Recording
from tools.general.scenes import TICKS, scenes
from tools.general.sirens import siren
from tools.general.streets import streets
from tools.general.synthetic import SAMPLES


def states_of(seconds, concept, start=0, end=None):
    states = np.zeros((seconds * SAMPLE_RATE // TICK, len(HEARD)), np.uint8)
    states[start:end, list(HEARD).index(concept)] = PRESENT
    return states


@pytest.mark.parametrize("seed", range(12))
def test_a_made_siren_sounds_where_real_ones_do(seed):
    frequencies, power = welch(siren(np.random.default_rng(seed)), SAMPLE_RATE)
    assert power[(frequencies > 150) & (frequencies < 3800)].sum() > 0.75 * power.sum()


@pytest.mark.parametrize(("make", "sounds"), [(scenes, {"cat", "dog", "speech", "siren"}), (streets, {"siren"})])
def test_scenes_are_whole_and_the_same_for_one_seed(make, sounds):
    recordings = [
        Recording(tone(4, 500), states_of(4, "dog"), "dog_bark", "a"),
        Recording(tone(4, 700), states_of(4, "dog", end=0), "rooster", "b"),
        Recording(noise(4), states_of(4, "speech"), "archery", "c", "soundtrack"),
        Recording(tone(1, 300), states_of(1, "dog", end=0), "scratch", "d", "stock"),
        Recording(tone(4, 900), states_of(4, "siren"), "siren", "e"),
        Recording(noise(4), states_of(4, "dog", end=0), "rain", "f"),
    ]
    first, second = (list(make(recordings, 120, np.random.default_rng(0))) for _ in range(2))
    np.testing.assert_equal(first, second)
    for samples, states in first:
        assert samples.shape == (SAMPLES,)
        assert np.isfinite(samples).all()
        assert states.shape == (TICKS, len(HEARD))
    present = (np.max([states for _, states in first], axis=(0, 1)) == PRESENT).tolist()
    assert {name for name, heard in zip(HEARD, present, strict=True) if heard} == sounds


def test_a_window_just_after_a_bark_is_a_negative_example():
    samples = laid_out(6, {0: noise(6, 0.01), 1.5: tone(0.4, 500)})
    _, truth = window_examples(Mfcc(), [(samples, states_of(6, "dog", 15, 19))])
    assert truth[:, list(HEARD).index("dog")].tolist() == [1, 1, 0, 0]
