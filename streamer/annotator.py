"""The second level of the Python API, for programs that already have frames and samples."""

import contextlib
import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any, Literal

import numpy as np

from streamer.arrays import Array
from streamer.config.phrases import GivenPhrases
from streamer.config.regions import NamedShapes
from streamer.config.schema import checked_keywords, documented
from streamer.config.settings import Settings
from streamer.errors import UsageError
from streamer.events.records import LOGGED, Counts, Event, LatestWindow, Scores, Tracks, as_json, to_dict
from streamer.media.picture import Picture
from streamer.media.sound import SoundConverter
from streamer.media.timeline import LONGEST_HOLD, Timeline
from streamer.model.file import ModelChoice
from streamer.pipeline.pipeline import Pipeline
from streamer.pipeline.session import Session
from streamer.sources.base import Item, SourceInfo

MAX_SAMPLE_RATE = 768_000
# Decoders and filters overshoot 1 a little. Far beyond it, the samples are on an integer's scale.
LOUDEST_FLOAT = 8.0


@dataclass(frozen=True)
class Update:
    """Where the analysis stands after a push."""

    time: float | None
    """The middle of the latest window, 1.5 to 2.5 s behind what has been pushed. None until there is one."""
    scores: dict[str, float]
    active: frozenset[str]
    """The concepts that are detected in that window, or were within `pad` seconds before it."""
    records: list[dict[str, Any]]
    """The log records that this push gave rise to."""
    objects: list[dict[str, Any]] = field(default_factory=list)
    """With `objects`, those in the latest frames, each with its `track`, `concept`, `box` and `zones`."""


