"""Shots: the stretches between cuts, fades and dissolves."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from streamer.analyzers.base import Analysis, Analyzer
from streamer.analyzers.transitions import CONTEXT, Measures, find_transitions, measure
from streamer.config.settings import Settings
from streamer.events.records import Header, Kinds, Shot, rounded
from streamer.media.second import DecodeRequirements, Second
from streamer.media.timeline import TOLERANCE
from streamer.sources.base import SourceInfo

# So many seconds are searched at once, with CONTEXT on both sides.
STRIDE = 10.0
LEAST_CONTEXT_FRAMES, FASTEST_RATE = 4, 240


class ShotAnalyzer(Analyzer):
    def __init__(self, settings: Settings, run: str) -> None:
        self.settings, self.run = settings, run

    @classmethod
    def create(cls, settings: Settings, run: str) -> Self | None:
        return cls(settings, run) if settings.shots else None

    def describe(self, header: Header) -> None:
        header.settings = {"pad": self.settings.pad, "gap": self.settings.gap, "thresholds": {}} | header.settings
        header.settings["shots"] = True

    def start(self, source: SourceInfo, wanted: Kinds) -> Analysis:
        return _ShotAnalysis(self.run if source.live else None, self.settings.duration or math.inf)


class _ShotAnalysis(Analysis):
    needs = DecodeRequirements(picture=True, miniatures=True)

    def __init__(self, run: str | None, limit: float) -> None:
        self._run, self._limit = run, limit
        self._count = 0
        self._reset()

    def _reset(self) -> None:
        self._parts: list[Measures] = []
        self._times: list[float] = []
        self._searched = 0
        self._end = 0.0
        self._open: Shot | None = None

    def push(self, second: Second) -> Iterator[Shot]:
        if not (frames := [frame for frame in second.miniatures if frame.time < self._limit - TOLERANCE]):
            return
        pixels = np.stack([frame.pixels for frame in frames])
        self._parts.append(measure(pixels, self._parts[-1].pixels[-1] if self._parts else pixels[0]))
        self._times += [frame.time for frame in frames]
        self._end = frames[-1].time + frames[-1].duration
        self._open = self._open or Shot(id=0, start=rounded(max(frames[0].time, 0)), end=0, run=self._run)
        rate = self._rate()
        context = max(round(CONTEXT * rate), LEAST_CONTEXT_FRAMES)
        if (until := len(self._times) - context) - self._searched >= STRIDE * rate:
            yield from self._search(until)
            dropped = max(until - context, 0)
            self._parts = [Measures(*(column[dropped:] for column in self._parts[0]))]
            self._times, self._searched = self._times[dropped:], until - dropped

    def flush(self, end: float, reason: str) -> Iterator[Shot]:
        if self._open:
            yield from self._search(len(self._times))
            yield self._close(min(self._end, end if reason == "gap" else self._limit))
        self._reset()

    def _rate(self) -> float:
        span = self._times[-1] - self._times[0]
        return min((len(self._times) - 1) / span, FASTEST_RATE) if span > 0 else FASTEST_RATE

    def _search(self, until: int) -> Iterator[Shot]:
        self._parts = [Measures(*map(np.concatenate, zip(*self._parts, strict=True)))]
        times = [rounded(max(time, 0)) for time in (*self._times, self._end)]
        for found in find_transitions(self._parts[0], self._rate(), range(self._searched, until)):
            assert self._open
            if times[found.middle] > self._open.start:
                if self._open.during and times[found.first] < self._open.during[1] and found.kind == "dissolve":
                    continue  # the last search found it, a little earlier
                yield self._close(times[found.middle])
                self._open = Shot(id=0, start=times[found.middle], end=0, run=self._run)
            self._open.transition = found.kind
            self._open.during = None if found.kind == "cut" else [times[found.first], times[found.after]]

    def _close(self, end: float) -> Shot:
        assert self._open
        self._count += 1
        self._open.id, self._open.end = self._count, max(rounded(end), self._open.start)
        return self._open
