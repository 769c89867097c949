"""The second level of the Python API, for programs that already have frames and samples."""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from streamer.analysis import Analysis
from streamer.errors import UsageError
from streamer.events.records import Record
from streamer.media.picture import Picture
from streamer.media.sound import SoundConverter
from streamer.media.source import Facts, Item
from streamer.media.timeline import LONGEST_HOLD, Timeline
from streamer.parts import Array
from streamer.plan import Plan
from streamer.settings import Settings


@dataclass(frozen=True)
class Update:
    """Where the analysis stands after a push."""

    time: float | None
    """The middle of the latest window, 1.5 to 2.5 s behind what has been pushed. None until there is one."""
    scores: dict[str, float]
    active: frozenset[str]
    """The concepts that are detected in that window, or were within `pad` seconds before it."""
    records: list[Record]
    """The log records that this push gave rise to."""


class Annotator:
    """Annotates frames and samples as they are pushed, in chunks of any size. Use it from one thread at a time.

    Give `sample_rate` if sound will be pushed, and `pictures=False` if frames will not. Sound and frames may run up to
    a minute apart. Other keywords are the fields of `Settings`.
    """

    def __init__(
        self, *, name: str = "frames", sample_rate: int | None = None, pictures: bool = True, **settings: Any
    ) -> None:
        self._plan = plan = Plan(Settings(**settings))
        for option in ("speech", "subtitles", "duration", "hwaccel"):
            if getattr(plan.settings, option):
                raise UsageError(f"{option} applies to streamer.annotate, not to an Annotator")
        self._sample_rate = sample_rate
        self._timeline = Timeline(plan.needs, sound_patience=LONGEST_HOLD)
        self._timeline.expect_sound &= sample_rate is not None
        self._timeline.expect_picture &= pictures
        plan.fetch_networks()
        self._sound = SoundConverter(batch=0.0)
        self._analysis = Analysis(plan, name, Facts(), live=False)
        self._unreported = [self._analysis.header()]
        self._frame_time: float | None = None
        self._closed = self._warned = False

    def push_frame(self, frame: Array, time: float, *, order: Literal["rgb", "bgr"] = "rgb") -> Update:
        """Take uint8 (height, width, 3) or grey (height, width), shown `time` seconds after the start."""
        self._check(time)
        if frame.dtype != np.uint8 or not frame.size or not (frame.ndim == 2 or frame.shape[2:] == (3,)):
            raise UsageError(f"a frame is uint8 (height, width, 3) or (height, width), not {frame.dtype} {frame.shape}")
        if self._frame_time is not None and time < self._frame_time:
            raise UsageError(f"frames must come in order, but {time} s follows {self._frame_time} s")
        step = 0.04 if self._frame_time is None else min(time - self._frame_time, 1.0)
        self._frame_time = time
        self._timeline.add_picture(Picture.from_array(frame, order=order), time, step)
        return self._advance(self._timeline.closed())

    def push_sound(self, samples: Array, time: float | None = None) -> Update:
        """Take (count,) or (count, channels) floats from -1 to 1, or integers. By default they follow the last."""
        self._check(time or 0.0)
        if self._sample_rate is None:
            raise UsageError("to push sound, make the Annotator with its sample_rate")
        if samples.dtype.kind not in "fi" or samples.ndim not in (1, 2) or samples.shape[1:] > (64,):
            raise UsageError(f"sound is signed (count,) or (count, channels), not {samples.dtype} {samples.shape}")
        if len(samples) and self._plan.needs.sound:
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
        if not 0 <= time < math.inf:
            raise UsageError(f"a time is in seconds from the start, not {time}")

    def _advance(self, items: Iterable[Item]) -> Update:
        records, self._unreported = self._unreported, []
        for item in items:
            records += self._analysis.push(item)
        if self._closed:
            records += self._analysis.finish(stopped=False, problem=None)
        if self._timeline.late_seconds and not self._warned:
            self._warned = True
            logging.getLogger(__name__).warning("sound or frames came over a minute late, and were left out")
        window = self._analysis.window
        if window is None:
            return Update(None, {}, frozenset(), records)
        events, pad = self._analysis.open_events, self._plan.settings.pad
        active = frozenset(name for name, event in events.items() if event.detected_until + pad > window.start)
        return Update(window.end - 0.5, {name: s.probability for name, s in window.scores.items()}, active, records)
