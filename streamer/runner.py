"""The one loop from a job's records to its sinks, for every command and for Python."""

import contextlib
import threading
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path

from streamer.config.cameras import with_library_of
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings
from streamer.events.records import LOGGED, Kinds, Record, Summary, is_failure
from streamer.outputs.destinations import Destinations
from streamer.outputs.dispatcher import Dispatcher
from streamer.outputs.sink import Sink
from streamer.outputs.watchdog import watchdogs
from streamer.pipeline.job import Job


class Runner:
    """Raises UsageError or ModelError before any source or output is opened."""

    def __init__(
        self, sources: Iterable[str | Path], settings: Settings, outputs: OutputSettings, *, may_archive: bool = True
    ) -> None:
        outputs = with_library_of(sources := list(sources), outputs)
        self.job = Job(sources, settings, keeps_words=bool(outputs.library))
        self.destinations = Destinations(self.job, outputs, may_archive=may_archive)
        self.all_read = self.all_written = True

    def run(self, stop: threading.Event, sinks: Sequence[Sink] = ()) -> bool:
        """Annotate to the end. Returns whether all was read, and all was written."""
        deque(self.records(stop, [*sinks, *watchdogs(self.destinations.streams)]), maxlen=0)
        return self.all_read and self.all_written

    def records(
        self, stop: threading.Event, sinks: Sequence[Sink] = (), wanted: Kinds = LOGGED
    ) -> Generator[Record, None, None]:
        """Give the `wanted` records as they go to `sinks` and the outputs. Closing it is like setting `stop`."""
        with Dispatcher(stop) as dispatcher:
            for sink in sinks:
                dispatcher.add(sink)
            for sink in self.destinations.open(stop):
                dispatcher.add(sink)
            with contextlib.closing(self.destinations.records(wanted + dispatcher.takes, dispatcher, stop)) as records:
                try:
                    for record in records:
                        self.all_read &= not is_failure(record) or (stop.is_set() and self._was_waiting(record))
                        dispatcher.send(record)
                        if type(record) in wanted:
                            yield record
                except GeneratorExit:
                    stop.set()
                    for record in records if dispatcher.takes else ():  # the ends of events, and the summaries
                        dispatcher.send(record)
        self.all_written = not dispatcher.failed

    def _was_waiting(self, record: Record) -> bool:
        return isinstance(record, Summary) and record.source in self.job.cameras and not record.analysed
