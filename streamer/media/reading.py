"""Reads a file's packets past any damage, and tells whether they came to what its header promised."""

from collections.abc import Iterator

import av
from av.container import InputContainer

# Formats that state their length, where others leave FFmpeg to guess it from the bit rate.
STATED_LENGTH = frozenset({"mov", "matroska", "avi", "flv", "asf", "flac", "mxf", "caf", "aiff"})
READ_ERRORS_IN_A_ROW = 50


class Reading:
    def __init__(self, container: InputContainer) -> None:
        self.packets = self.errors = 0
        self._container = container
        self._reached = 0.0
        self._broke_off = False

    def __iter__(self) -> Iterator[av.Packet]:
        ticks = [float(stream.time_base or 0) for stream in self._container.streams]
        failures = 0
        while failures < READ_ERRORS_IN_A_ROW:
            try:
                for packet in self._container.demux():
                    if packet.size:
                        self.packets, failures, self._broke_off = self.packets + 1, 0, packet.is_corrupt
                        end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                        self._reached = max(self._reached, end * ticks[packet.stream_index])
                        yield packet
                return
            except IndexError:  # PyAV's last step, when a stream appeared that the header did not list
                return
            except av.FFmpegError:
                self.errors, failures, self._broke_off = self.errors + (not failures), failures + 1, True

    def shortfall(self) -> str | None:
        container = self._container
        name = container.format.name.partition(",")[0]
        # An MP3 states its length in the same header that gives its encoder's delay.
        if name not in STATED_LENGTH and not (name == "mp3" and container.start_time):
            return None
        stated = (container.duration or 0) / av.time_base
        if name == "avi":  # FFmpeg shortens an AVI's duration to match its size, but keeps the header's frame count
            stated = max([stated, *(float(s.frames * (s.time_base or 0)) for s in container.streams.video)])
        if self._reached < stated - 1.0 or (self._broke_off and self._reached < stated):
            return f"the file ends early, at {self._reached:.1f} s of {stated:.1f} s"
        return None
