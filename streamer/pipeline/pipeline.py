"""The loop over one source. Files, streams, devices and training all take this path."""

import contextlib
import itertools
import os
import threading
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from streamer.analyzers import ANALYZERS
from streamer.analyzers.base import Analyzer
from streamer.config.settings import Settings
from streamer.config.shapes import Polygon
from streamer.errors import SourceError
from streamer.events.records import (
    FAILED,
    LOGGED,
    STOPPED,
    AlertPicture,
    Error,
    Header,
    Kinds,
    Record,
    as_json,
    new_run_id,
)
from streamer.media.ring_buffer import Packets
from streamer.media.second import DecodeRequirements, Second
from streamer.media.threads import prefetch
from streamer.networks.network import Runtime
from streamer.pipeline.alerts import AlertPictures
from streamer.pipeline.session import Session
from streamer.sources.base import Item, Source, SourceInfo, within
from streamer.speech.words import WordSources
from streamer.views.busyness import skipping_when_busy
from streamer.views.extraction import with_features

if TYPE_CHECKING:
    from streamer.sources.live.source import LiveSource

# Enough to keep the decoder busy while the networks load or a costly second is scored.
SECONDS_AHEAD = 6


class Pipeline:
    """The analyzers that `settings` call for, ready for any number of sources. Raises UsageError or ModelError."""

    def __init__(self, settings: Settings, run: str | None = None, analyzers: Sequence[Analyzer] = ()) -> None:
        self.settings, self.run = settings, run or new_run_id()
        self.analyzers = analyzers or [one for kind in ANALYZERS if (one := kind.create(settings, self.run))]
        self.header = Header(live=False, run=self.run)
        """What every source's header says of the run."""
        for analyzer in self.analyzers:
            analyzer.describe(self.header)
        for name in ("speech", "subtitles", "detector", "duration", "fast", "every_frame", "ignore"):
            if value := getattr(settings, name):
                self.header.settings[name] = as_json(value)
        self.needs = Session(self.analyzers, SourceInfo(""), LOGGED).needs
        self.needs_text = self.needs.text
        self.in_use = self
        """Set it, from any thread, to a pipeline with other models: live sources go on with those."""
        self.ignored = tuple(map(Polygon.of, settings.ignore))
        self._words = WordSources(settings)

    def warm_up(self) -> None:
        for analyzer in self.analyzers:
            analyzer.warm_up()

    def fetch(self) -> None:
        for analyzer in self.analyzers:
            analyzer.fetch()

    def files_behind(self, media: Path) -> list[Path]:
        """The files, models aside, that the result for `media` depends on."""
        subtitles = self._words.subtitles_file(media, needs_text=self.needs_text)
        return [
            path for path in (media, subtitles, Runtime.of(self.settings).detector) if path and os.path.isfile(path)
        ]

    def records(
        self, source: Source, wanted: Kinds = LOGGED, stop: threading.Event | None = None
    ) -> Generator[Record, None, None]:
        """Give one source's records. A failure of the source becomes an Error. Setting `stop` ends it early."""
        stop, info, duration = stop or threading.Event(), source.info, self.settings.duration
        session, begun = Session(self.analyzers, info, wanted), False
        pictures = AlertPictures(duration)
        try:
            with contextlib.closing(self._items(source, session, wanted, stop)) as items:
                first = [] if info.live else list(itertools.islice(items, 1))  # a file is known once it is open
                (self.warm_up if info.live else self.fetch)()
                yield session.begin(self.header)
                begun, running = True, self
                for item in itertools.chain(first, items):
                    latest = self.in_use
                    due = latest is not running and info.live and isinstance(item, Second)
                    if due and cast("LiveSource", source).require(latest.needs):
                        running = latest
                        yield from pictures.add_to(session.switch(latest.analyzers, latest.header))
                    if AlertPicture in wanted:
                        pictures.see(item)
                    yield from pictures.add_to(session.push(item))
            problem = info.problem
        except SourceError as error:
            problem = FAILED
            yield Error(source=info.name, message=str(error))
        else:
            if not info.live and session.reached == duration:
                problem = None  # what the reader met further on is of no concern
            elif not info.live and stop.is_set():
                problem = STOPPED
        if begun:
            stopped = session.reached == duration or stop.is_set()
            yield from pictures.add_to(session.finish(stopped=stopped, problem=problem))

    def _items(
        self, source: Source, session: Session, wanted: Kinds, stop: threading.Event
    ) -> Generator[Item, None, None]:
        """A file is decoded on one thread and its features are extracted on another, while the caller's analyses."""
        settings, info = self.settings, source.info
        needs = session.needs | DecodeRequirements(sound=bool(settings.speech), packets=Packets in wanted)
        needs |= DecodeRequirements(picture=AlertPicture in wanted, ignored=self.ignored)
        skips = session.skips_busy_seconds and not (info.live or settings.fast or settings.every_frame)
        read = skipping_when_busy(source, needs) if skips else source.read(needs)
        items = self._words.add(within(read, settings.duration), info, needs_text=needs.text, must_have=self.needs_text)
        if info.live:  # it has its own thread, and a queue that sheds work where these would wait
            return items

        def extracted() -> Generator[Item, None, None]:
            fetch = self.fetch if os.path.isfile(info.path or "") else None  # a mistyped name awaits no download
            with contextlib.closing(prefetch(items, SECONDS_AHEAD, stop, fetch)) as decoded:
                yield from with_features(decoded, session.views, Runtime.of(settings))

        return prefetch(extracted(), SECONDS_AHEAD, stop)
