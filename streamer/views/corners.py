"""Space-time interest points (Laptev): the corners of a video, where motion starts, stops or turns."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from streamer.arrays import Array
from streamer.errors import ModelError
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, DecodeRequirements, Second
from streamer.networks.network import Runtime
from streamer.views.base import Describe, Medium, View
from streamer.views.spacetime import DESCRIPTOR_SHAPE, Scale

RIGHT, LEFT = 0, 2


@dataclass(frozen=True, kw_only=True)
class Corners(View, kind="corners"):
    """A row for each point: 3x3x2 blocks of 4-bin histograms of gradient orientation, which is 72 values."""

    medium: ClassVar[Medium] = "motion"
    rate: int = 25
    scales: tuple[tuple[int, float], ...] = ((1, 1.0), (2, 1.0), (2, 2.0))
    """Standard deviations in space (whole pixels of the 160x120 frame) and in time (frames)."""
    k: float = 0.0005
    threshold: float = 30.0
    """The least response, det - k trace^3, of gradients in grey levels."""
    most: int = 12
    """The most points for a frame and scale, which bounds the work."""
    select_scale: bool = False
    """Whether a point is described at the scale where the normalised Laplacian is largest, not where it was found."""
    flow: bool = False
    """Whether 72 more values follow: histograms of the way that the gradients travel."""
    mirror: bool = False
    """Whether points that travel left are mirrored, so that an action looks the same in both directions."""

    def __post_init__(self) -> None:
        usable = [1 <= sigma <= 16 and 0 < tau <= 16 for sigma, tau in self.scales]
        if not (1 <= self.rate <= 60 and 1 <= len(usable) <= 16 and all(usable)):
            raise ModelError(
                "interest points need a rate of 1 to 60, and 1 to 16 scales of at most 16 pixels and frames"
            )

    def needs(self) -> DecodeRequirements:
        return DecodeRequirements(frame_rates=frozenset({self.rate}))

    def start(self, runtime: Runtime) -> Describe:
        return Detector(self).describe


class Detector:
    """Finds and describes the points of one unbroken video, each `delay` frames after its own."""

    def __init__(self, settings: Corners) -> None:
        self._settings = settings
        self._time = -1
        self.delay = max(Scale.delay(tau) for _, tau in settings.scales)
        shape = FRAME_HEIGHT, FRAME_WIDTH
        self.scales = [Scale(shape, sigma, tau, settings.k, self.delay) for sigma, tau in settings.scales]

    def describe(self, second: Second) -> Array:
        return self.push(second.frames[self._settings.rate])

    def push(self, frames: Array) -> Array:
        """Take more uint8 frames, and return the descriptors of the points that they complete."""
        histograms = [np.empty((0, *DESCRIPTOR_SHAPE), np.float32)]
        for frame in np.require(frames, np.uint8, ["C", "W"]):
            self._time += 1
            for scale in self.scales:
                scale.push(frame)
            if self._time >= self.delay:
                histograms += self._histograms(self._time - self.delay)
        return self._normalise(np.concatenate(histograms))

    def _histograms(self, time: int) -> list[Array]:
        found = [scale.peaks(time, self._settings.threshold, self._settings.most) for scale in self.scales]
        if self._settings.select_scale:
            points = np.concatenate(found)
            best = np.argmax([scale.laplacian(time, points) for scale in self.scales], axis=0)
            found = [points[best == index] for index in range(len(self.scales))]
        return [scale.histograms(time, points) for scale, points in zip(self.scales, found, strict=True)]

    def _normalise(self, histograms: Array) -> Array:
        if self._settings.mirror:
            travel = histograms[:, 1].sum(axis=(1, 2, 3))
            leftward = travel[:, LEFT] > travel[:, RIGHT]
            flipped = histograms[leftward][..., ::-1, :]
            histograms[leftward] = np.stack(
                [flipped[:, 0][..., [0, 3, 2, 1]], flipped[:, 1][..., [2, 1, 0, 3]]], axis=1
            )
        size = 144 if self._settings.flow else 72
        rows = histograms.reshape(-1, 144)[:, :size]
        # Square roots of shares, so that the distance between descriptors is Hellinger's.
        return np.sqrt(rows / (rows.sum(axis=1, keepdims=True) + np.float32(1e-6)))
