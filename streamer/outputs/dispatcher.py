"""Hands a run's records to all its sinks, so that none can hold up another, or the exit."""

import logging
import threading
import time
from collections import deque
from typing import Self

from streamer.errors import StreamerError
from streamer.events.records import Header, Kinds, Record
from streamer.outputs.sink import Sink

log = logging.getLogger(__name__)

CAPACITY = 50_000
POLL = 0.02
# How long the end of a live run waits for a reader that takes nothing, and any run in all once it is told to stop.
DRAIN_TIMEOUT, DRAIN_TIMEOUT_ON_STOP = 5.0, 0.4


class Dispatcher:
    """Owns the sinks that are added. Each is written to and closed on a thread of its own, in order.

    When a sink is CAPACITY records behind, files wait for it. Cameras cannot, so in a run with one its oldest records
    are dropped. A sink's StreamerError is logged and sets `failed`; any other error ends the run.
    """

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._workers: list[_Worker] = []
        self._live = False

    @property
    def failed(self) -> bool:
        """Whether something could not be written."""
        return any(worker.failed for worker in self._workers)

    @property
    def takes(self) -> Kinds:
        return tuple(kind for worker in self._workers for kind in worker.sink.takes + worker.sink.amends)

    def add(self, sink: Sink) -> None:
        self._workers.append(_Worker(sink))

    def send(self, record: Record) -> None:
        self._raise_error()
        self._live |= isinstance(record, Header) and record.live
        for worker in self._workers:
            if type(record) in worker.sink.amends:
                worker.sink.amend(record)
        for worker in self._workers:
            if type(record) in worker.sink.takes:
                while len(worker.queue) >= CAPACITY and worker.running and not (self._live or self._stop.is_set()):
                    time.sleep(POLL)
                worker.put(record, drop_oldest=self._live)

    def has_written(self, source: str) -> bool:
        """Whether no sink failed on `source`, once all have caught up but for those that wait for a reader."""
        for worker in self._workers:
            while worker.running and not worker.idle.wait(POLL) and worker.sink.blocked_for() < POLL:
                pass
        self._raise_error()
        return not any(source in worker.failed_sources for worker in self._workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        finished = error is None and not self._stop.is_set()
        if error:
            self._stop.set()
        for worker in self._workers:
            worker.end(commit=finished)
        stopped_at = time.monotonic()
        while running := [worker for worker in self._workers if worker.running]:
            running[0].thread.join(POLL)
            if not self._stop.is_set():
                stopped_at = time.monotonic()
            overdue = time.monotonic() - stopped_at > DRAIN_TIMEOUT_ON_STOP
            for worker in running:
                # Only one that waits for a reader is left behind: a thread inside FFmpeg would crash the exit.
                blocked = worker.sink.blocked_for()
                if (overdue and blocked) or (self._live and blocked > DRAIN_TIMEOUT):
                    worker.abandon()
        if error is None:
            self._raise_error()

    def _raise_error(self) -> None:
        for worker in self._workers:
            if worker.error:
                raise worker.error


class _Worker:
    def __init__(self, sink: Sink) -> None:
        self.sink = sink
        self.queue: deque[Record] = deque()
        self.idle = threading.Event()
        self.failed = False
        self.failed_sources: set[str] = set()
        self.error: Exception | None = None
        self._dropped = 0
        self._ending = self._commit = self._abandoned = False
        self._changed = threading.Condition()
        self.thread = threading.Thread(target=self._work, name="streamer-sink", daemon=True)
        self.thread.start()

    @property
    def running(self) -> bool:
        return self.thread.is_alive() and not self._abandoned

    def put(self, record: Record, *, drop_oldest: bool) -> None:
        with self._changed:
            if dropping := drop_oldest and len(self.queue) >= CAPACITY:
                self.queue.popleft()
                self._dropped, self.failed = self._dropped + 1, True
            self.queue.append(record)
            self.idle.clear()
            self._changed.notify()
        if dropping and self._dropped == 1:
            self.sink.warn(f"{CAPACITY} records are waiting; dropping the oldest")

    def end(self, *, commit: bool) -> None:
        with self._changed:
            self._ending, self._commit = True, commit
            self._changed.notify()

    def abandon(self) -> None:
        with self._changed:
            lost = self._dropped + len(self.queue) + 1
            self.queue.clear()
            self._abandoned = self.failed = True
        self.sink.warn(f"its reader has stopped reading, so {lost} records were not written")

    def _work(self) -> None:
        try:
            with self.sink:
                while (record := self._next()) is not None:
                    try:
                        self.sink.write(record)
                    except StreamerError as error:
                        log.error("%s", error)
                        self.failed = True
                        self.failed_sources.add(record.source)
                if self._commit and not self.failed:
                    self.sink.commit()
        except Exception as error:
            self.error = error

    def _next(self) -> Record | None:
        with self._changed:
            while not self.queue and not self._ending:
                self.idle.set()
                self._changed.wait()
            return self.queue.popleft() if self.queue else None
