"""SIFT descriptors, each with the third of the picture that it lies in, for words on a 1x1 + 1x3 grid."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Second
from streamer.views.base import Medium, View

BANDS = 3
WIDTH, HEIGHT = 256, 192


@dataclass(frozen=True, kw_only=True)
class Sift(View, kind="sift"):
    """A row for each key point: its 128 values, then its band (0 at the top). Encode with `Words(cells=BANDS)`."""

    medium: ClassVar[Medium] = "picture"
    most: int = 300
    """How many of the strongest key points are kept."""

    def describe(self, second: Second) -> Array | None:
        import cv2

        assert second.picture is not None
        # OpenCV's usual contrast threshold leaves sky, sand and dim pictures with almost no points.
        sift = cv2.SIFT.create(self.most, contrastThreshold=0.01)
        points, descriptors = sift.detectAndCompute(second.picture.grey(WIDTH, HEIGHT), None)
        if not points:
            return np.empty((0, 129), np.float32)
        bands = [min(int(point.pt[1] * BANDS / HEIGHT), BANDS - 1) for point in points]
        # Square roots of shares (RootSIFT), so that the distance between descriptors is Hellinger's.
        roots = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
        return np.column_stack([roots, bands]).astype(np.float32)
