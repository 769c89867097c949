"""Trains the half of `general` that listens: python -m tools.general.heard

Two networks hear each second: MobileNet looks at the spectrogram, and a small one is trained here. Their margins
are calibrated, and thresholds set, on a quarter of the training recordings while those are kept from both.
Training needs YAMNet: set STREAMER_NETWORKS to the data sets' `yamnet` folder, or let it be downloaded.
"""

import hashlib
import inspect
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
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
TRIAL_SCENES, LESSON_SCENES = 2000, 4000  # a fold
STEPS, LAST_STEPS = 3000, 900
TEACHER_VALUES = 128
# For each concept: the sound that shows it, its threshold, and how far music discounts it.
CONCEPTS = {
    "baby_cry": ("baby_cry", 0.8, 0.0),
    "beach": ("beach", 0.9, 0.5),
    "car": ("horn", 0.8, 0.15),
    "dog": ("dog", 0.8, 0.1),
    "kids": ("kids", 0.8, 0.1),
    "music": ("music", 0.7, 0.0),
    "siren": ("siren", 0.8, 0.0),
    "speech": ("speech", 0.7, 0.0),
}


def train() -> Model:
    """The heard concepts and their views. The result is cached until the code behind it changes."""
    sources = (train, read_recordings, scenes, siren, Student, Convolution, Spectrogram, MelStream)
    code = b"".join(Path(inspect.getfile(source)).read_bytes() for source in sources)
    path = cache_folder("general") / f"heard-{hashlib.sha256(code).hexdigest()[:16]}.model"
    if not path.is_file():
        folds = _folds(read_recordings(held_out=False))
        trials = [window_examples(Spectrogram(), _trials(folds, index)) for index in range(FOLDS)]
        student, lessons = Student(len(HEARD), TEACHER_VALUES, default_rng(0)), _lessons(folds)
        every, development = np.arange(len(lessons.truth)), (FOLDS - 1) * LESSON_SCENES
        student.learn(lessons, every[:development], STEPS, rate=4e-3)
        features, _ = window_examples(Convolution(layers=tuple(student.layers)), _trials(folds, FOLDS - 1))
        margins = student.head(features)
        student.learn(lessons, np.append(every, every[development:]), LAST_STEPS, rate=2e-3)
        save_model(_assemble(trials, student, margins), path)
    return load_model(path)


def window_examples(view: View, layers: Iterable[Layer]) -> tuple[Array, Array]:
    """The features and the truth of every window in which there is sound."""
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


def _folds(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """Each label's groups are dealt out in turn."""
    numbers: dict[str, int] = {}
    for recording in sorted(recordings, key=lambda one: (one.label, one.group)):
        numbers.setdefault(recording.group, len(numbers) % FOLDS)
    return [[one for one in recordings if numbers[one.group] == index] for index in range(FOLDS)]


def _trials(folds: Sequence[Sequence[Recording]], index: int) -> Iterator[Layer]:
    """A fold's recordings as they are, and scenes made of them."""
    plain = ((one.samples, one.states) for one in folds[index])
    return chain(plain, scenes(folds[index], TRIAL_SCENES, default_rng(index)))


def _lessons(folds: Sequence[Sequence[Recording]]) -> Lessons:
    spectra, truth, embeddings = [], [], []
    made = (
        scene for index, fold in enumerate(folds) for scene in scenes(fold, LESSON_SCENES, default_rng(100 + index))
    )
    for samples, states in tqdm(made, "lessons", FOLDS * LESSON_SCENES, disable=None):
        seconds, mel, teach = _seconds(samples + np.float32(1e-9)), spectrum(), Yamnet().start(Runtime())
        spectra.append(np.concatenate([mel.latest(second) * 255 for second in seconds]).astype(np.uint8))
        embeddings.append(np.array([np.mean(teach(second), axis=0) for second in seconds], np.float16))
        truth.append([_truth(states, covered) for covered, _ in windows(len(seconds))])
    return Lessons(np.array(spectra), np.array(truth), _principal_values(embeddings))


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
    """1, 0 or NaN for each concept. The views still hear the second before a window."""
    ticks = SAMPLE_RATE // TICK
    inside = states[seconds.start * ticks : seconds.stop * ticks]
    enough = np.minimum([heard.ticks for heard in HEARD.values()], len(inside) / 2)
    absent = states[max(seconds.start - 1, 0) * ticks : seconds.stop * ticks].max(axis=0) == ABSENT
    return np.select([(inside == PRESENT).sum(axis=0) >= enough, absent], [1, 0], np.nan).astype(np.float32)


def _assemble(trials: Sequence[tuple[Array, Array]], student: Student, student_margins: Array) -> Model:
    """`student_margins` are for the last fold's trials, from before the student learnt from that fold."""

    def fitted(folds: Sequence[tuple[Array, Array]]) -> Head:
        features, truth = map(np.concatenate, zip(*folds, strict=True))
        return fit_head(features, truth, default_rng(0))

    features, truth = trials[-1]
    margins, head = fitted(trials[:-1])(features) + student_margins, fitted(trials)
    views = {"spectrogram": Spectrogram(), "convolution": Convolution(layers=tuple(student.layers))}
    weights, bias = np.vstack([head.weights, student.head.weights]), head.bias + student.head.bias
    concepts = {}
    for name, (sound, threshold, discount) in CONCEPTS.items():
        column = list(HEARD).index(sound)
        scorer = Linear(weights[:, column].copy(), float(bias[column]))
        voter = Voter(tuple(views), "sound", scorer, *calibrate(margins[:, column], truth[:, column]))
        concepts[name] = Concept({"sound": voter}, threshold, music_discount=discount)
    return Model("heard", views, concepts, music=concepts["music"])


if __name__ == "__main__":
    train()
