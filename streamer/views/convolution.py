"""A small convolutional network over the log-mel spectrum, whose weights are part of the model."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE, Second
from streamer.networks.network import Runtime
from streamer.serialization import Serializable
from streamer.views.base import Describe, View
from streamer.views.mel import CAMERA_BAND, MelStream

FRAMES = 64  # a second
MEMORY = 96  # frames
MOST_BANDS = 256


@dataclass(frozen=True)
class Layer(Serializable, kind="convolution.layer"):
    """A convolution without padding over (batch, time, frequency, channels), and a rectifier."""

    weights: Array
    """(frames, bands, inputs, outputs)"""
    bias: Array
    stride: int

    def patches(self, maps: Array) -> Array:
        """What each output sees, as (batch, time, frequency, frames * bands * inputs)."""
        maps = np.ascontiguousarray(maps)
        (frames, bands, inputs, _), (scene, time, band, channel) = self.weights.shape, maps.strides
        shape = len(maps), (maps.shape[1] - frames) // self.stride + 1, (maps.shape[2] - bands) // self.stride + 1
        # Not sliding_window_view, whose checks are a large share of the time of layers this small.
        strides = scene, time * self.stride, band * self.stride, time, channel
        return np.ndarray((*shape, frames, bands * inputs), maps.dtype, maps, 0, strides).reshape(*shape, -1)

    def respond(self, patches: Array) -> Array:
        maps = patches.reshape(-1, patches.shape[-1]) @ self.weights.reshape(-1, len(self.bias))
        maps += self.bias
        return np.maximum(maps, 0, out=maps).reshape(*patches.shape[:3], -1)


@dataclass(frozen=True, kw_only=True)
class Convolution(View, kind="convolution"):
    """The last layer's channels, four times a second."""

    medium = "sound"
    layers: tuple[Layer, ...]
    channels: tuple[Literal["level", "ridge", "change"], ...] = ("level",)
    """`ridge` is a band's level over that of its neighbours, and `change` over its own recent mean.

    They bring out a faint tone, and a tone that moves, whatever steady noise lies under it.
    """
    bands: int = 64
    frame: int = 640
    """In samples."""
    depth: float = 50.0
    """In dB."""
    wind_filter: bool = False
    """Whether to take wind out of the spectrum first."""

    def __post_init__(self) -> None:
        if not (0 < self.bands <= MOST_BANDS and SAMPLE_RATE // FRAMES <= self.frame <= SAMPLE_RATE and self.depth > 0):
            raise ValueError("a sound network's bands, frame or depth are out of range")

    def start(self, runtime: Runtime) -> Describe:
        mel, levels = self.spectrum(), np.empty((0, self.bands), np.float32)
        # The end of each layer's input, which its next outputs see too.
        unused: dict[int, Array] = {}

        def describe(second: Second) -> Array:
            nonlocal levels
            levels = np.concatenate([levels[-MEMORY:], mel.latest(second)])
            maps = self.inputs(levels[None], start=len(levels) - FRAMES)
            if not unused:
                maps = self.after_silence(maps)
            for index, layer in enumerate(self.layers):
                inputs = np.concatenate([unused.get(index, maps[:, :0]), maps], axis=1)
                maps = layer.respond(layer.patches(inputs))
                unused[index] = inputs[:, maps.shape[1] * layer.stride :]
            return maps[0, :, 0]

        return describe

    def spectrum(self) -> MelStream:
        hop = SAMPLE_RATE // FRAMES
        return MelStream(
            bands=self.bands,
            top=CAMERA_BAND,
            depth=self.depth,
            frame=self.frame,
            hop=hop,
            context=FRAMES,
            wind_filter=self.wind_filter,
        )

    def inputs(self, levels: Array, start: int = 0) -> Array:
        """The first layer's channels from frame `start` on, given (batch, frames, bands) of the spectrum."""
        return np.stack([_CHANNELS[name](levels, start) for name in self.channels], axis=-1)

    def after_silence(self, inputs: Array) -> Array:
        """With as many empty frames in front as the first output looks back."""
        context = 0
        for layer in reversed(self.layers):
            context = (context - 1) * layer.stride + len(layer.weights)
        return np.pad(inputs, ((0, 0), (context, 0), (0, 0), (0, 0)))


def _level(levels: Array, start: int) -> Array:
    return levels[:, start:]


def _ridge(levels: Array, start: int) -> Array:
    return levels[:, start:] @ _over_neighbours(levels.shape[2])


def _change(levels: Array, start: int) -> Array:
    return _over_recent(levels.shape[1])[start:] @ levels


@cache
def _over_neighbours(bands: int) -> Array:
    """A matrix that takes from each band the mean of the fifth of the spectrum around it."""
    near = np.abs(np.subtract.outer(np.arange(bands), np.arange(bands))) <= bands // 10
    return (np.eye(bands) - near / near.sum(axis=0)).astype(np.float32)


@cache
def _over_recent(frames: int) -> Array:
    """A matrix that takes from each frame the mean of those up to it, as far as MEMORY reaches."""
    recent = np.tri(frames) - np.tri(frames, k=-MEMORY)
    return (np.eye(frames) - recent / recent.sum(axis=1, keepdims=True)).astype(np.float32)


_CHANNELS = {"level": _level, "ridge": _ridge, "change": _change}
