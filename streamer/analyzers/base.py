"""The interface of an analyzer: one thing that is computed from a source's seconds, beside the others."""

from collections.abc import Iterable, Sequence
from typing import Self

from streamer.config.settings import Settings
from streamer.events.records import Header, Kinds, Record, Status, Summary
from streamer.media.second import DecodeRequirements, Second, TimedPicture
from streamer.sources.base import SourceInfo
from streamer.views.base import View


class Analysis:
    """An analyzer's state for one source. It knows nothing of threads, files or cameras."""

    needs = DecodeRequirements()
    views: Sequence[View] = ()
    """Those that it runs every second. For a file, they are extracted ahead of it, into `Second.described`."""
    skips_busy_seconds = False
    """Whether it asks for that in a file. An analysis with a `picture_rate` or `miniatures` prevents it."""

    def push(self, second: Second) -> Iterable[Record]:
        raise NotImplementedError

    def prepare(self, second: Second) -> None:
        """A live source may show the next second's picture and frames early, so that `push` has less left to do."""

    def push_picture(self, picture: TimedPicture) -> Iterable[Record]:
        """Called only if `needs` has a `picture_rate`."""
        return ()

    def flush(self, end: float, reason: str) -> Iterable[Record]:
        """Close whatever is open: the seconds break off at `end`, for the reason "gap", "stopped" or "ended"."""
        return ()

    def switch(self, analyzers: Sequence["Analyzer"]) -> Iterable[Record]:
        """From the next second on, use the models of its own kind among `analyzers`."""
        return ()

    def amend(self, record: Status | Summary) -> None:
        """Add its own figures."""


class Analyzer:
    """What all sources with the same settings share, such as loaded models."""

    @classmethod
    def create(cls, settings: Settings, run: str) -> Self | None:
        """None if `settings` do not call for it. Raises UsageError or ModelError."""
        return cls()

    def describe(self, header: Header) -> None:
        """Add the models and settings that its results depend on."""

    def warm_up(self) -> None:
        """Download and load now what would otherwise fail or stall in the middle of a source."""

    def fetch(self) -> None:
        """As much of `warm_up` as a file needs. It can wait while networks load, and may never use some."""
        self.warm_up()

    def start(self, source: SourceInfo, wanted: Kinds) -> Analysis | None:
        """`wanted` are the kinds of record that some sink takes. None if it has nothing to do for this source."""
        raise NotImplementedError
