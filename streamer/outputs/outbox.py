"""Delivers records in order from a thread of its own, so that a receiver that is down or slow holds nothing up."""

import logging
import threading
import time
from collections import deque
from dataclasses import dataclass

from streamer.events.records import AlertPicture, Header, Record, Status, Summary, to_dict
from streamer.outputs.log import to_json
from streamer.outputs.sink import Sink

log = logging.getLogger(__name__)

CAPACITY = 10_000
MOST_PICTURE_BYTES = 32 << 20
FIRST_RETRY, LONGEST_RETRY = 0.25, 5.0
# How long closing waits for the next delivery, and how long in all once the run has been told to stop.
DRAIN_TIMEOUT, DRAIN_TIMEOUT_ON_STOP = 5.0, 0.5


@dataclass
class Message:
    source: str
    json: str
    jpeg: bytes = b""


class Unreachable(Exception):
    """The record may yet be delivered. The message says what happened, and holds no secret."""


class Refused(Exception):
    """The record will never be accepted."""


class Outbox(Sink):
    """A subclass defines `deliver`. When the queue is full, its oldest record is dropped and counted.

    Each record gains its `run`, which with `source` and `id` lets a receiver recognise one that came twice.
    """

    amends = (Status, Summary)
    name: str
    """Its key in the records' `undelivered` and `given_up`."""

    def __init__(self, receiver: str, stop: threading.Event) -> None:
        self._receiver, self._stop = receiver, stop
        self._run = ""
        self._queue: deque[Message] = deque()
        self._pictures: dict[str, bytes] = {}
        self._illustrated: deque[Message] = deque()
        """Those in the queue that have a picture."""
        self._picture_bytes = 0
        self._sending: Message | None = None
        self._dropped = 0
        self._down = self._closed = False
        self._last_warning: str | None = None
        self._delivered_at = 0.0
        self._changed = threading.Condition()
        self._retry_now = threading.Event()
        threading.Thread(target=self._work, name="streamer-outbox", daemon=True).start()

    @property
    def undelivered(self) -> int:
        """The records that were dropped, and those that wait for a receiver that is down."""
        with self._changed:
            return self._dropped + (self._waiting if self._down else 0)

    def amend(self, record: Record) -> None:
        assert isinstance(record, Status | Summary)
        with self._changed:
            record.undelivered = (record.undelivered or {}) | {self.name: self.undelivered}
            record.given_up = (record.given_up or {}) | {self.name: self._dropped}

    def deliver(self, message: Message) -> None:
        """Return once the receiver has it. Raises Unreachable or Refused."""
        raise NotImplementedError

    def write(self, record: Record) -> None:
        if isinstance(record, Status):  # these come all the time, and would push events out of a full queue
            return
        if isinstance(record, AlertPicture):
            self._pictures[record.source] = record.jpeg
            return
        if isinstance(record, Header):
            self._run = record.run
        text = to_json(to_dict(record) | ({"run": self._run} if self._run else {}))
        message = Message(record.source, text, self._pictures.pop(record.source, b""))
        with self._changed:
            if len(self._queue) == CAPACITY:
                self._take_oldest()
                self._dropped += 1
                if self._dropped % CAPACITY == 1:
                    log.warning("%s: %d records are waiting; dropping the oldest", self._receiver, CAPACITY)
            self._queue.append(message)
            if message.jpeg:
                self._illustrated.append(message)
                self._picture_bytes += len(message.jpeg)
            while self._picture_bytes > MOST_PICTURE_BYTES:  # the oldest records go without their pictures
                oldest = self._illustrated.popleft()
                self._picture_bytes, oldest.jpeg = self._picture_bytes - len(oldest.jpeg), b""
            self._changed.notify_all()

    def close(self) -> None:
        """Deliver what is left for as long as the receiver keeps up, and say what it did not get."""
        self._retry_now.set()
        with self._changed:
            began = self._delivered_at = time.monotonic()
            while self._waiting and time.monotonic() < self._deadline(began):
                self._changed.wait(0.05)
            self._dropped += self._waiting
            self._queue.clear()
            self._sending, self._closed = None, True
            self._changed.notify_all()
        if self._dropped:
            log.warning("%s: %d records were not delivered", self._receiver, self._dropped)

    def _take_oldest(self) -> Message:
        if (message := self._queue.popleft()).jpeg:
            self._picture_bytes -= len(self._illustrated.popleft().jpeg)
        return message

    def _deadline(self, began: float) -> float:
        if self._stop.is_set():
            return began if self._down else began + DRAIN_TIMEOUT_ON_STOP
        return self._delivered_at + DRAIN_TIMEOUT

    @property
    def _waiting(self) -> int:
        return len(self._queue) + (self._sending is not None)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closed)
                if self._closed:
                    return
                message = self._sending = self._take_oldest()
            accepted = self._deliver_with_backoff(message)
            with self._changed:
                self._dropped += not accepted and not self._closed
                self._sending, self._down, self._delivered_at = None, False, time.monotonic()
                self._changed.notify_all()

    def _deliver_with_backoff(self, message: Message) -> bool:
        pause = FIRST_RETRY
        while not self._closed:
            try:
                self.deliver(message)
            except Refused as error:
                self._warn_once(f"{error}; such records are dropped")
                break
            except Unreachable as error:
                self._warn_once(f"{error}; records will wait")
                self._down = True
                if self._retry_now.wait(pause):
                    time.sleep(FIRST_RETRY)
                pause = min(2 * pause, LONGEST_RETRY)
            else:
                if self._down:
                    log.info("%s: delivering again", self._receiver)
                    self._last_warning = None
                return True
        return False

    def _warn_once(self, warning: str) -> None:
        if warning != self._last_warning and not self._closed:
            log.warning("%s: %s", self._receiver, warning)
        self._last_warning = warning
