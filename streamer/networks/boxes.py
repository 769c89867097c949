"""What a detector finds, and the geometry of boxes: rows of left, top, right and bottom."""

from dataclasses import dataclass

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Region

FAINTEST = 0.1
SAME_OBJECT = 0.7  # intersection over union
MOST_CANDIDATES = 1000


@dataclass(frozen=True)
class Detections:
    """Objects, the surest first."""

    boxes: Array
    """Float32 (objects, 4), in fractions of the picture."""
    scores: Array
    """Float32 (objects, classes): the probability of each of the detector's classes."""

    @classmethod
    def among(cls, boxes: Array, scores: Array) -> "Detections":
        """A network's candidates, without the faint ones, and with one box for each object whatever its class."""
        boxes, best = boxes.clip(0, 1), scores.max(axis=1, initial=0)
        usable = np.flatnonzero((best >= FAINTEST) & (areas(boxes) > 0))
        order = usable[np.argsort(-best[usable], kind="stable")][:MOST_CANDIDATES]
        same = overlaps(boxes[order], boxes[order]) > SAME_OBJECT
        kept: list[int] = []
        for index in range(len(order)):
            if not same[index, kept].any():
                kept.append(index)
        return cls(boxes[order[kept]].astype(np.float32), scores[order[kept]].astype(np.float32))

    def placed(self, region: Region) -> "Detections":
        """What was found in the crop `region`, in fractions of the whole picture."""
        left, top, right, bottom = region
        boxes = self.boxes * ([right - left, bottom - top] * 2) + [left, top] * 2
        return Detections(boxes.astype(np.float32), self.scores)


def from_centres(rows: Array) -> Array:
    """Boxes from rows of centre and size."""
    return np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])


def areas(boxes: Array) -> Array:
    return np.asarray((boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1))


def intersections(these: Array, those: Array) -> Array:
    """(these, those): the area that each pair shares."""
    these, those = these[:, None], those[None]
    corners = np.maximum(these[..., :2], those[..., :2]), np.minimum(these[..., 2:], those[..., 2:])
    return areas(np.concatenate(corners, axis=-1))


def overlaps(these: Array, those: Array) -> Array:
    """(these, those): each pair's intersection over union."""
    shared = intersections(these, those)
    return np.asarray(shared / (areas(these)[:, None] + areas(those) - shared + 1e-12))
