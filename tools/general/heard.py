"""The half of `general` that listens: python -m tools.general.heard

The command prints what each threshold does on the development fold, from which those below were chosen.
Training needs YAMNet: set STREAMER_NETWORKS to the data sets' `yamnet` folder, or let it be downloaded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import default_rng

from streamer.arrays import Array
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.model import Model
from streamer.model.scorers import Linear
from streamer.training.calibration import calibrate
from tools.general.audio_models import audio_models
from tools.general.datasets import assign_folds, window_examples
from tools.general.recordings import HEARD, read_recordings
from tools.general.scenes import Layer, scenes


@dataclass(frozen=True)
class Hearing:
    sound: str
    threshold: float
    music_discount: float = 0.0
    shares: Mapping[str, float] = field(default_factory=lambda: {"convolution": 1.0, "spectrogram": 0.5})
    """What each audio model's margin counts for."""


CONCEPTS = {
    "baby_cry": Hearing("baby_cry", 0.9),
    "beach": Hearing("beach", 0.85, 0.5),
    "car": Hearing("horn", 0.8, 0.3),
    "cat": Hearing("cat", 0.95, 0.1),
    "dog": Hearing("dog", 0.85, 0.1),
    "kids": Hearing("kids", 0.8, 0.1),
    "music": Hearing("music", 0.7),
    # MobileNet misses faint sirens, and made the ranking worse in cross-validation.
    "siren": Hearing("siren", 0.85, shares={"convolution": 1.0, "pitch_tracks": 1.0}),
    "speech": Hearing("speech", 0.7),
}
CANDIDATES = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98)
DEVELOPMENT_SCENES = 2000


class OutOfFoldScores:
    """Windows of the development fold, as the audio models that have not heard it describe them."""

    def __init__(self, development: Mapping[str, Model], layers: Sequence[Layer]) -> None:
        self._features = {}
        for name, audio_model in development.items():
            self._features[name], self._truth = window_examples(audio_model.views["sound"], layers)

    def logits(self, voter: CalibratedClassifier) -> Array:
        return voter.logits(np.hstack([self._features[view] for view in voter.views]))

    def truth(self, concept: str) -> Array:
        return self._truth[:, list(HEARD).index(CONCEPTS[concept].sound)]


def train() -> Model:
    """The heard concepts and their views."""
    development, final = audio_models()
    return _fused(final, _lines(development, _trials(development)))


def _trials(development: Mapping[str, Model]) -> dict[str, OutOfFoldScores]:
    fold = assign_folds(read_recordings())[-1]
    return {
        "Recordings": OutOfFoldScores(development, [(one.samples, one.states) for one in fold]),
        "Scenes": OutOfFoldScores(development, list(scenes(fold, DEVELOPMENT_SCENES, default_rng(100)))),
    }


def _lines(development: Mapping[str, Model], trials: Mapping[str, OutOfFoldScores]) -> dict[str, tuple[float, float]]:
    """The slope and intercept that calibrate each concept."""
    lines = {}
    for name, hearing in CONCEPTS.items():
        voter = _voter(development, hearing)
        columns = [(trial.logits(voter), trial.truth(name)) for trial in trials.values()]
        lines[name] = calibrate(*np.hstack(columns))
    return lines


def _voter(trained: Mapping[str, Model], hearing: Hearing) -> CalibratedClassifier:
    """The audio models' margins, added up in one classifier."""
    parts = [
        (trained[name].concepts[hearing.sound].voters["sound"].scorer, share) for name, share in hearing.shares.items()
    ]
    weights = np.concatenate([share * scorer.weights for scorer, share in parts])
    return CalibratedClassifier(
        tuple(hearing.shares), "sound", Linear(weights, sum(share * scorer.bias for scorer, share in parts))
    )


def _fused(trained: Mapping[str, Model], lines: Mapping[str, tuple[float, float]]) -> Model:
    concepts = {}
    for name, hearing in CONCEPTS.items():
        voter = replace(_voter(trained, hearing), slope=lines[name][0], intercept=lines[name][1])
        concepts[name] = Concept({"sound": voter}, hearing.threshold, music_discount=hearing.music_discount)
    views = {name: audio_model.views["sound"] for name, audio_model in trained.items()}
    return Model("heard", views, concepts, music=concepts["music"])


def _trade_offs(model: Model, trial: OutOfFoldScores) -> str:
    """For each concept and candidate threshold: the share of positive windows found, and the count of false ones."""
    votes = {name: {"sound": trial.logits(concept.voters["sound"])} for name, concept in model.concepts.items()}
    music = model.concepts["music"].fuse(votes["music"])
    lines = [f"{len(music):>6} windows" + "".join(f"{level:>11}" for level in CANDIDATES)]
    for name, concept in model.concepts.items():
        fired, truth = concept.fuse(votes[name], music)[:, None] >= CANDIDATES, trial.truth(name)
        cells = zip(fired[truth == 1].mean(axis=0), fired[truth == 0].sum(axis=0), strict=True)
        lines.append(f"{name:<14}" + "".join(f"{found:>7.0%}{false:>4}" for found, false in cells))
    return "\n".join(lines)


def main() -> None:
    development, _ = audio_models()
    trials = _trials(development)
    model = _fused(development, _lines(development, trials))
    for title, trial in trials.items():
        print(title, _trade_offs(model, trial), sep="\n")


if __name__ == "__main__":
    main()
