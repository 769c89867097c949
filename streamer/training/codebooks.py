"""Fitting the encoders that turn a view's descriptors into features."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from streamer.arrays import Array
from streamer.views.base import Encoder
from streamer.views.supervector import Supervector
from streamer.views.text import Terms
from streamer.views.words import Words

POINTS_PER_WORD = 25
POINTS_PER_COMPONENT = 300
MIN_SAMPLE = 20_000
KMEANS_ROUNDS = 10
BLOCK = 1024


def fit_encoder(encoder: Encoder, documents: Sequence[Array], *, seed: int = 0) -> Encoder:
    """Fill in what `encoder` learns from data. Each document is the descriptors of one clip or window."""
    random = np.random.default_rng(seed)
    if isinstance(encoder, Words):
        return _fit_words(encoder, documents, random)
    if isinstance(encoder, Supervector):
        return _fit_mixture(encoder, documents, random)
    if isinstance(encoder, Terms):
        return _fit_terms(encoder, documents)
    return encoder


def kmeans(points: Array, size: int, random: np.random.Generator) -> Array:
    """Up to `size` centres, by a few rounds of Lloyd's algorithm from distinct random points.

    scikit-learn's takes a quarter longer on audio words, even from the same seeds.
    """
    distinct = np.unique(points[random.permutation(len(points))[: 2 * size + BLOCK]], axis=0)
    centres = distinct[random.permutation(len(distinct))[:size]]
    for _ in range(KMEANS_ROUNDS):
        halves = np.square(centres).sum(axis=1) / 2
        blocks = np.split(points, range(BLOCK, len(points), BLOCK))
        nearest = np.concatenate([(block @ centres.T - halves).argmax(axis=1) for block in blocks])
        counts = np.bincount(nearest, minlength=len(centres))[:, None]
        sums = np.column_stack([np.bincount(nearest, column, len(centres)) for column in points.T])
        centres = np.where(counts > 0, sums / counts.clip(1), centres).astype(np.float32)
    return centres


def _fit_words(words: Words, documents: Sequence[Array], random: np.random.Generator) -> Words:
    words = replace(words, codebook=None, scale=None, weights=None)
    sample = _sample(documents, max(POINTS_PER_WORD * words.size, MIN_SAMPLE), random)
    if words.standardise:
        spread = words.points(sample).std(axis=0)
        words = replace(words, scale=np.where(spread > 1e-6, spread, 1).astype(np.float32))
    words = replace(words, codebook=kmeans(words.points(sample), words.size, random))
    if words.idf:
        found = sum(words.slice(one).reshape(max(words.cells, 1), -1).any(axis=0).astype(int) for one in documents)
        words = replace(words, weights=_inverse_frequency(np.asarray(found), len(documents)))
    return words


def _fit_mixture(encoder: Supervector, documents: Sequence[Array], random: np.random.Generator) -> Supervector:
    sample = _sample(documents, max(POINTS_PER_COMPONENT * encoder.size, MIN_SAMPLE), random).astype(np.float64)
    sample = np.repeat(sample, 2, axis=0) if len(sample) == 1 else sample
    unit = sample.std(axis=0).clip(1e-6)
    mixture = GaussianMixture(
        min(encoder.size, len(sample)),
        covariance_type="diag",
        reg_covar=1e-2,
        max_iter=15,
        init_params="k-means++",
        random_state=int(random.integers(1 << 31)),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # more rounds change little
        mixture.fit(sample / unit)
    return replace(
        encoder,
        weights=mixture.weights_.astype(np.float32),
        means=(mixture.means_ * unit).astype(np.float32),
        variances=(mixture.covariances_ * unit**2).astype(np.float32),
    )


def _fit_terms(terms: Terms, documents: Sequence[Array]) -> Terms:
    found = Counter(term for document in documents for term in sorted(set(document.ravel().tolist())))
    vocabulary = tuple(sorted(term for term, _ in found.most_common(terms.size)))
    weights = _inverse_frequency(np.array([found[term] for term in vocabulary]), len(documents))
    return replace(terms, vocabulary=vocabulary, weights=weights if terms.idf else None)


def _inverse_frequency(found: Array, documents: int) -> Array:
    return np.log((documents + 1) / found.clip(1)).astype(np.float32)


def _sample(documents: Sequence[Array], count: int, random: np.random.Generator) -> Array:
    """About `count` descriptors, drawn evenly, with no copy of them all."""
    total = sum(map(len, documents))
    if not total:
        raise ValueError("there are no descriptors to learn from")
    return np.concatenate([one[random.random(len(one)) * total < count] for one in documents])
