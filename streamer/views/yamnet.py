"""Sound as YAMNet hears it, twice a second. Needs the `sounds` extra."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE, Second
from streamer.networks.network import Runtime
from streamer.networks.yamnet import PATCH, open_yamnet
from streamer.views.base import Describe, Encoder, View
from streamer.views.mel import LEVEL_SECONDS

HOP = SAMPLE_RATE // 2
USUAL_PEAK = 0.5
MAX_GAIN = 100.0  # beyond it, a quiet room's hiss would be taken for a sound
PEAK_NORM = 8


@dataclass(frozen=True, kw_only=True)
class Yamnet(View, kind="yamnet"):
    """The network's embedding: 1,024 values of unit length."""

    medium = "sound"

    def start(self, runtime: Runtime) -> Describe:
        network, patches = open_yamnet(offline=runtime.offline), _patcher()

        def describe(second: Second) -> Array:
            embeddings = np.sqrt([network.hear(patch)[1] for patch in patches(second)])
            return embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True).clip(1e-6)

        return describe


@dataclass(frozen=True)
class Peak(Encoder, kind="yamnet.peak"):
    """The log-odds of about the highest of a window's scores, so that a short sound is not averaged away."""

    def slice(self, descriptors: Array) -> Array:
        return descriptors.max(axis=0).astype(np.float64) ** PEAK_NORM

    def vector(self, total: Array) -> Array:
        peaks = (total ** (1 / PEAK_NORM)).clip(1e-4, 1 - 1e-4)
        return np.log(peaks / (1 - peaks)).astype(np.float32)


@dataclass(frozen=True, kw_only=True)
class YamnetScores(View, kind="yamnet.scores"):
    """The network's own score for each of its 521 classes."""

    medium = "sound"
    encoder: Encoder = field(default_factory=Peak)

    def start(self, runtime: Runtime) -> Describe:
        network, patches = open_yamnet(offline=runtime.offline), _patcher()
        return lambda second: np.array([network.hear(patch)[0] for patch in patches(second)])


def _patcher() -> Callable[[Second], Array]:
    """A function from each second to the two overlapping patches that end in it, at a usual loudness."""
    recent = np.zeros(PATCH + HOP, np.float32)
    peaks: deque[float] = deque(maxlen=LEVEL_SECONDS)

    def patches(second: Second) -> Array:
        nonlocal recent
        assert second.sound is not None
        recent = np.concatenate([recent, second.sound], dtype=np.float32)[-len(recent) :]
        peaks.append(float(np.abs(second.sound).max()))
        return np.stack([recent[:PATCH], recent[-PATCH:]]) * min(USUAL_PEAK / max(peaks), MAX_GAIN)

    return patches
