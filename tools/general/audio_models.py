"""Trains the three networks that `general` listens with. Each gives a margin for every sound that it knows."""

import hashlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator, default_rng

from streamer.blas import one_blas_thread
from streamer.files import cache_folder
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.file import load_model, save_model
from streamer.model.model import Model
from streamer.model.scorers import Linear
from streamer.views.base import View
from streamer.views.convolution import Convolution
from streamer.views.mel import MelStream
from streamer.views.sound import Spectrogram
from tools.general import acoustics, datasets, descent, meows, recordings, scenes, sirens, stock, streets, synthetic
from tools.general.descent import Head, Shape, Student, fit_head
from tools.general.recordings import HEARD, Recording

SPECTROGRAM_SCENES = 2500  # a fold

Folds = Sequence[Sequence[Recording]]


@dataclass(frozen=True)
class NetworkConfig:
    """A small network, and what it learns from."""

    view: Convolution
    shapes: Sequence[Shape]
    sounds: Sequence[str]
    make_scenes: Callable[[Sequence[Recording], int, Generator], Iterator[scenes.Layer]]
    scenes_a_fold: int
    teacher_values: int
    steps: tuple[int, int]
    """Without the last fold, and then with it."""

    def __call__(self, folds: Folds) -> Iterator[Model]:
        made = [self.make_scenes(fold, self.scenes_a_fold, default_rng(index)) for index, fold in enumerate(folds)]
        dataset = datasets.make_dataset(self.view, made, self.sounds, self.teacher_values)
        student = Student(self.view, self.shapes, len(self.sounds), self.teacher_values, default_rng(0))
        every, seen = np.arange(len(dataset.truth)), len(dataset.truth) - self.scenes_a_fold
        student.learn(dataset, every[:seen], self.steps[0], rate=6e-3)
        yield _model(deepcopy(student.view), student.head, self.sounds)
        student.learn(dataset, np.append(every, every[seen:]), self.steps[1], rate=3e-3)
        yield _model(student.view, student.head, self.sounds)


def _spectrogram(folds: Folds) -> Iterator[Model]:
    """A linear head on MobileNet."""
    examples = []
    for index, fold in enumerate(folds):
        made = scenes.scenes(fold, SPECTROGRAM_SCENES, default_rng(index))
        examples.append(datasets.window_examples(Spectrogram(), [*((one.samples, one.states) for one in fold), *made]))
    for some in (examples[:-1], examples):
        features, truth = map(np.concatenate, zip(*some, strict=True))
        yield _model(Spectrogram(), fit_head(features, truth, default_rng(0)), list(HEARD))


AUDIO_MODELS: dict[str, Callable[[Folds], Iterator[Model]]] = {
    "convolution": NetworkConfig(
        Convolution(layers=(), channels=("level", "ridge")),
        shapes=[(4, 4, 16, 2), (3, 3, 40, 2), (3, 3, 80, 2), (3, 3, 112, 2), (3, 3, 160, 1), (3, 1, 192, 1)],
        sounds=list(HEARD),
        make_scenes=scenes.scenes,
        scenes_a_fold=7000,
        teacher_values=128,
        steps=(5000, 2500),
    ),
    # Finer bands and two seconds of context, to follow a tone.
    "pitch_tracks": NetworkConfig(
        Convolution(layers=(), channels=("ridge", "change"), bands=112, frame=1024, depth=64.0),
        shapes=[(4, 4, 12, 2), (3, 3, 24, 2), (3, 3, 48, 2), (3, 3, 64, 2), (3, 3, 64, 1), (5, 4, 96, 1)],
        sounds=["siren"],
        make_scenes=streets.streets,
        scenes_a_fold=9000,
        teacher_values=0,
        steps=(3000, 1500),
    ),
    "spectrogram": _spectrogram,
}


def audio_models() -> tuple[dict[str, Model], dict[str, Model]]:
    """By name: models that have not heard the last fold, and models that have. Cached until their code changes."""
    list(stock.stock())  # downloads once, before the processes would each try
    with ProcessPoolExecutor() as pool:
        stages = zip(*pool.map(_trained, AUDIO_MODELS), strict=True)
    development, final = (
        {name: load_model(path) for name, path in zip(AUDIO_MODELS, paths, strict=True)} for paths in stages
    )
    return development, final


def _trained(name: str) -> list[Path]:
    sources = [acoustics, descent, datasets, meows, recordings, scenes, sirens, stock, streets, synthetic]
    sources += [audio_models, Convolution, MelStream, Spectrogram]
    digest = hashlib.sha256(b"".join(Path(inspect.getfile(one)).read_bytes() for one in sources)).hexdigest()[:16]
    paths = [cache_folder("general") / f"{name}-{digest}-{stage}.model" for stage in ("development", "final")]
    if not all(path.is_file() for path in paths):
        with one_blas_thread():
            folds = datasets.assign_folds(recordings.read_recordings())
            for model, path in zip(AUDIO_MODELS[name](folds), paths, strict=True):
                save_model(model, path)
    return paths


def _model(view: View, head: Head, sounds: Sequence[str]) -> Model:
    scorers = [Linear(weights.copy(), float(bias)) for weights, bias in zip(head.weights.T, head.bias, strict=True)]
    concepts = [Concept({"sound": CalibratedClassifier(("sound",), "sound", scorer)}) for scorer in scorers]
    return Model("listener", {"sound": view}, dict(zip(sounds, concepts, strict=True)))
