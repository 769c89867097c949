"""Runs several streams and devices at once, each on its own thread, and merges their records."""

import contextlib
import functools
import itertools
import logging
import queue
import threading
import time
import traceback
from collections.abc import Generator, Sequence

from streamer.config.cameras import Camera
from streamer.config.locations import Url
from streamer.config.stream_keys import redact_given
from streamer.errors import SourceError, StreamerError, UsageError
from streamer.events.records import Error, Kinds, Record
from streamer.media.threads import STOP_POLL_SECONDS, MediaThread, is_cancelled
from streamer.pipeline.pipeline import Pipeline
from streamer.sources.opening import may_be_endless, open_source

log = logging.getLogger(__name__)

RECORDS_AHEAD = 1000
# How long sources get to close their events once they are told to stop.
WINDING_UP = 1.5
# Seconds from one camera's start to the next. A first picture takes about this much of two cores.
STAGGER = 0.05


class CameraManager:
    """Raises UsageError or ModelError before any camera is opened. `shared` has the settings that they start from."""

    def __init__(self, cameras: Sequence[Camera], shared: Pipeline) -> None:
        self._cameras = cameras
        self.pipelines = {camera.name: _pipeline(camera, shared) for camera in cameras}
        self.endless = any(may_be_endless(camera.location) for camera in cameras)
        """False if all are plainly downloads."""

    def records(
        self, wanted: Kinds, stop: threading.Event, besides: Generator[Record, None, None] | None = None
    ) -> Generator[Record, None, None]:
        """Give all sources' records and those of `besides` as they arise, until they end or `stop` is set."""
        halt = threading.Event()
        sources = [self._records(camera, wanted, halt, n * STAGGER) for n, camera in enumerate(self._cameras)]
        return _merge([*sources, besides] if besides else sources, stop, halt)

    def _records(
        self, camera: Camera, wanted: Kinds, halt: threading.Event, delay: float
    ) -> Generator[Record, None, None]:
        pipeline = self.pipelines[camera.name]
        try:
            pipeline.warm_up()  # a camera's first seconds would not wait for it
            halt.wait(delay)
            yield from pipeline.records(open_source(camera, halt), wanted, halt)
        except SourceError as error:
            yield Error(source=camera.name, message=str(error))
        except (StreamerError, OSError):
            raise
        except Exception as error:  # a fault that one camera brings out must not end the others
            given = [camera.location.address] if isinstance(camera.location, Url) else []
            log.debug("%s failed\n%s", camera.name, redact_given(traceback.format_exc(), given))
            cause = redact_given(f"internal error: {type(error).__name__}: {error}", given)
            yield Error(source=camera.name, message=cause)


def _pipeline(camera: Camera, shared: Pipeline) -> Pipeline:
    try:
        return shared if camera.settings is shared.settings else Pipeline(camera.settings, shared.run)
    except UsageError as error:
        raise UsageError(f"camera {camera.name!r}: {error}") from None


def _merge(
    sources: Sequence[Generator[Record, None, None]], stop: threading.Event, halt: threading.Event
) -> Generator[Record, None, None]:
    # Not a SimpleQueue, whose timed `get` waits without end if a signal handler runs past the deadline.
    ready: queue.Queue[Record | Exception | None] = queue.Queue()
    abandoned = threading.Event()

    def forward(records: Generator[Record, None, None]) -> None:
        try:
            with contextlib.closing(records):
                for record in itertools.takewhile(lambda _: not abandoned.is_set(), records):
                    while (
                        ready.qsize() > RECORDS_AHEAD and not is_cancelled() and not abandoned.wait(STOP_POLL_SECONDS)
                    ):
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
                entry = ready.get(timeout=STOP_POLL_SECONDS)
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
