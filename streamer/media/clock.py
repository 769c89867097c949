"""Turns a container's timestamps, which may start anywhere, jump or be absent, into one rising timeline."""

import av
from av.container import InputContainer
from av.format import Flags

# Interleaving and rounding move timestamps by less than these; a joined recording or a stepping clock, by more.
LARGEST_STEP_BACK = 0.5
LARGEST_STEP_AHEAD = 10.0
DEFAULT_FRAME_RATE = 25
LONGEST_SOUND_PACKET = 60.0


class Clock:
    """Rewrites packets' timestamps so that the container's `origin` (by default its first packet) falls at `start`.

    With `largest_step` at None, steps ahead are taken as real pauses in the recording.
    """

    def __init__(self, *, origin: float | None, start: float = 0.0, largest_step: float | None = None) -> None:
        self.reached = start
        self._largest_step = largest_step or float("inf")
        self._offset = None if origin is None else start - origin
        self._offsets: dict[int, float] = {}
        self._due: dict[int, float] = {}

    def retime(self, packet: av.Packet, *, trusted: bool = True) -> None:
        """Move `packet` onto the timeline, and give it a decoding time and duration where it has none.

        A packet whose time is not `trusted` moves with its stream, and has no say in where that goes.
        """
        index, tick = packet.stream_index, float(packet.time_base or 1)
        if not packet.duration and packet.stream.type == "video":
            packet.duration = round(1 / (packet.stream.guessed_rate or DEFAULT_FRAME_RATE) / tick)
        elif packet.stream.type == "audio" and (packet.duration or 0) * tick > LONGEST_SOUND_PACKET:
            packet.duration = 0  # where Ogg trims more than its last packet, FFmpeg wraps the negative length to days
        stamp = packet.pts if packet.dts is None else packet.dts
        if stamp is None:
            time = self._due.get(index, self.reached)
        else:
            known = None if trusted else self._offsets.get(index)
            offset = self._offset_for(index, stamp * tick) if known is None else known
            time = stamp * tick + offset
            if packet.pts is not None:
                packet.pts += round(offset / tick)
        packet.dts = round(time / tick)
        if trusted:
            end = time + (packet.duration or 0) * tick
            self._due[index], self.reached = end if stamp is None else time, max(self.reached, end)

    def place(self, packet: av.Packet) -> float:
        """The time of a packet from a sparse stream, such as subtitles, which has no say in the timeline."""
        return (packet.pts or 0) * float(packet.time_base or 0) + (self._offset or 0.0)

    def _offset_for(self, index: int, stamp: float) -> float:
        if self._offset is None:
            self._offset = self.reached - stamp
        own = self._offsets.get(index, self._offset)
        earliest = self._due.get(index, -LARGEST_STEP_AHEAD) - LARGEST_STEP_BACK
        # After a jump, the first stream to meet it sets the new offset and the others follow, which keeps them in sync.
        for offset in (own, self._offset):
            if earliest <= stamp + offset <= self.reached + self._largest_step:
                break
        else:
            offset = self._offset = self.reached - stamp
        self._offsets[index] = offset
        return offset


def clock_for(container: InputContainer) -> Clock:
    """The clock of a file, which counts from its start. Only formats that allow for jumps are taken to have them."""
    jumps = container.format.flags & Flags.ts_discont.value  # type: ignore[operator]
    origin = None if container.start_time is None else container.start_time / av.time_base
    return Clock(origin=origin, largest_step=LARGEST_STEP_AHEAD if jumps else None)


def decoded_at(packet: av.Packet) -> float:
    """A packet's decoding time, in seconds."""
    return (packet.dts or 0) * float(packet.time_base)


def shown_at(packet: av.Packet) -> float:
    """When a packet's frame is shown, or failing that decoded."""
    return decoded_at(packet) if packet.pts is None else packet.pts * float(packet.time_base)
