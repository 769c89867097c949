"""A small convolutional network over the log-mel spectrum, whose weights are part of the model."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamer.media.second import Second
from streamer.parts import Array, Part
from streamer.views.base import Describe, Runtime, View
from streamer.views.mel import CAMERA_BAND, MelStream

BANDS = FRAMES = 64  # a second
CONTEXT = 48  # frames of the second before


@dataclass(frozen=True)
class Layer(Part, kind="convolution.layer"):
    """A convolution without padding over (batch, time, frequency, channels), and a rectifier."""

    weights: Array
    """(size, size, inputs, outputs)"""
    bias: Array
    stride: int

    def patches(self, maps: Array) -> Array:
        """What each output sees, as (batch, time, frequency, size * size * inputs)."""
        windows = sliding_window_view(maps, self.weights.shape[:3], axis=(1, 2, 3))[:, :: self.stride, :: self.stride]
        return windows.reshape(*windows.shape[:3], -1)

    def respond(self, patches: Array) -> Array:
        maps = patches.reshape(-1, patches.shape[-1]) @ self.weights.reshape(-1, len(self.bias))
        maps += self.bias
        return np.maximum(maps, 0, out=maps).reshape(*patches.shape[:3], -1)


@dataclass(frozen=True, kw_only=True)
class Convolution(View, kind="convolution"):
    """The last layer's channels, four times a second."""

    medium = "sound"
    layers: tuple[Layer, ...]

    def start(self, runtime: Runtime) -> Describe:
        mel, recent = spectrum(), np.zeros((FRAMES, BANDS), np.float32)

        def describe(second: Second) -> Array:
            nonlocal recent
            recent = np.concatenate([recent[-CONTEXT:], mel.latest(second)])
            maps = recent[None, :, :, None]
            for layer in self.layers:
                maps = layer.respond(layer.patches(maps))
            return maps[0, :, 0]

        return describe


def spectrum() -> MelStream:
    """The network's input."""
    return MelStream(bands=BANDS, top=CAMERA_BAND, depth=50.0, frame=640, hop=250, context=FRAMES)
