"""Gradient descent in NumPy, for the small sound networks and for linear heads with many examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.special import expit
from tqdm import trange

from streamer.arrays import Array
from streamer.views.convolution import FRAMES, Convolution, Layer

PARTS, PART = 6, 4  # a step's scenes come in parts that fit the processor's cache
IMITATION = 5.0
FIRST_GAINS = {"level": 4, "ridge": 10, "change": 10}  # bring each channel to about unit size
RARE = -3.0
WARM_UP = 30

Shape = tuple[int, int, int, int]
"""A layer's frames, bands, outputs and stride."""


class Optimiser:
    """AdamW, with a rate that warms up and then falls to nothing. The `hidden` matrices take Muon's steps instead."""

    def __init__(self, arrays: Sequence[Array], steps: int, rate: float, decay: float, hidden: Sequence[int] = ()):
        self._arrays, self._steps, self._rate, self._decay, self._hidden = arrays, steps, rate, decay, hidden
        self._moments = [(np.zeros_like(array), np.zeros_like(array)) for array in arrays]

    def step(self, number: int, gradients: Sequence[Array]) -> None:
        rate = self._rate * min((number + 1) / WARM_UP, 1 - number / self._steps)
        for index, (array, gradient) in enumerate(zip(self._arrays, gradients, strict=True)):
            mean, square = self._moments[index]
            mean += 0.1 * (gradient - mean)
            if array.ndim > 1:
                array *= 1 - rate * self._decay
            if index in self._hidden:
                array -= rate * 0.2 * len(array) ** 0.5 * _orthogonalised(0.9 * mean + 0.1 * gradient)
            else:
                square += 0.01 * (gradient * gradient - square)
                array -= rate * mean / (np.sqrt(square) + 1e-8)


def _orthogonalised(matrix: Array) -> Array:
    """A tall matrix with its singular values brought near 1, by Newton-Schulz steps (Jordan and others, 2024)."""
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (2.0315 * gram @ gram - 4.775 * gram)
    return matrix


@dataclass(frozen=True)
class Head:
    """A linear map from features to one margin per column."""

    weights: Array
    bias: Array

    @classmethod
    def blank(cls, inputs: int, outputs: int, bias: float) -> "Head":
        return cls(np.zeros((inputs, outputs), np.float32), np.full(outputs, bias, np.float32))

    def __call__(self, features: Array) -> Array:
        return features @ self.weights + self.bias

    def logistic_errors(self, features: Array, truth: Array) -> Array:
        return np.nan_to_num(expit(self(features)) - truth)


def _as_matrix(array: Array) -> Array:
    return array.reshape(np.prod(array.shape[:-1]), array.shape[-1])


def _linear_gradients(inputs: Array, errors: Array) -> list[Array]:
    errors = _as_matrix(errors)
    return [inputs.reshape(len(errors), -1).T @ errors, np.ones(len(errors), np.float32) @ errors]


def fit_head(features: Array, truth: Array, random: Generator, *, passes: int = 8, batch: int = 256) -> Head:
    """Logistic regression for all concepts at once. NaN in `truth` is unknown."""
    centre, spread = features.mean(axis=0), features.std(axis=0)
    spread += 0.3 * spread.mean()
    head, steps = Head.blank(features.shape[1], truth.shape[1], RARE), len(features) * passes // batch
    optimiser = Optimiser([head.weights, head.bias], steps, rate=2e-3, decay=1.0)
    for number in range(steps):
        chosen = random.integers(len(features), size=batch)
        points = (features[chosen] - centre) / spread
        optimiser.step(number, _linear_gradients(points, head.logistic_errors(points, truth[chosen]) / batch))
    return Head(head.weights / spread[:, None], head(-centre / spread))


@dataclass(frozen=True)
class Dataset:
    spectra: Array
    """Uint8 (scenes, frames, bands)."""
    truth: Array
    """(scenes, windows, concepts)"""
    teacher: Array
    """(scenes, seconds, values): what the network is to imitate. There may be no values."""


