"""An open stream or device, and the attempt to open one."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import av
from av.container import InputContainer

from streamer.errors import SourceError
from streamer.media.threads import MediaThread

# A camera that has sent nothing for this long is taken to be gone.
TIMEOUT = 5.0
# How much of a stream FFmpeg may read to learn what is in it. Its own 5 s would hold up the first window.
PROBE_SECONDS = 2
PROBING = {"analyzeduration": str(PROBE_SECONDS * av.time_base), "fpsprobesize": "0"}
# A playlist that is piped in may name neither files nor hosts.
SELF_CONTAINED = {"protocol_whitelist": "none"}


class Unavailable(SourceError):
    """A source cannot be read now, but may come back. Any other SourceError is final, unless it has worked before."""


@dataclass
class Feed:
    container: InputContainer
    timeout: float | None = TIMEOUT
    clocked_here: bool = False
    """Its packets' timestamps are this machine's monotonic time."""
    in_bursts: bool = False
    """It delivers several seconds at once by design."""
    recording: bool = False
    """It has a known end, and waits for its reader."""
    piped: bool = False
    """It ends for good, and may be a file or a camera."""
    named_like_a_file: bool = False

    def packets(self) -> Iterator[av.Packet]:
        """Raises FFmpegError or OSError, whose text may hold a password."""
        with contextlib.suppress(IndexError):  # PyAV's last step, when a stream appeared that the header did not list
            yield from (packet for packet in self.container.demux() if packet.size)

    def close(self) -> None:
        self.container.close()


Opener = Callable[[], Feed]


def stamped_on_arrival(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """Time whole pictures by this machine's clock. Of several within one tick of their time base, the first is kept."""
    last = None
    for packet in packets:
        now = round(time.monotonic() / packet.time_base)
        if now != last:
            packet.pts = packet.dts = last = now
            yield packet


class Attempt:
    """Opens a source's feeds on a thread of its own, so that the source can report and stop meanwhile."""

    def __init__(self, openers: Sequence[Opener]) -> None:
        self.began = time.monotonic()
        self.feeds: list[Feed] = []
        self.failure: Exception | None = None
        self._openers = openers
        self._done, self._lock, self._abandoned = threading.Event(), threading.Lock(), False
        self._thread = MediaThread("opener", self._open)

    def wait(self, seconds: float) -> bool:
        """Whether it has come to `feeds` or to a `failure`."""
        return self._done.wait(seconds)

    def again(self) -> "Attempt":
        return Attempt(self._openers)

    def take(self) -> list[Feed]:
        """The feeds, which the caller must close. Any that open later are closed here."""
        with self._lock:
            feeds, self.feeds, self._abandoned = self.feeds, [], True
        self._thread.cancel()
        return feeds

    def _open(self) -> None:
        feeds: list[Feed] = []
        try:
            for opener in self._openers:
                feeds.append(opener())
        except Exception as error:
            self.failure = error
        with self._lock:
            if not self._abandoned and not self.failure:
                self.feeds, feeds = feeds, []
        for feed in feeds:
            feed.close()
        self._done.set()
