import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.mixture import GaussianMixture

from streamer.errors import ModelError
from streamer.media.second import Phrase, Second
from streamer.views.supervector import Supervector
from streamer.views.text import Terms, Text, terms_of
from streamer.views.words import Words


def points(count, seed=0, columns=39):
    return np.random.default_rng(seed).normal(size=(count, columns)).astype(np.float32)


def test_each_frame_counts_for_its_five_nearest_of_4096_words():
    codebook, frames, scale = points(4096), points(300, seed=1), np.linspace(1, 3, 39, dtype=np.float32)
    words = Words(size=4096, nearest=5, codebook=codebook, scale=scale)
    nearest = np.argsort(cdist(frames / scale, codebook), axis=1)[:, :5]

    histogram = words.window(map(words.slice, np.split(frames, 3)))

    np.testing.assert_allclose(histogram, np.bincount(nearest.ravel(), minlength=4096) / 1500, atol=1e-7)


@pytest.mark.parametrize(
    ("settings", "descriptors", "expected"),
    [
        ({}, [[0.1], [0.2], [0.3], [0.9]], [0.75, 0.25]),
        ({"weights": np.array([1, 3])}, [[0.1], [0.2], [0.3], [0.9]], [0.5, 0.5]),
        ({"root": True}, [[0.1], [0.2], [0.3], [0.9]], [0.75**0.5, 0.5]),
        ({"nearest": 5}, [[0.1]], [0.5, 0.5]),
        ({"cells": 3}, [[0.1, 0], [0.9, 2]], [0.25, 0.25, 0.25, 0, 0, 0, 0, 0.25]),
        ({}, np.empty((0, 1)), [0, 0]),
    ],
)
def test_histograms(settings, descriptors, expected):
    words = Words(size=2, codebook=np.array([[0], [1]], np.float32), **settings)
    np.testing.assert_allclose(words.window([words.slice(np.array(descriptors))]), expected, rtol=1e-6)


def test_supervector_is_the_map_adapted_means():
    background, frames = points(2000, columns=5), points(300, seed=1, columns=5) + 0.5
    mixture = GaussianMixture(4, covariance_type="diag", random_state=0).fit(background)
    encoder = Supervector(size=4, weights=mixture.weights_, means=mixture.means_, variances=mixture.covariances_)
    shares = mixture.predict_proba(frames)
    counts = shares.sum(axis=0)[:, None]
    trust = counts / (counts + 16)
    adapted = trust * (shares.T @ frames / counts) + (1 - trust) * mixture.means_
    expected = (adapted - mixture.means_) * np.sqrt(mixture.weights_[:, None] / mixture.covariances_)

    np.testing.assert_allclose(encoder.window(map(encoder.slice, np.split(frames, 3))), expected.ravel(), atol=1e-4)


def test_a_component_without_variance_does_not_swamp_the_supervector():
    variances = np.array([[0.0, 0.0], [1.0, 1.0]])
    encoder = Supervector(
        size=2, weights=np.full(2, 0.5), means=np.array([[0.0, 0.0], [3.0, 3.0]]), variances=variances
    )
    assert np.abs(encoder.window([encoder.slice(points(100, columns=2) / 100)])).max() < 1


@pytest.mark.parametrize("encoder", [Words(size=4), Supervector(size=4), Terms()])
def test_an_untrained_encoder_says_so(encoder):
    with pytest.raises(ModelError, match="not been trained"):
        encoder.slice(points(3))


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The dogs weren't BARKING, generously!", ["dog", "bark", "gener"]),
        ("Собака лает", ["собака", "лает"]),
        ("कुत्ता भौंकता", ["कुत्ता", "भौंकता"]),
        ("Cafe\N{COMBINING ACUTE ACCENT}", ["café"]),
        ("小狗叫TV", ["小", "狗", "叫", "小狗", "狗叫", "tv"]),
        ("♪ ... ♪", []),
    ],
)
def test_terms(text, terms):
    assert terms_of(text) == terms


def test_text_with_no_known_term_is_a_missing_view():
    view = Text(encoder=Terms(vocabulary=("bark", "cat", "dog"), weights=np.array([4, 1, 1.5])))

    def features(text):
        return view.encoder.window([view.encoder.slice(view.describe(Second(0, 1, phrases=(Phrase(text, 0, 1),))))])

    np.testing.assert_allclose(features("A dog barks at dogs and horses"), [0.8, 0, 0.6], rtol=1e-6)
    assert features("horses") is None
