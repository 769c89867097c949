"""Runs several streams and devices at once, each on its own thread, and merges their records."""

import contextlib
import functools
import itertools
import logging
import queue
import threading
import time
import traceback
from collections.abc import Generator, Iterable, Sequence

from streamer import pipeline
from streamer.errors import SourceError, StreamerError, UsageError
from streamer.events.records import Record, error_record, new_run_id
from streamer.live.cameras import Camera, find_cameras
from streamer.live.keys import redact_given
from streamer.live.locations import Url
from streamer.live.opening import may_be_endless, open_source
from streamer.live.warmup import warm_up
from streamer.media.live.feed import POLL
from streamer.media.live.source import Tap
from streamer.media.threads import MediaThread, is_cancelled
from streamer.plan import Plan
from streamer.settings import Settings

log = logging.getLogger(__name__)

RECORDS_AHEAD = 1000
# How long sources get to close their events once they are told to stop.
WINDING_UP = 1.5


class Watch:
    """The streams, devices and cameras files in `locations`. Raises UsageError or ModelError before any is opened."""

    def __init__(
        self, locations: Iterable[str], settings: Settings, *, run: str | None = None, transport: str | None = None
    ) -> None:
        self._cameras = find_cameras(locations, settings, transport)
        run = run or new_run_id()
        self.plans = {camera.name: _plan(camera, settings, run) for camera in self._cameras}
        """By source name."""
        self.endless = any(may_be_endless(camera.location) for camera in self._cameras)
        """False if all are plainly downloads."""

    def records(
        self,
        *,
        stop: threading.Event | None = None,
        observers: Sequence[pipeline.Observer] = (),
        taps: Sequence[Tap] = (),
        besides: Generator[Record, None, None] | None = None,
    ) -> Generator[Record, None, None]:
        """Give all sources' records as they arise, until they have ended, `stop` is set or the generator is closed.

        Observers and taps are called on their source's thread. The records of `besides` are merged in.
        """
        halt = threading.Event()
        sources = [self._run(camera, halt, observers, taps) for camera in self._cameras]
        return _merge([*sources, besides] if besides else sources, stop or halt, halt)

    def _run(
        self, camera: Camera, halt: threading.Event, observers: Sequence[pipeline.Observer], taps: Sequence[Tap]
    ) -> Generator[Record, None, None]:
        plan = self.plans[camera.name]
        try:
            warm_up(plan)
            source = open_source(camera, halt, taps)
            with contextlib.closing(pipeline.run(source, plan, stop=halt, observers=observers)) as records:
                for record in records:
                    # A live log holds many runs, and each counts its events from 1.
                    yield record | {"run": plan.run} if source.live and "id" in record else record
        except SourceError as error:
            yield error_record(camera.name, str(error))
        except (StreamerError, OSError):
            raise
        except Exception as error:  # a fault that one camera brings out must not end the others
            given = [camera.location.address] if isinstance(camera.location, Url) else []
            log.debug("%s failed\n%s", camera.name, redact_given(traceback.format_exc(), given))
            yield error_record(camera.name, redact_given(f"internal error: {type(error).__name__}: {error}", given))


def _plan(camera: Camera, shared: Settings, run: str) -> Plan:
    try:
        return Plan(camera.settings, run=run)
    except UsageError as error:
        raise UsageError(str(error) if camera.settings == shared else f"camera {camera.name!r}: {error}") from None


def _merge(
    sources: Sequence[Generator[Record, None, None]], stop: threading.Event, halt: threading.Event
) -> Generator[Record, None, None]:
    ready: queue.SimpleQueue[Record | Exception | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def forward(records: Generator[Record, None, None]) -> None:
        try:
            with contextlib.closing(records):
                for record in itertools.takewhile(lambda _: not abandoned.is_set(), records):
                    while ready.qsize() > RECORDS_AHEAD and not is_cancelled() and not abandoned.wait(POLL):
                        pass
                    ready.put(record)
        except Exception as error:
            ready.put(error)
        finally:
            ready.put(None)

    threads = [MediaThread("analysis", functools.partial(forward, one), halt.set) for one in sources]
    running, deadline, failure = len(threads), None, None
    try:
        while running:
            if deadline is None and (failure or stop.is_set()):
                halt.set()
                deadline = time.monotonic() + WINDING_UP
            try:
                entry = ready.get(timeout=POLL)
            except queue.Empty:
                if deadline is not None and time.monotonic() > deadline:
                    break
                continue
            if entry is None:
                running -= 1
            elif isinstance(entry, Exception):
                failure = failure or entry
            else:
                yield entry
        if failure:
            raise failure
    finally:
        halt.set()
        abandoned.set()
        deadline = deadline or time.monotonic() + WINDING_UP
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))
