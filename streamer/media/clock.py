"""Turns a container's timestamps, which may start anywhere, jump or be absent, into one rising timeline."""

import av
from av.container import InputContainer
from av.format import Flags

# Interleaving and rounding move timestamps by less than these; a joined recording or a stepping clock, by more.
LARGEST_STEP_BACK = 0.5
LARGEST_STEP_AHEAD = 10.0
LARGEST_REORDERING = 300.0
# A file's timestamps that step further ahead than this come from another recording's clock, not from a pause.
LONGEST_PAUSE = 3600.0
# A player goes straight on from one segment to the next.
PLAYLISTS = frozenset({"hls", "dash"})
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
            offset = self._offset_of(packet, stamp, tick) if known is None else known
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

    def _offset_of(self, packet: av.Packet, stamp: int, tick: float) -> float:
        """Long frames that are reordered have decoding times far from their own, which are no sign of a jump."""
        index, step_back = packet.stream_index, LARGEST_STEP_BACK
        if packet.stream.type == "video" and packet.pts is not None and self._offset is not None:
            steady = self._largest_step == float("inf")
            if index not in self._offsets or (steady and packet.is_keyframe):
                stamp = packet.pts
            elif steady:  # Matroska stores no decoding times, and FFmpeg's guesses can go back
                step_back = LARGEST_REORDERING
        return self._offset_for(index, stamp * tick, step_back)

    def _offset_for(self, index: int, stamp: float, step_back: float) -> float:
        if self._offset is None:
            self._offset = self.reached - stamp
        own = self._offsets.get(index, self._offset)
        earliest = self._due.get(index, -LARGEST_STEP_AHEAD) - step_back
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
    origin = None if container.start_time is None else container.start_time / av.time_base
    largest_step = LARGEST_STEP_AHEAD if container.format.name in PLAYLISTS else LONGEST_PAUSE
    return Clock(origin=origin, largest_step=largest_step if may_jump(container) else None)


def may_jump(container: InputContainer) -> bool:
    return bool(container.format.flags & Flags.ts_discont.value)  # type: ignore[operator]


def decoded_at(packet: av.Packet) -> float:
    """A packet's decoding time, in seconds."""
    return (packet.dts or 0) * float(packet.time_base)


def shown_at(packet: av.Packet) -> float:
    """When a packet's frame is shown, or failing that decoded."""
    return decoded_at(packet) if packet.pts is None else packet.pts * float(packet.time_base)
