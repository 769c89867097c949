"""Trains the two networks that `general` listens with: MobileNet on the spectrogram, and a small one of its own.

Their margins are calibrated on a quarter of the training recordings, while those are kept from both.
"""

import hashlib
import inspect
from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.random import default_rng
from tqdm import tqdm

from streamer.files import cache_folder
from streamer.learn.calibration import calibrate
from streamer.media.second import SAMPLE_RATE, Second
from streamer.model.concept import Concept, Voter
from streamer.model.file import load_model, save_model
from streamer.model.model import Model
from streamer.model.scorers import Linear
from streamer.model.windows import windows
from streamer.parts import Array
from streamer.views.base import Describer, Runtime, View
from streamer.views.convolution import Convolution, spectrum
from streamer.views.mel import MelStream
from streamer.views.sound import Spectrogram
from streamer.views.yamnet import Yamnet
from tools.general.descent import Head, Lessons, Student, fit_head
from tools.general.recordings import ABSENT, HEARD, PRESENT, TICK, Recording, read_recordings
from tools.general.scenes import Layer, scenes
from tools.general.synthetic import siren

FOLDS = 4  # the last is for development
SCENES, TRIAL_SCENES = 4000, 2000  # a fold, and how many of those the dearer MobileNet hears
STEPS, LAST_STEPS = 4000, 1500
TEACHER_VALUES = 128

Examples = tuple[Array, Array]
"""The features and the truth of windows."""


def listeners() -> tuple[Model, Model]:
    """A model that has not heard the last fold, and one that has. Both are cached until their code changes."""
    sources = (listeners, read_recordings, scenes, siren, Student, Convolution, Spectrogram, MelStream)
    code = b"".join(Path(inspect.getfile(source)).read_bytes() for source in sources)
    digest = hashlib.sha256(code).hexdigest()[:16]
    paths = [cache_folder("general") / f"heard-{digest}-{stage}.model" for stage in ("development", "final")]
    if not all(path.is_file() for path in paths):
        for model, path in zip(_train(deal(read_recordings(held_out=False))), paths, strict=True):
            save_model(model, path)
    return load_model(paths[0]), load_model(paths[1])


def _train(folds: Sequence[Sequence[Recording]]) -> tuple[Model, Model]:
    trials, lessons = [], []
    for index, fold in enumerate(folds):
        made = scenes(fold, SCENES, default_rng(index))
        shared = list(islice(made, TRIAL_SCENES))
        layers = [(one.samples, one.states) for one in fold] + shared
        trials.append(window_examples(Spectrogram(), layers))
        lessons += [_lesson(scene) for scene in tqdm(chain(shared, made), "lessons", SCENES, disable=None)]
    spectra, truth, embeddings = zip(*lessons, strict=True)
    course = Lessons(np.array(spectra), np.array(truth), _principal_values(embeddings))

    student, head = Student(len(HEARD), TEACHER_VALUES, default_rng(0)), _fitted(trials[:-1])
    every, seen = np.arange(FOLDS * SCENES), (FOLDS - 1) * SCENES
    student.learn(course, every[:seen], STEPS, rate=4e-3)
    features, unseen = window_examples(Convolution(layers=tuple(student.layers)), layers)
    margins = head(trials[-1][0]) + student.head(features)
    lines = [calibrate(*columns) for columns in zip(margins.T, unseen.T, strict=True)]
    development = _model(head, deepcopy(student), lines)
    student.learn(course, np.append(every, every[seen:]), LAST_STEPS, rate=2e-3)
    return development, _model(_fitted(trials), student, lines)


def window_examples(view: View, layers: Iterable[Layer]) -> Examples:
    """Every window in which there is sound."""
    features, truth = [], []
    for samples, states in tqdm(layers, view.kind, disable=None, leave=False):
        describe = Describer(Runtime())
        descriptors = [describe(view, second) for second in _seconds(samples)]
        slices = [None if one is None else view.encoder.slice(one) for one in descriptors]
        for covered, _ in windows(len(slices)):
            if (vector := view.encoder.window(slices[index] for index in covered)) is not None:
                features.append(vector)
                truth.append(_truth(states, covered))
    return np.array(features), np.array(truth)


def deal(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """The folds. Each label's groups are dealt out in turn."""
    numbers: dict[str, int] = {}
    for recording in sorted(recordings, key=lambda one: (one.label, one.group)):
        numbers.setdefault(recording.group, len(numbers) % FOLDS)
    return [[one for one in recordings if numbers[one.group] == index] for index in range(FOLDS)]


def _lesson(scene: Layer) -> tuple[Array, Array, Array]:
    """What the small network hears of a scene, the truth of its windows, and YAMNet's embedding of each second."""
    samples, states = scene
    seconds, mel, teach = _seconds(samples + np.float32(1e-9)), spectrum(), Yamnet().start(Runtime())
    return (
        np.concatenate([mel.latest(second) * 255 for second in seconds]).astype(np.uint8),
        np.array([_truth(states, covered) for covered, _ in windows(len(seconds))]),
        np.array([teach(second) for second in seconds]).mean(axis=1).astype(np.float16),
    )


def _principal_values(embeddings: Sequence[Array]) -> Array:
    """The leading principal components, half whitened, with a total variance of 1."""
    sample = np.concatenate(embeddings[::8], dtype=np.float32)
    centre, (variances, directions) = sample.mean(axis=0), np.linalg.eigh(np.cov(sample.T))
    projection = (directions[:, -TEACHER_VALUES:] * variances[-TEACHER_VALUES:] ** -0.25).astype(np.float32)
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


def _fitted(folds: Sequence[Examples]) -> Head:
    features, truth = map(np.concatenate, zip(*folds, strict=True))
    return fit_head(features, truth, default_rng(0))


def _model(head: Head, student: Student, lines: Sequence[tuple[float, float]]) -> Model:
    """A concept for each of HEARD, which adds the two margins and calibrates the sum with its line."""
    views = {"spectrogram": Spectrogram(), "convolution": Convolution(layers=tuple(student.layers))}
    weights, bias = np.vstack([head.weights, student.head.weights]), head.bias + student.head.bias
    concepts = {}
    for column, sound in enumerate(HEARD):
        scorer = Linear(weights[:, column].copy(), float(bias[column]))
        concepts[sound] = Concept({"sound": Voter(tuple(views), "sound", scorer, *lines[column])})
    return Model("heard", views, concepts)
