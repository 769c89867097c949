"""One run over everything that the user named: files, folders, streams and devices."""

import contextlib
import logging
import threading
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from streamer import pipeline
from streamer.errors import UsageError
from streamer.events.records import Record, new_run_id
from streamer.live.locations import is_stream
from streamer.plan import Plan
from streamer.settings import Settings
from streamer.sources import find_files

if TYPE_CHECKING:
    from streamer.live.watch import Watch
    from streamer.media.live.source import Tap

# Workers take about as long to start as this many short clips take to annotate.
FILES_WORTH_WORKERS = 12


class Run:
    """Checks the settings and finds the files at once, raising UsageError or ModelError. Nothing is opened yet."""

    def __init__(
        self,
        locations: Iterable[str | Path],
        settings: Settings,
        *,
        transport: str | None = None,
        cluster: str | None = None,
    ) -> None:
        locations, run = list(locations), new_run_id()
        if not locations or "" in locations:
            raise UsageError("a source is needed, and its name cannot be empty")
        streams = [location for location in locations if isinstance(location, str) and is_stream(location)]
        self.files = find_files(location for location in locations if location not in streams)
        self.plan = Plan(settings, run=run)
        """The plan of the files. Each stream has its own, in `plans`."""
        self.cluster = cluster
        self._watch: Watch | None = None
        if streams:
            from streamer.live import watch

            self._watch = watch.Watch(streams, settings, run=run, transport=transport)
        self.plans = self._watch.plans if self._watch else {}
        self.endless = bool(self._watch and self._watch.endless)
        if settings.subtitles and len(self.files) + len(self.plans) > 1:
            raise UsageError("--subtitles goes with one source; for several, put each file's .srt or .vtt beside it")
        if settings.subtitles and not self.plan.needs.text:
            logging.getLogger(__name__).warning("no concept here reads text, so --subtitles needs --keywords to matter")
        if cluster and streams:
            raise UsageError("--cluster takes files, not streams or devices")

    @property
    def concepts(self) -> list[str]:
        plans = [*[self.plan] * bool(self.files), *self.plans.values()]
        return list(dict.fromkeys(name for plan in plans for name in plan.concepts))

    @property
    def side_by_side(self) -> bool:
        """Whether the files are worth spreading over workers."""
        return self.cluster is not None or (len(self.files) >= FILES_WORTH_WORKERS and self.plan.settings.jobs != 1)

    def records(
        self,
        *,
        stop: threading.Event | None = None,
        observers: Sequence[pipeline.Observer] = (),
        taps: Sequence["Tap"] = (),
    ) -> Generator[Record, None, None]:
        """Give the files' records in order, and those of all streams as they arise. Setting `stop` ends it early."""
        stop = stop or threading.Event()
        files = self._file_records(stop, observers)
        if self._watch is None:
            return files
        return self._watch.records(stop=stop, observers=observers, taps=taps, besides=files if self.files else None)

    def _file_records(
        self, stop: threading.Event, observers: Sequence[pipeline.Observer]
    ) -> Generator[Record, None, None]:
        if self.side_by_side and not observers:
            from streamer.batch import annotate_files

            with contextlib.closing(annotate_files(self.files, self.plan, cluster=self.cluster, stop=stop)) as done:
                for _, records in done:
                    yield from records
            return
        for file in self.files:
            if not stop.is_set():
                yield from pipeline.run(file.source(self.plan.settings), self.plan, stop=stop, observers=observers)
