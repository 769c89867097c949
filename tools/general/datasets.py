"""From recordings and scenes to what the networks learn from: folds, windows and their truth."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from tqdm import tqdm

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE, Second
from streamer.model.windows import windows
from streamer.networks.network import Runtime
from streamer.views.base import View
from streamer.views.convolution import Convolution
from streamer.views.extraction import FeatureExtractor
from streamer.views.yamnet import Yamnet
from tools.general.descent import Dataset
from tools.general.recordings import ABSENT, HEARD, PRESENT, TICK, Recording
from tools.general.scenes import Layer
from tools.general.synthetic import SECONDS

FOLDS = 4  # the last is for development

Examples = tuple[Array, Array]
"""The features and the truth of windows."""


def window_examples(view: View, layers: Iterable[Layer]) -> Examples:
    """Every window in which there is sound."""
    features, truth = [], []
    for samples, states in tqdm(layers, view.kind, disable=None, leave=False):
        describe = FeatureExtractor(Runtime())
        descriptors = [describe(view, second) for second in _seconds(samples)]
        slices = [None if one is None else view.encoder.slice(one) for one in descriptors]
        for covered, _ in windows(len(slices)):
            if (vector := view.encoder.window(slices[index] for index in covered)) is not None:
                features.append(vector)
                truth.append(_truth(states, covered))
    return np.array(features), np.array(truth)


def assign_folds(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """The folds. Each label's groups go to them in turn."""
    numbers: dict[str, int] = {}
    for recording in sorted(recordings, key=lambda one: (one.label, one.group)):
        numbers.setdefault(recording.group, len(numbers) % FOLDS)
    return [[one for one in recordings if numbers[one.group] == index] for index in range(FOLDS)]


def make_dataset(view: Convolution, folds: Sequence[Iterable[Layer]], concepts: Sequence[str], taught: int) -> Dataset:
    """What `view` hears of each scene, the truth of its windows, and `taught` values of YAMNet's for each second."""
    columns, spectra, truth, embeddings = [list(HEARD).index(name) for name in concepts], [], [], []
    for samples, states in tqdm(chain(*folds), "dataset", disable=None):
        seconds, mel = _seconds(samples + np.float32(1e-9)), view.spectrum()
        spectra.append(np.concatenate([mel.latest(second) * 255 for second in seconds]).astype(np.uint8))
        truth.append([_truth(states, covered)[columns] for covered, _ in windows(len(seconds))])
        if taught:
            embeddings.append(np.mean(list(map(Yamnet().start(Runtime()), seconds)), axis=1).astype(np.float16))
    teacher = _principal_values(embeddings, taught) if taught else np.empty((len(truth), SECONDS, 0), np.float32)
    return Dataset(np.array(spectra), np.array(truth), teacher)


def _principal_values(embeddings: Sequence[Array], count: int) -> Array:
    """The leading principal components, half whitened, with a total variance of 1."""
    sample = np.concatenate(embeddings[::8], dtype=np.float32)
    centre, (variances, directions) = sample.mean(axis=0), np.linalg.eigh(np.cov(sample.T))
    projection = (directions[:, -count:] * variances[-count:] ** -0.25).astype(np.float32)
    projection /= np.sqrt(((sample - centre) @ projection).var(axis=0).sum())
    return np.array([(one - centre) @ projection for one in embeddings])


def _seconds(samples: Array) -> list[Second]:
    count = max(round(len(samples) / SAMPLE_RATE), 1)
    return [Second(start, start + 1, samples[start * SAMPLE_RATE :][:SAMPLE_RATE]) for start in range(count)]


def _truth(states: Array, seconds: range) -> Array:
    """1, 0 or NaN for each concept. The views also hear the second before a window, and must learn to ignore it."""
    ticks = SAMPLE_RATE // TICK
    inside = states[seconds.start * ticks : seconds.stop * ticks]
    enough = np.minimum([heard.ticks for heard in HEARD.values()], len(inside) / 2)
    absent = inside.max(axis=0) == ABSENT
    return np.select([(inside == PRESENT).sum(axis=0) >= enough, absent], [1, 0], np.nan).astype(np.float32)
