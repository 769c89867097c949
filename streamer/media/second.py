"""What every source delivers: its timeline, one second at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from streamer.arrays import Array

if TYPE_CHECKING:
    from streamer.config.shapes import Polygon
    from streamer.media.picture import Picture

SAMPLE_RATE = 16_000
FRAME_WIDTH, FRAME_HEIGHT = 160, 120
MINIATURE_WIDTH, MINIATURE_HEIGHT = 64, 36
# Below one step of 16-bit sound: what a muted track decodes to.
DIGITAL_SILENCE = 2e-5


def decibels(mean_square: float) -> float:
    """A sound level in dB below full scale. Digital silence is -120."""
    return round(10 * math.log10(max(mean_square, 1e-12)), 1)


class Region(NamedTuple):
    """A rectangle, in fractions of the upright picture."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(eq=False)
class Busyness:
    """What the reader of a file's seconds tells the file, before it asks for the next."""

    until: float | None = None
    """The end of the latest second, if the scene is so busy that the next may be `skipped`."""


@dataclass(frozen=True)
class DecodeRequirements:
    """What a source has to decode."""

    sound: bool = False
    picture: bool = False
    frame_rates: frozenset[int] = frozenset()
    text: bool = False
    packets: bool = False
    """Whether a live source also passes on its packets as they came."""
    picture_rate: int = 0
    """How many TimedPictures a second are wanted."""
    ignored: tuple[Polygon, ...] = ()
    """Painted grey in every picture."""
    miniatures: bool = False
    """Whether every frame is wanted, small. It goes with `picture`."""
    busyness: Busyness | None = None

    def __or__(self, other: DecodeRequirements) -> DecodeRequirements:
        return DecodeRequirements(
            self.sound or other.sound,
            self.picture or other.picture,
            self.frame_rates | other.frame_rates,
            self.text or other.text,
            self.packets or other.packets,
            max(self.picture_rate, other.picture_rate),
            self.ignored + other.ignored,
            self.miniatures or other.miniatures,
            self.busyness or other.busyness,
        )


@dataclass(frozen=True)
class Phrase:
    """Words that were said or shown between two times: a subtitle, or one recognised word."""

    text: str
    start: float
    end: float


class Miniature(NamedTuple):
    time: float
    duration: float
    pixels: Array
    """Upright RGB as uint8 (MINIATURE_HEIGHT, MINIATURE_WIDTH, 3)."""


@dataclass(frozen=True)
class Second:
    """One second of a source; the last may be shorter. What the source lacks, or no view needs, is left out."""

    start: float
    end: float
    sound: Array | None = None
    """Mono float32 samples at SAMPLE_RATE."""
    picture: Picture | None = None
    """The frame on show in the middle of the second, or in a busy scene at its start."""
    frames: Mapping[int, Array] = field(default_factory=dict)
    """For each rate, upright grey frames as uint8 (rate, FRAME_HEIGHT, FRAME_WIDTH). Frame i shows start + i / rate."""
    phrases: tuple[Phrase, ...] = ()
    """The phrases that overlap this second."""
    hurried: bool = False
    """Set by an overloaded live source: optional work is to be skipped."""
    admit: Callable[[], bool] | None = None
    """Set by a live source: waits for its turn at the costly networks, and says whether that came in time."""
    skipped: bool = False
    """Of its frames before a key frame, only the first was decoded."""
    opening: Picture | None = None
    """The frame on show at its start, if `busyness` was asked for."""
    middle: Picture | None = None
    """The frame on show in its middle, where that is not its `picture`."""
    described: Mapping[str, Array | None] = field(default_factory=dict)
    """What some views have made of this second already, by their keys."""
    miniatures: tuple[Miniature, ...] = ()
    """Each frame that begins in this second. The last second also has those of the sliver after it."""

    def has_time(self) -> bool:
        """Whether a costly network may run. Ask only when one is about to, since it may wait for other sources."""
        return not self.hurried and (self.admit is None or self.admit())

    @cached_property
    def audible(self) -> bool:
        return self.sound is not None and bool(np.abs(self.sound).max(initial=0) > DIGITAL_SILENCE)


@dataclass(frozen=True)
class TimedPicture:
    """A colour frame. It comes before its Second and does not wait for it, so that it is neither late nor kept."""

    time: float
    picture: Picture


@dataclass(frozen=True)
class EarlySecond:
    """The picture and frames of a live source's next Second, which are complete some time before its sound."""

    second: Second


@dataclass(frozen=True)
class Gap:
    """A stretch of the timeline in which nothing arrived."""

    start: float
    end: float
    reason: str


@dataclass(frozen=True)
class Outage:
    """The start of a gap in a live source. Open events close at once; the Gap follows when its end is known."""
