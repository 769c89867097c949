"""Takes packets off feeds as they arrive, so that a busy analysis never leaves them waiting in a socket."""

import contextlib
import functools
import math
import threading
import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Self

import av

from streamer.media.threads import MediaThread
from streamer.sources.live.codecs import following_codecs
from streamer.sources.live.feed import Feed
from streamer.sources.live.urls import reason_for

# Three seconds of a raw webcam, or a minute of a good camera. Shedding begins long before.
MAX_BYTES = 64 << 20
MAX_PACKETS = 3000


class Arrival(NamedTuple):
    packet: av.Packet
    feed: int
    time: float


class Receiver:
    """Reads each feed on a thread of its own, which closes it once the `with` block is left."""

    def __init__(self, feeds: Sequence[Feed]) -> None:
        self.ended = False
        """Whether a feed has ended. Its packets may still be waiting."""
        self.ended_at = math.inf
        self.failure: str | None = None
        self.has_waited = False
        """Whether a feed has had to wait for room."""
        self._feeds = feeds
        self._arrivals: deque[Arrival] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._released = threading.Event()

    def __enter__(self) -> Self:
        self._threads = [MediaThread("receiver", functools.partial(self._read, i)) for i in range(len(self._feeds))]
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._released.set()
            self._arrivals.clear()
            self._changed.notify_all()
        for thread in self._threads:
            thread.cancel()

    @property
    def exhausted(self) -> bool:
        return self.ended and not self._arrivals

    def get(self, timeout: float) -> Arrival | None:
        with self._changed:
            self._changed.wait_for(lambda: self._arrivals or self.ended, timeout)
            if not self._arrivals:
                return None
            arrival = self._arrivals.popleft()
            self._bytes -= arrival.packet.size
            if self.has_waited and self._is_below(0.9):
                self._changed.notify_all()
            return arrival

    def _is_below(self, share: float) -> bool:
        return self._bytes < share * MAX_BYTES and len(self._arrivals) < share * MAX_PACKETS

    def _read(self, index: int) -> None:
        with contextlib.closing(self._feeds[index]) as feed:
            try:
                for packet in following_codecs(feed.container, feed.packets()):
                    if not self._put(Arrival(packet, index, time.monotonic())):
                        break
            except (av.FFmpegError, OSError) as error:
                self.failure = reason_for(error)
            finally:
                with self._changed:
                    self.ended, self.ended_at = True, time.monotonic()
                    self._changed.notify_all()
                self._released.wait()  # the container's streams are still being decoded

    def _put(self, arrival: Arrival) -> bool:
        with self._changed:
            while not self._is_below(1.0) and not self._released.is_set():
                self.has_waited = True
                self._changed.wait()
            if self._released.is_set() or self.ended:
                return False
            self._arrivals.append(arrival)
            self._bytes += arrival.packet.size
            self._changed.notify_all()
            return True
