"""One source's analyses side by side: items go in, and records with the source's name and clock come out."""

import functools
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

import numpy as np
from msgspec.structs import replace

from streamer import admission
from streamer.analyzers.base import Analyzer
from streamer.blas import one_blas_thread
from streamer.events.records import GapRecord, Header, Kinds, ObjectEvent, Progress, Record, Status, Summary, rounded
from streamer.media.second import DecodeRequirements, EarlySecond, Gap, Outage, Second, TimedPicture, decibels
from streamer.sources.base import Item, SourceInfo


class Session:
    def __init__(self, analyzers: Iterable[Analyzer], source: SourceInfo, wanted: Kinds) -> None:
        self._analyses = [analysis for analyzer in analyzers if (analysis := analyzer.start(source, wanted))]
        self.needs = functools.reduce(operator.or_, (one.needs for one in self._analyses), DecodeRequirements())
        self.views = [view for analysis in self._analyses for view in analysis.views]
        needs_every_second = self.needs.picture_rate or self.needs.miniatures
        self.skips_busy_seconds = any(one.skips_busy_seconds for one in self._analyses) and not needs_every_second
        self.reached = 0.0
        self._source, self._wanted = source, wanted
        self._analysed = self._energy = 0.0
        self._samples = 0

    def begin(self, header: Header) -> Record:
        """The pipeline's `header`, with what is known of the source."""
        names = ("sound", "picture", "subtitles", "duration", "still", "timebase")
        known = {name: getattr(self._source, name) for name in names}
        if self._source.path and self._source.path.name != os.path.basename(self._source.name):
            known["path"] = str(self._source.path)  # a cameras file has named it
        return self._stamp(replace(header, live=self._source.live, start_utc=self._utc(0), **known))

    def switch(self, analyzers: Sequence[Analyzer], header: Header) -> list[Record]:
        """Go on with the models of other `analyzers`, which `header` describes."""
        closing = [record for analysis in self._analyses for record in analysis.switch(analyzers)]
        return [*map(self._stamp, closing), self.begin(header)]

    def push(self, item: Item) -> list[Record]:
        with one_blas_thread(), admission.releasing():
            return list(map(self._stamp, self._take(item)))

    def finish(self, *, stopped: bool, problem: str | None) -> list[Record]:
        """Close what is open, and sum up. `problem` says why the source was not fully read."""
        closing = list(self._flush("stopped" if stopped or problem else "ended"))
        summary = Summary(
            seconds=rounded(self.reached),
            analysed=rounded(self._analysed),
            complete=problem is None,
            problem=problem,
            sound_level=decibels(self._energy / self._samples) if self._samples else None,
            damaged_packets=self._source.damaged_packets,
            gaps=self._source.gaps,
            dropped=self._source.dropped,
        )
        return [*map(self._stamp, closing), *self.push(summary)]

    def _take(self, item: Item) -> Iterator[Record]:
        match item:
            case Second():
                yield from self._analyse(item)
            case EarlySecond(second):
                for analysis in self._analyses if second.start == self.reached else ():  # speech holds seconds back
                    analysis.prepare(second)
            case TimedPicture():
                for analysis in self._analyses:
                    yield from analysis.push_picture(item) if analysis.needs.picture_rate else ()
            case Outage():
                yield from self._flush("gap")
            case Gap():
                yield from self._flush("gap")
                self.reached = item.end
                yield GapRecord(start=rounded(item.start), end=rounded(item.end), reason=item.reason)
            case Status() | Summary():
                for analysis in self._analyses:
                    analysis.amend(item)
                yield item
            case _:
                yield item

    def _analyse(self, second: Second) -> Iterator[Record]:
        for analysis in self._analyses:
            yield from analysis.push(second)
        self.reached = second.end
        self._analysed += second.end - second.start
        level = None
        if second.sound is not None:
            self._energy += (energy := float(np.square(second.sound).sum()))
            self._samples += len(second.sound)
            level = decibels(energy / len(second.sound))
        if Progress in self._wanted:
            yield Progress(start=second.start, end=second.end, sound_level=level)

    def _flush(self, reason: str) -> Iterator[Record]:
        for analysis in self._analyses:
            yield from analysis.flush(self.reached, reason)

    def _stamp(self, record: Record) -> Record:
        record.source = self._source.name
        record.start_utc = record.start_utc or self._utc(getattr(record, "start", None))
        record.end_utc = self._utc(getattr(record, "end", None))
        if isinstance(record, ObjectEvent):
            record.time_utc = self._utc(record.time)
        return record

    def _utc(self, time: float | None) -> str | None:
        if time is None or (started := self._source.started) is None:
            return None
        return (started + timedelta(seconds=time)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
