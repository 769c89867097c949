"""What the pipeline asks of a source."""

import contextlib
import dataclasses
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from streamer.events.records import Record, Timebase
from streamer.media.second import SAMPLE_RATE, DecodeRequirements, EarlySecond, Gap, Outage, Second, TimedPicture

Item = Second | EarlySecond | TimedPicture | Gap | Outage | Record
"""What flows from a source to its analyzers. A record is passed on to the sinks."""


@dataclass
class SourceInfo:
    """What a source has found out so far, for its header and summary. None stands for what it cannot know."""

    name: str
    live: bool = False
    path: Path | None = None
    started: datetime | None = None
    """The clock time of second 0."""
    sound: bool | None = None
    picture: bool | None = None
    subtitles: bool | None = None
    has_words: bool = False
    """Whether it is given subtitles from a file, or is transcribed."""
    duration: float | None = None
    still: bool | None = None
    timebase: Timebase | None = None
    damaged_packets: int | None = None
    gaps: int | None = None
    dropped: dict[str, int] | None = None
    problem: str | None = None
    """Why the source was not fully read."""


class Source(Protocol):
    info: SourceInfo

    def read(self, needs: DecodeRequirements) -> Iterator[Item]:
        """Give the timeline in order, with a Gap wherever seconds are left out. Raises SourceError."""
        ...


def within(items: Iterator[Item], duration: float | None) -> Generator[Item, None, None]:
    """The items up to `duration`, with the last cut off there."""
    with contextlib.closing(items):  # type: ignore[type-var]
        for item in items:
            if isinstance(item, TimedPicture) and duration is not None and item.time >= duration:
                continue
            if duration is None or not isinstance(item, Second | Gap) or item.end < duration:
                yield item
                continue
            if isinstance(item, Second) and item.sound is not None:
                samples = max(round((duration - item.start) * SAMPLE_RATE), 1)
                item = dataclasses.replace(item, sound=item.sound[:samples])
            yield dataclasses.replace(item, end=duration)
            return
