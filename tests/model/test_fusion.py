import numpy as np
import pytest
from scipy.special import expit, logit

from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.scorers import Linear

WEIGHTS = {"picture": 3.0, "motion": 1.0, "sound": 4.0}
VOTERS = {
    name: CalibratedClassifier((name,), name, Linear(np.ones(1), 0.0), weight=weight)
    for name, weight in WEIGHTS.items()
}


def fuse(probabilities, music=0.0, **settings):
    votes = {name: logit(np.array([probability])) for name, probability in probabilities.items()}
    return Concept(VOTERS, **settings).fuse(votes, music)[0]


def test_seen_or_heard():
    seen = expit(0.75 * logit(0.2) + 0.25 * logit(0.6))
    assert fuse({"picture": 0.2, "motion": 0.6, "sound": 0.9}) == pytest.approx(1 - (1 - seen) * 0.1)


def test_one_weighted_sum_and_the_most_confident_view():
    votes = {"picture": 0.01, "sound": 0.9}
    assert fuse(votes, fusion="sum") == pytest.approx(expit((3 * logit(0.01) + 4 * logit(0.9)) / 7))
    assert fuse(votes, fusion="confident") == pytest.approx(0.01)


@pytest.mark.parametrize("fusion", ["either", "sum", "confident"])
def test_a_view_alone_keeps_its_calibration_and_no_view_means_absent(fusion):
    assert fuse({"motion": 0.7}, fusion=fusion) == pytest.approx(0.7)
    assert fuse({}, fusion=fusion) == 0


def test_calibration_follows_the_views_that_are_present():
    calibration = {"motion+picture": (2.0, -1.0)}
    assert fuse({"picture": 0.7, "motion": 0.7}, calibration=calibration) == pytest.approx(expit(2 * logit(0.7) - 1))
    assert fuse({"picture": 0.7}, calibration=calibration) == pytest.approx(0.7)


@pytest.mark.parametrize("fusion", ["either", "sum"])
def test_music_lowers_sound_only_where_the_concept_allows(fusion):
    votes = {"picture": 0.1, "sound": 0.9}
    assert fuse(votes, music=1.0, music_discount=1.0, fusion=fusion) == pytest.approx(0.1)
    assert fuse(votes, music=1.0, fusion=fusion) == pytest.approx(fuse(votes, fusion=fusion))