class Student:
    """The network of a `Convolution` view. It learns the concepts, and to predict a teacher's embedding."""

    def __init__(
        self, view: Convolution, shapes: Sequence[Shape], concepts: int, teacher_values: int, random: Generator
    ) -> None:
        self.layers: list[Layer] = []
        inputs = len(view.channels)
        for frames, bands, outputs, stride in shapes:
            weights = random.standard_normal((frames, bands, inputs, outputs), np.float32)
            weights *= (2 / (frames * bands * inputs)) ** 0.5
            if not self.layers:  # contrast says more than level, and is fainter
                weights -= 0.8 * weights.mean(axis=(0, 1))
                weights *= np.float32([FIRST_GAINS[name] for name in view.channels])[:, None]
            self.layers.append(Layer(weights, np.zeros(outputs, np.float32), stride))
            inputs = outputs
        self.view = replace(view, layers=tuple(self.layers))
        self.head, self.mimic = Head.blank(inputs, concepts, RARE), Head.blank(inputs, teacher_values, 0.0)
        self._random = random

    def parameters(self) -> list[Array]:
        parts: list[Layer | Head] = [*self.layers, self.head, self.mimic]
        return [array for part in parts for array in (_as_matrix(part.weights), part.bias)]

    def learn(self, dataset: Dataset, scenes: Array, steps: int, rate: float) -> None:
        """Go on training, on the examples that `scenes` numbers."""
        optimiser = Optimiser(self.parameters(), steps, rate, decay=0.1, hidden=range(2, 2 * len(self.layers), 2))
        for number in trange(steps, desc="sound network", disable=None):
            parts = [
                self.gradients(self._varied(dataset.spectra[some]), dataset.truth[some], dataset.teacher[some])
                for some in self._random.choice(scenes, (PARTS, PART))
            ]
            optimiser.step(number, [sum(same) / PARTS for same in zip(*parts, strict=True)])

    def gradients(self, spectra: Array, truth: Array, teacher: Array) -> list[Array]:
        """Of the mean logistic loss per window, plus IMITATION times the mean squared error per second."""
        maps, trace = self.view.after_silence(self.view.inputs(spectra)), []
        for layer in self.layers:
            inputs, patches = maps, layer.patches(maps)
            maps = layer.respond(patches)
            trace.append((layer, inputs, patches, maps))
        count, length, width = len(spectra), spectra.shape[1] // FRAMES, maps.shape[-1]
        seconds = maps.reshape(count, length, -1, width).mean(axis=2)
        span = length - truth.shape[1] + 1
        averaging = sum(np.eye(truth.shape[1], length, offset, np.float32) for offset in range(span)) / span
        windows = averaging @ seconds

        wrong = self.head.logistic_errors(windows, truth) / (count * truth.shape[1])
        unlike = (self.mimic(seconds) - teacher) * (2 * IMITATION / (count * length))
        gradients = [*_linear_gradients(windows, wrong), *_linear_gradients(seconds, unlike)]
        errors = averaging.T @ (wrong @ self.head.weights.T) + unlike @ self.mimic.weights.T
        repeats = maps.shape[1] // length
        errors = np.repeat(errors / repeats, repeats, axis=1)[:, :, None]
        for layer, inputs, patches, outputs in reversed(trace):
            errors = errors * (outputs > 0)
            gradients = _linear_gradients(patches, errors) + gradients
            if layer is not self.layers[0]:
                errors = _passed_back(layer, errors, np.zeros_like(inputs))
        return gradients

    def _varied(self, spectra: Array) -> Array:
        """From 0 to 1, shifted by some frames and a few bands. Where levels count, some bands are often muffled."""
        _, frames, bands = spectra.shape
        varied, reach = np.empty_like(spectra), np.array([FRAMES // 8, bands // 32])
        for one, spectrum in zip(varied, spectra, strict=True):
            later, higher = self._random.integers(-reach, reach + 1)
            shifted = spectrum.take(np.arange(frames) + later, 0, mode="clip")
            one[:] = shifted.take(np.arange(bands) + higher, 1, mode="clip")
            if "level" in self.view.channels and self._random.random() < 0.5:
                one[:, self._random.integers(bands) :][:, : self._random.integers(8)] //= 2
        return varied * np.float32(1 / 255)


def _passed_back(layer: Layer, errors: Array, total: Array) -> Array:
    """Add to `total` the error at each input of `layer`."""
    count, times, bands, outputs = errors.shape
    for time, band in np.ndindex(layer.weights.shape[:2]):
        reached = total[:, time :: layer.stride, band :: layer.stride][:, :times, :bands]
        reached += (errors.reshape(-1, outputs) @ layer.weights[time, band].T).reshape(count, times, bands, -1)
    return total
