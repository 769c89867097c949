"""One concept: a calibrated classifier per view, and how their votes are fused."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from streamer.arrays import Array
from streamer.model.memory import Memory
from streamer.model.scorers import Scorer
from streamer.serialization import Serializable
from streamer.views.base import Medium

SENSES: dict[Medium, str] = {"picture": "seen", "motion": "seen", "sound": "heard", "text": "said"}


@dataclass(frozen=True)
class CalibratedClassifier(Serializable, kind="voter"):
    """A classifier on one view, or on several side by side (early fusion), with its calibration."""

    views: tuple[str, ...]
    medium: Medium
    scorer: Scorer
    slope: float = 1.0
    intercept: float = 0.0
    weight: float = 1.0

    def logits(self, features: Array) -> Array:
        """The log-odds of the concept for each row of `features`."""
        return self.slope * self.scorer.margins(features) + self.intercept


@dataclass(frozen=True)
class Concept(Serializable, kind="concept"):
    retired = ("doubt",)
    renamed = (("small", "detected"),)

    voters: Mapping[str, CalibratedClassifier]
    threshold: float = 0.5
    fusion: Literal["either", "sum", "confident"] = "either"
    """`either`: a weighted mean per sense, joined by OR. `sum`: one weighted mean. `confident`: the surest voter."""
    calibration: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Slope and intercept for a weighted mean of log-odds, by the voters in it: their sorted names joined by "+"."""
    music_discount: float = 0.0
    """The share of sound's weight that is taken away while music certainly plays."""
    heard_if_seen: float = 0.0
    """With `either`: if there is a picture, sound counts in full only from this probability by sight."""
    detected: bool = False
    """Whether the object detector looks for it too, as it can for `person`, `car`, `dog` and `cat`."""
    memories: Mapping[str, Memory] = field(default_factory=dict)
    """By sense."""

    def __post_init__(self) -> None:
        if not (0 <= self.threshold <= 1 and 0 <= self.music_discount <= 1):
            raise ValueError("a concept's threshold and music discount lie between 0 and 1")

    @property
    def senses(self) -> set[str]:
        return {SENSES[voter.medium] for voter in self.voters.values() if voter.weight > 0}

    def fuse(self, logits: Mapping[str, Array], music: Array | float = 0.0) -> Array:
        """The probability of the concept in each window, from the log-odds of the voters that are present."""
        if self._only_voter and self._only_voter in logits:  # a model may have hundreds of these
            return sigmoid(logits[self._only_voter])
        present = sorted(name for name in logits if self.voters[name].weight > 0)
        if not present:
            return np.zeros(len(next(iter(logits.values()), [0])))
        if self.fusion == "confident":
            votes = np.array([logits[name] for name in present])
            return sigmoid(np.take_along_axis(votes, np.abs(votes).argmax(axis=0)[None], axis=0)[0])
        trust_in_sound = 1 - self.music_discount * music
        if self.fusion == "sum":
            return sigmoid(self._mean(present, logits, trust_in_sound))
        senses: dict[str, list[str]] = {}
        for name in present:
            senses.setdefault(SENSES[self.voters[name].medium], []).append(name)
        alone = {sense: sigmoid(self._mean(names, logits, 1.0)) for sense, names in senses.items()}
        if self.heard_if_seen > 0 and "seen" in alone:
            trust_in_sound = trust_in_sound * np.minimum(alone["seen"] / self.heard_if_seen, 1)
        absent = np.ones(1)
        for sense, probability in alone.items():
            absent = absent * (1 - probability * (trust_in_sound if sense == "heard" else 1.0))
        return np.asarray(1 - absent)

    @cached_property
    def _only_voter(self) -> str | None:
        """Its name, if its vote is the result as it stands."""
        plain = len(self.voters) == 1 and not (self.calibration or self.music_discount)
        return next((name for name, voter in self.voters.items() if plain and voter.weight > 0), None)

    def _mean(self, names: list[str], logits: Mapping[str, Array], trust_in_sound: Array | float) -> Array:
        voters = [self.voters[name] for name in names]
        weights = [voter.weight * (trust_in_sound + 1e-9 if voter.medium == "sound" else 1.0) for voter in voters]
        mean = sum(weight * logits[name] for name, weight in zip(names, weights, strict=True)) / sum(weights)
        slope, intercept = self.calibration.get("+".join(names), (1.0, 0.0))
        return np.asarray(slope * mean + intercept)


def sigmoid(logits: Array) -> Array:
    return np.exp(-np.logaddexp(0.0, -logits, dtype=np.float64))
