"""Reads a file's packets past any damage, and tells whether they came to what its header promised."""

import itertools
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer

from streamer.media.clock import LARGEST_STEP_AHEAD, PLAYLISTS, decoded_at, may_jump

# Formats that state their length, where others leave FFmpeg to guess it from the bit rate.
STATED_LENGTH = frozenset({"mov", "matroska", "avi", "flv", "asf", "flac", "mxf", "caf", "aiff"})
READ_ERRORS_IN_A_ROW = 50
# How many packets are read ahead to see whether a stream stays where its timestamps leapt.
LOOKAHEAD = 200
# One timestamp can time several packets of sound.
STRAY_PACKETS = 32


class Demuxer:
    def __init__(self, container: InputContainer) -> None:
        self.errors = 0
        self._container = container
        self._reached = 0.0
        self._format = container.format.name.partition(",")[0]
        self._origin = (container.start_time or 0) / av.time_base
        self._hole_at: float | None = None
        self._broke_off = self._gave_up = False

    def __iter__(self) -> Iterator[av.Packet]:
        return _without_stray_times(self._packets()) if may_jump(self._container) else self._packets()

    def _packets(self) -> Iterator[av.Packet]:
        ticks = [float(stream.time_base or 0) for stream in self._container.streams]
        failures = 0
        while failures < READ_ERRORS_IN_A_ROW:
            try:
                for packet in self._container.demux():
                    if packet.size:
                        failures, self._broke_off = 0, packet.is_corrupt
                        self._note(packet, ticks[packet.stream_index])
                        yield packet
                return
            except IndexError:  # PyAV's last step, when a stream appeared that the header did not list
                return
            except av.FFmpegError as error:
                self.errors, failures, self._broke_off = self.errors + (not failures), failures + 1, True
                if isinstance(error, av.ExitError | TimeoutError):
                    break
        self._gave_up = True

    def _note(self, packet: av.Packet, tick: float) -> None:
        start = (packet.pts or packet.dts or 0) * tick
        # FFmpeg passes over a playlist's missing segments without a word.
        if self._format in PLAYLISTS and self._reached and 1 < start - self._reached < 30:
            self._hole_at = self._hole_at or self._reached
        self._reached = max(self._reached, start + (packet.duration or 0) * tick)

    def shortfall(self, path: Path) -> str | None:
        """Why the packets that were read from `path` are not all of it, if so."""
        container, name = self._container, self._format
        if self._gave_up or (self._broke_off and self.errors):
            return f"reading broke off at {self._reached - self._origin:.1f} s"
        if self._hole_at:
            return f"a segment is missing at {self._hole_at - self._origin:.1f} s"
        if name == "wav" and path.is_file() and _is_cut_wav(path):
            return "the file ends early"
        # An MP3 states its length in the same header that gives its encoder's delay.
        if name not in STATED_LENGTH | PLAYLISTS and not (name == "mp3" and container.start_time):
            return None
        stated = (container.duration or 0) / av.time_base
        if name == "avi":  # FFmpeg shortens an AVI's duration to match its size, but keeps the header's frame count
            stated = max([stated, *(float(s.frames * (s.time_base or 0)) for s in container.streams.video)])
        # Files state where they end, and playlists how long they last.
        reached = self._reached - self._origin * (name in PLAYLISTS)
        if reached < stated - 1.0 or (self._broke_off and reached < stated):
            return f"the file ends early, at {reached:.1f} s of {stated:.1f} s"
        return None


def _without_stray_times(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """A damaged timestamp looks like a pause, except that its stream comes back. Such a packet loses its time."""
    last: dict[int, float] = {}
    ahead: deque[av.Packet] = deque()
    while (packet := ahead.popleft() if ahead else next(packets, None)) is not None:
        if packet.dts is not None:
            index, time = packet.stream_index, decoded_at(packet)
            if abs(time - (before := last.get(index, time))) > LARGEST_STEP_AHEAD:
                ahead.extend(itertools.islice(packets, LOOKAHEAD - len(ahead)))
                later = (decoded_at(other) for other in ahead if other.stream_index == index and other.dts is not None)
                if any(0 <= other - before < LARGEST_STEP_AHEAD for other in itertools.islice(later, STRAY_PACKETS)):
                    packet.pts = packet.dts = None
                    time = before
            last[index] = time
        yield packet


def _is_cut_wav(path: Path) -> bool:
    """FFmpeg puts a WAV file's stated length right without a word."""
    with path.open("rb") as file:
        stated = int.from_bytes(file.read(8)[4:], "little")
    # Programs that write to a pipe state a huge length, since they cannot know it.
    return path.stat().st_size < stated < 0x7FFF0000
