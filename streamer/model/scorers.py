"""Trained classifiers, reduced to the arrays that scoring needs."""

from dataclasses import dataclass

from streamer.parts import Array, Part


class Scorer(Part):
    def margins(self, features: Array) -> Array:
        """One uncalibrated score for each row of `features`; higher means present."""
        raise NotImplementedError


@dataclass(frozen=True)
class Linear(Scorer, kind="linear"):
    weights: Array
    bias: float

    def margins(self, features: Array) -> Array:
        return features @ self.weights + self.bias
