"""A stream or device as one timeline that runs on through outages."""

import contextlib
import gc
import logging
import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import cast

import av
from av.container import InputContainer

from streamer.errors import SourceError
from streamer.media.ring_buffer import PacketBatcher
from streamer.media.second import DecodeRequirements, Gap, Outage, TimedPicture
from streamer.media.threads import STOP_POLL_SECONDS
from streamer.sources.base import Item, SourceInfo
from streamer.sources.live.connection import Connection
from streamer.sources.live.feed import PROBE_SECONDS, Attempt, Feed, Unavailable
from streamer.sources.live.health import Health
from streamer.sources.live.receiver import Arrival, Receiver
from streamer.sources.live.timing import WallClock
from streamer.sources.live.urls import reason_for

log = logging.getLogger(__name__)

FIRST_RETRY, LONGEST_RETRY = 0.25, 4.0
CONNECTING = "connecting"
# No camera delivers this many times faster than real time.
DOWNLOAD_SPEED = 5


class LiveSource:
    """Goes on from a first `attempt` to connect, until `stop` is set or the timeline reaches `duration`."""

    def __init__(
        self,
        name: str,
        attempt: Attempt,
        *,
        stop: threading.Event,
        duration: float | None = None,
        fast: bool,
    ) -> None:
        self.name = name
        self._attempt, self._stop, self._duration = attempt, stop, duration or math.inf
        self._fast, self._batcher = fast, PacketBatcher(())
        self._health, self._wall = Health(name), WallClock(attempt.began)
        self.info = SourceInfo(name, live=True, started=self._wall.started)
        self._reached = 0.0
        self._connections = 0
        self._problem: str | None = None
        self._outage: str | None = None
        """Why the present outage began."""
        self._down: str | None = CONNECTING
        """Why the latest attempt failed."""
        self._needs = self._decoded = DecodeRequirements()

    def require(self, needs: DecodeRequirements) -> bool:
        """Whether the seconds meet `needs` as well. If not, it connects again so that later ones do."""
        self._needs |= replace(needs, text=False)  # words are added to the seconds elsewhere
        return self._needs == self._decoded

    def read(self, needs: DecodeRequirements) -> Generator[Item, None, None]:
        self._needs = needs
        try:
            with contextlib.closing(self._stay_connected()) as items:
                for item in items:
                    self._health.gaps += isinstance(item, Gap)
                    self._update_info()
                    yield item
        finally:
            self._update_info()
            for feed in self._attempt.take():
                feed.close()

    def _update_info(self) -> None:
        info, health = self.info, self._health
        info.started, info.problem = self._wall.started, self._problem or health.problem
        info.damaged_packets, info.gaps, info.dropped = health.damaged, health.gaps, dict(health.dropped)

    def _stay_connected(self) -> Generator[Item, None, None]:
        pause = FIRST_RETRY
        while (yield from self._wait(self._attempt.wait)):
            reached = self._reached
            if (failure := self._attempt.failure) is None:
                try:
                    if (yield from self._receive(self._attempt.take())):
                        return
                except SourceError as error:
                    failure = error
                except av.FFmpegError as error:  # a frame that cannot be converted
                    failure = Unavailable(reason_for(error))
                gc.collect()  # PyAV's decoders and resamplers, with their frames and threads, are in cycles
            if failure is not None:
                # A camera that is starting up may refuse the right password, and a webcam may be plugged in again.
                if not isinstance(failure, SourceError if self._connections else Unavailable):
                    raise failure
                yield from self._lose(str(failure))
            pause = FIRST_RETRY if self._reached >= reached + 1 else min(2 * pause, LONGEST_RETRY)
            if not (yield from self._wait(_until(self._attempt.began + pause))):
                break
            self._attempt = self._attempt.again()
        if not self._connections:
            self._problem = f"nothing was received ({self._down})"
        yield from self._last_gap(self._outage or CONNECTING)

    def _last_gap(self, reason: str) -> Iterator[Gap]:
        if (end := min(self._now(), self._duration)) > self._reached:
            yield Gap(self._reached, end, reason)

    def _wait(self, is_over: Callable[[float], bool]) -> Generator[Item, None, bool]:
        """Give status records while unconnected. False if the run has come to its end."""
        while not self._stop.is_set() and self._now() < self._duration:
            if is_over(STOP_POLL_SECONDS):
                return not self._stop.is_set()  # stopping interrupts an attempt, which has not failed
            if self._health.status_is_due:
                yield self._health.status(self._now(), self._down)
        return False

    def _now(self) -> float:
        return max(time.monotonic() - self._wall.origin, self._reached)

    def _lose(self, reason: str) -> Iterator[Item]:
        was_connected, changed = self._down is None, reason != self._down
        self._down, self._outage = reason, self._outage or reason
        if was_connected:
            yield Outage()
        if changed:
            log.warning("%s: %s; trying again", self.name, reason)
            yield self._health.status(self._reached if was_connected else self._now(), reason)

    def _receive(self, feeds: list[Feed]) -> Generator[Item, None, bool]:
        """Give all that one connection brings. True if the source has ended for good."""
        feed, opened = feeds[0], time.monotonic()
        if feed.recording and self._connections:  # a live playlist was finished, and would now play from its start
            feed.close()
            yield from self._last_gap("the stream ended")
            return True
        with Receiver(feeds) as receiver:
            connection, breakdown, heard = None, None, [opened] * len(feeds)
            while not (self._stop.is_set() or receiver.exhausted or breakdown):
                if arrival := receiver.get(STOP_POLL_SECONDS):
                    heard[arrival.feed] = arrival.time
                    container = cast(InputContainer, arrival.packet.stream.container)
                    if container is not feeds[arrival.feed].container:  # see following_codecs
                        feeds = [Feed(container, in_bursts=feed.in_bursts, recording=feed.recording)]
                        if connection:
                            yield from self._finish(connection)
                            connection = None
                            yield from self._lose("the codec changed")
                    if connection is None:
                        connection = yield from self._resume(feeds, arrival)
                    # Only a file can be piped in faster than it is decoded.
                    connection.sheds &= not (feed.piped and (receiver.has_waited or receiver.ended))
                    yield from self._take(connection, arrival)
                    if not feed.piped:  # a pipe cannot be opened again
                        breakdown = connection.breakdown if self._needs == self._decoded else "the model changed"
                if feed.timeout and (arrival.time if arrival else time.monotonic()) > min(heard) + feed.timeout:
                    break
                if self._health.status_is_due:
                    yield self._health.status(self._reached if connection else self._now(), self._down)
                if connection is None and self._now() >= self._duration and not feed.piped:
                    return False
            if connection:
                yield from self._finish(connection)
            if self._stop.is_set():
                return connection is not None
            if (unstated := self._was_a_download(feed, receiver)) or feed.piped or feed.recording:
                if not self._reached:
                    raise SourceError("nothing in it could be decoded")
                self._problem = f"it broke off ({receiver.failure})" if receiver.failure and not unstated else None
                return True
            yield from self._lose(
                breakdown or ((receiver.failure or "connection lost") if receiver.ended else "timed out")
            )
        return False

    def _was_a_download(self, feed: Feed, receiver: Receiver) -> bool:
        """A server need not state a file's length. Its name and its speed give it away."""
        raced = receiver.has_waited or self._reached > DOWNLOAD_SPEED * (receiver.ended_at - self._attempt.began)
        return feed.named_like_a_file and self._connections == 1 and receiver.ended and raced

    def _resume(self, feeds: list[Feed], first: Arrival) -> Generator[Item, None, Connection]:
        needs = self._decoded = self._needs
        # The first packet has waited while FFmpeg probed the stream.
        origin = first.time if feeds[0].clocked_here else max(self._attempt.began, first.time - PROBE_SECONDS)
        if feeds[0].clocked_here:
            origin = min(origin, (first.packet.pts or 0) * float(first.packet.time_base))
        start = max(round(origin - self._wall.origin), math.floor(self._reached) + 1) if self._outage else 0
        connection = Connection(feeds, needs, self._health, start=start, origin=origin, fast=self._fast)
        self.info.subtitles = connection.has_subtitles
        self._batcher = PacketBatcher(connection.streams if needs.packets else ())
        if self._outage:
            log.info("%s: connected", self.name)
            yield Gap(self._reached, start, self._outage)
        else:
            self._wall.origin = origin
        self._wall.resume(first.time)
        self._connections += 1
        self._reached, self._outage, self._down = start, None, None
        yield self._health.status(start, None)
        return connection

    def _take(self, connection: Connection, arrival: Arrival) -> Iterator[Item]:
        if connection.retime(arrival):
            self._wall.note(connection.position, arrival.time)
            self._batcher.add(arrival.packet)
            for item in connection.decode(arrival):
                if not isinstance(item, TimedPicture):
                    self._reached = item.end
                yield from self._batcher.take()  # ahead of the events that they may hold
                yield item
            yield from connection.early()

    def _finish(self, connection: Connection) -> Iterator[Item]:
        yield from self._batcher.take(last=True)
        yield from connection.finish()
        self._reached = connection.reached


def _until(moment: float) -> Callable[[float], bool]:
    def is_over(seconds: float) -> bool:
        time.sleep(max(min(seconds, moment - time.monotonic()), 0))
        return time.monotonic() >= moment

    return is_over