class Annotator:
    """Annotates frames and samples as they are pushed, in chunks of any size. Use it from one thread at a time."""

    @checked_keywords
    @documented(Settings)
    def __init__(
        self,
        *,
        name: str = "frames",
        sample_rate: int | None = None,
        pictures: bool = True,
        scores: bool = False,
        model: ModelChoice | Iterable[ModelChoice] = (),
        find: GivenPhrases = (),
        concepts: str | Iterable[str] = (),
        threshold: float | Mapping[str, float] | None = None,
        pad: float = 3.0,
        gap: float = 3.0,
        moving: str | Iterable[str] = (),
        detector: str | Path | None = None,
        sounds: str | Iterable[str] = (),
        objects: str | Iterable[str] = (),
        zone: NamedShapes = (),
        line: NamedShapes = (),
        linger: float | None = None,
        ignore: str | Iterable[Any] = (),
        fast: bool = False,
        offline: bool = False,
        provider: str | None = None,
    ) -> None:
        """Give `sample_rate` if sound will be pushed, and `pictures=False` if frames will not.

        Sound and frames may run up to a minute apart. Records have `name` as their source, and with `scores`, there
        is a `scores` record for every second.
        """
        pipeline = Pipeline(Settings.select(locals()))
        if sample_rate is not None and not (isinstance(sample_rate, Real) and 1000 <= sample_rate <= MAX_SAMPLE_RATE):
            raise UsageError(f"sample_rate is in Hz, from 1000 to {MAX_SAMPLE_RATE}, not {sample_rate!r}")
        self._sample_rate = sample_rate and round(sample_rate)
        self._full_scale = _FullScale(self._sample_rate or 0)
        self._kinds, self._pad = LOGGED + (Scores,) * bool(scores), pipeline.settings.pad
        self._session = Session(pipeline.analyzers, SourceInfo(str(name)), (*self._kinds, LatestWindow, Tracks))
        self._timeline = Timeline(self._session.needs, sound_patience=LONGEST_HOLD)
        self._timeline.expect_sound &= sample_rate is not None
        self._timeline.expect_picture &= bool(pictures)
        pipeline.warm_up()
        self._ignored, self._objects = pipeline.ignored, Tracks(time=0.0, objects=[], counts=Counts())
        self._sound = SoundConverter(batch=0.0)
        self._unreported = [self._session.begin(pipeline.header)]
        self._window: LatestWindow | None = None
        self._frame_time: float | None = None
        self._closed = self._warned = False

    def push_frame(self, frame: Array, time: float, *, order: Literal["rgb", "bgr"] = "rgb") -> Update:
        """Take uint8 (height, width, 3) or grey (height, width), shown `time` seconds after the start."""
        self._check(time)
        frame, time = _array(frame, "frame"), float(time)
        if str(order).lower() not in ("rgb", "bgr"):
            raise UsageError(f"order is 'rgb' or 'bgr', not {order!r}")
        if frame.dtype != np.uint8 or not frame.size or not (frame.ndim == 2 or frame.shape[2:] == (3,)):
            raise UsageError(f"a frame is uint8 (height, width, 3) or (height, width), not {frame.dtype} {frame.shape}")
        if self._frame_time is not None and time < self._frame_time:
            raise UsageError(f"frames must come in order, but {time} s follows {self._frame_time} s")
        step = 0.04 if self._frame_time is None else min(time - self._frame_time, 1.0)
        self._frame_time = time
        picture = replace(Picture.from_array(frame, order=order.lower()), ignored=self._ignored)
        self._timeline.add_picture(picture, time, step)
        return self._advance(self._timeline.closed())

    def push_sound(self, samples: Array, time: float | None = None) -> Update:
        """Take (count,) or (count, channels) floats from -1 to 1, or integers. By default they follow the last."""
        self._check(0.0 if time is None else time)
        samples = _array(samples, "chunk of sound")
        if self._sample_rate is None:
            raise UsageError("to push sound, make the Annotator with its sample_rate")
        if samples.dtype.kind not in "fi" or samples.ndim not in (1, 2) or samples.shape[1:] > (64,):
            raise UsageError(f"sound is signed (count,) or (count, channels), not {samples.dtype} {samples.shape}")
        self._full_scale.check(samples)
        if samples.size and self._session.needs.sound:
            for converted, at in self._sound.convert_array(samples, self._sample_rate, time):
                self._timeline.add_sound(converted, at)
        return self._advance(self._timeline.closed())

    def close(self) -> Update:
        """Score what is left. The update's records end the open events and hold the summary."""
        self._check(0.0)
        self._closed = True
        for converted, at in self._sound.flush():
            self._timeline.add_sound(converted, at)
        return self._advance(self._timeline.finish())

    def _check(self, time: float) -> None:
        if self._closed:
            raise UsageError("this Annotator is closed")
        if not (isinstance(time, Real) and 0 <= float(time) < math.inf):
            raise UsageError(f"a time is in seconds from the start, not {time!r}")

    def _advance(self, items: Iterable[Item]) -> Update:
        records, self._unreported = self._unreported, []
        for item in items:
            records += self._session.push(item)
        if self._closed:
            records += self._session.finish(stopped=False, problem=None)
        if self._timeline.late_seconds and not self._warned:
            self._warned = True
            logging.getLogger(__name__).warning("sound or frames came over a minute late, and were left out")
        for record in records:
            if isinstance(record, LatestWindow):
                self._window = record
            elif isinstance(record, Tracks):
                self._objects = record
            elif isinstance(record, Event) and self._window:
                self._window.events = [event for event in self._window.events if event.id != record.id]
        logged, window = [to_dict(record) for record in records if type(record) in self._kinds], self._window
        if window is None:
            return Update(None, {}, frozenset(), logged, as_json(self._objects.objects))
        active = frozenset(event.concept for event in window.events if event.detected[1] + self._pad > window.start)
        return Update(window.end - 0.5, dict(window.scores), active, logged, as_json(self._objects.objects))


def _array(given: Any, what: str) -> Array:
    with contextlib.suppress(TypeError, ValueError):
        if (array := np.asarray(given)).ndim:
            return array
    raise UsageError(f"a {what} is a NumPy array, not {type(given).__name__}")


class _FullScale:
    """Refuses samples on another scale than their type's, which would be heard as silence or as a roar."""

    def __init__(self, rate: int) -> None:
        self._rate, self._peak, self._faint = rate, 0.0, 0

    def check(self, samples: Array) -> None:
        self._peak = max(self._peak, peak := float(np.abs(samples[np.isfinite(samples)], dtype=float).max(initial=0)))
        if samples.dtype.kind == "f":
            if peak > LOUDEST_FLOAT:
                raise UsageError(f"float samples run from -1 to 1, not to {peak:g}; divide them, or push int16")
        elif samples.itemsize > 2 and peak and self._peak <= 2.0 ** (8 * samples.itemsize - 17):
            # Real 32-bit sound is this faint for a moment at most, or is 24-bit sound with an empty low byte.
            self._faint += len(samples) * bool((samples & 0xFF).any())
            if samples.itemsize > 4 or self._faint >= self._rate:
                raise UsageError(f"{samples.dtype} samples up to {self._peak:g} are silence; if 16-bit, push int16")
