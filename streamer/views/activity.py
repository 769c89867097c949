"""What moves in a picture beyond the camera's own restlessness, and where."""

import dataclasses
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Region, Second
from streamer.networks.network import Runtime
from streamer.views.base import Describe, Encoder, Mean, Medium, View
from streamer.views.blobs import SMALLEST_SUBJECT, patches_in, subjects, within, without_specks
from streamer.views.camera import camera_change
from streamer.views.change import COLUMNS, PATCHES, ROWS
from streamer.views.comparisons import PLAIN, Layers, Stabiliser
from streamer.views.edges import textured
from streamer.views.filters import dilated
from streamer.views.frames import LARGEST_OVERLAY, RATE, Frame, Overlay, RecentFrames, far_apart, sustained
from streamer.views.restlessness import Restlessness

# The share of a box that moves if the thing in it does.
MOVING_SHARE = 0.25
# A plain thing shows only at its edges, which are a smaller share, but reach across the box both ways.
OUTLINE_SHARE, OUTLINE_EXTENT = 0.08, 0.7
MOST_FAINT = 2
# Where more of the picture moves, faint changes are its shadows and reflections.
BUSY = 0.03
# In patches: so is what stirs this near to where a subject passes.
TRAIL = 4


@dataclass(frozen=True)
class Amount(Mean, kind="activity.amount"):
    """Of what `Activity` says, classifiers see only the mean amount."""

    def slice(self, descriptors: Array) -> Array:
        return super().slice(descriptors[:, :1])


@dataclass(frozen=True, kw_only=True)
class Activity(View, kind="activity"):
    """One row a second, which `Changes.of` reads."""

    medium: ClassVar[Medium] = "motion"
    encoder: Encoder = dataclasses.field(default_factory=Amount)

    def start(self, runtime: Runtime) -> Describe:
        return _Watcher().describe


@dataclass(frozen=True)
class Changes:
    """What `Activity` says of one second."""

    amount: float
    """The share of the picture that moves."""
    camera_moves: bool
    """The camera pans, zooms or is carried. A shaking pole does not count."""
    cut: bool
    """The picture became another one at once."""
    moving: Array
    """Bool (ROWS, COLUMNS): the patches that move in the middle of the second."""
    stirring: Array
    """Likewise, those that change too faintly or slowly to count as moving."""

    @classmethod
    def of(cls, descriptors: Array) -> "Changes":
        row = descriptors[0]
        return cls(float(row[0]), bool(row[1]), bool(row[2]), *row[3:].reshape(2, ROWS, COLUMNS) > 0)

    def row(self) -> Array:
        return np.concatenate(
            [[self.amount, self.camera_moves, self.cut], self.moving.ravel(), self.stirring.ravel()], dtype=np.float32
        )[None]

    @property
    def regions(self) -> list[Region]:
        """Every place that changes as a subject would, largest first and faint last. None while the camera moves."""
        if self.camera_moves:
            return []
        faint = subjects(self.stirring)[:MOST_FAINT]
        return [blob.region for blob in [*subjects(self.moving), *faint]]

    def moves(self, box: Region, others: Iterable[Region] = ()) -> bool:
        """Whether the thing in `box` itself moves. What moves in the boxes of `others`, in front of it, is not it."""
        inside = patches_in(box)
        own = inside.copy()
        for other in others:
            own &= ~patches_in(other, margin=1)
        judged = own if 3 * own.sum() >= inside.sum() else inside
        moving = self.moving & judged
        if not moving.any():
            return False
        share = moving.sum() / judged.sum()
        outlined = all(_extent(moving, axis) >= OUTLINE_EXTENT * _extent(judged, axis) for axis in (0, 1))
        return bool(share >= MOVING_SHARE or (outlined and share >= OUTLINE_SHARE))


class _Watcher:
    def __init__(self) -> None:
        self._recent, self._overlay = RecentFrames(), Overlay()
        self._stabiliser, self._restlessness = Stabiliser(), Restlessness()
        self._layers: dict[int, Layers] = {}
        self._reached = math.inf

    def describe(self, second: Second) -> Array:
        first = self._recent.tick
        middle = first + len(second.frames[RATE]) // 2
        pairs = list(self._recent.take(second.frames[RATE]))
        frames = self._recent.frames
        self._layers = {
            frame.tick: self._layers.get(frame.tick) or Layers(frame, frames[max(number - 2, 0) : number])
            for number, frame in enumerate(frames)
        }
        for earlier, later in pairs:
            later.change = self._stabiliser.compare(self._layers[earlier.tick], self._layers[later.tick])
        if second.start > self._reached + 0.5:  # a second was skipped, and the frames before it are out of date
            pairs = [pair for pair in pairs if pair[0].tick >= first]
        self._reached = second.end
        return self._judge(pairs, middle).row()

    def _judge(self, pairs: list[tuple[Frame, Frame]], middle: int) -> Changes:
        nothing = np.zeros((ROWS, COLUMNS), bool)
        sides = [(a, b, a.change, b.change) for a, b in pairs if a.change is not None and b.change is not None]
        if not sides:
            return Changes(0.0, False, False, nothing, nothing)
        frames, laters, before, after = zip(*sides, strict=True)
        ahead = np.array(after)
        # A patch moves if it differs both from before and from after.
        twice = np.minimum(before, ahead)
        touched = ahead[:, PLAIN, 0].max(axis=0) > 1
        if (clock := self._overlay.update(touched)).any():
            twice *= ~dilated(within(touched, dilated(clock)))  # the end of something larger is no clock
        changed = twice[:, PLAIN, 0] > 1
        detail = textured(self._layers[frames[-1].tick].plain)
        camera_moves, cut = camera_change(twice, ahead, detail, drifting=self._stabiliser.drifting)
        if camera_moves:
            self._stabiliser.note_travel()
        if camera_moves or cut:
            self._restlessness = Restlessness()
        moving, stirring = (
            (changed, nothing) if camera_moves else self._restlessness.judge(twice[:, :, 0], twice[:, :, 1])
        )
        moving = without_specks(moving, SMALLEST_SUBJECT)
        counts = zip(np.count_nonzero(moving, axis=(1, 2)).tolist(), map(far_apart, frames, laters), strict=True)
        count = sustained([0 if sparse and count < LARGEST_OVERLAY else count for count, sparse in counts])
        if count > BUSY * PATCHES or self._stabiliser.shaken_at >= frames[0].tick - RATE:
            stirring = nothing
        elif count:
            stirring = stirring & ~dilated(moving.max(axis=0), TRAIL)
        nearest = min(range(len(frames)), key=lambda number: abs(frames[number].tick - middle))
        around = moving[max(nearest - 1, 0) : nearest + 2] if len(frames) > RATE // 2 else moving[nearest, None]
        return Changes(count / PATCHES, camera_moves, cut, around.max(axis=0) if count else nothing, stirring)


def _extent(mask: Array, axis: int) -> int:
    return int(np.ptp(np.flatnonzero(mask.any(axis=axis)))) + 1
