"""Decodes one video stream's packets to timed, upright pictures."""

import bisect
import copy
import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import av
import numpy as np
from av.format import Flags
from av.sidedata.sidedata import SideDataContainer

from streamer.media.clock import DEFAULT_FRAME_RATE
from streamer.media.container import MAX_PIXELS
from streamer.media.nal import SubLayers
from streamer.media.picture import Picture
from streamer.media.second import MINIATURE_HEIGHT, MINIATURE_WIDTH, DecodeRequirements
from streamer.media.timeline import TOLERANCE, DecodedFrame, instants

# Formats whose presentation times are guessed, so that they cannot tell which frames are needed.
GUESSED_TIMES = frozenset({"avi", "asf", "h264", "hevc", "m4v", "mpegvideo"})
# Decoders that can be told, packet by packet, to drop a frame on which no other depends.
DROPPING = frozenset({"h264", "hevc", "mpeg1video", "mpeg2video", "mpeg4", "vc1", "wmv3"})
STATED_BY_CONTAINER = ("width", "height", "color_primaries", "color_trc", "colorspace", "color_range")


@dataclass
class DecodeStats:
    """By stream type: the packets given to a decoder, those that failed, and the frames that came out."""

    packets: Counter[str] = field(default_factory=Counter)
    damaged: Counter[str] = field(default_factory=Counter)
    frames: Counter[str] = field(default_factory=Counter)

    def decode(self, context: Any, packet: av.Packet | None) -> list[Any]:
        """A damaged packet costs only itself."""
        kind = context.type
        self.packets[kind] += packet is not None
        try:
            frames = context.decode(packet)
        except av.FFmpegError:
            self.damaged[kind] += 1
            return []
        self.frames[kind] += len(frames)
        self.damaged[kind] += sum(frame.is_corrupt for frame in frames)
        return frames

    def add(self, other: Self) -> None:
        self.packets.update(other.packets)
        self.damaged.update(other.damaged)
        self.frames.update(other.frames)


class VideoDecoder:
    """`low_delay` gives up the speed of frame threads, and takes the packets of a raw stream at their stamped times."""

    def __init__(
        self,
        stream: av.VideoStream,
        needs: DecodeRequirements,
        stats: DecodeStats,
        *,
        start: float,
        low_delay: bool,
    ) -> None:
        self.stats = stats
        self.due = start
        """The time of the next frame, if it states none."""
        self.drops_frames = True
        """Whether packets' durations can be trusted to tell which frames no view looks at."""
        self.context: Any = stream.codec_context
        self.context.thread_type = "SLICE" if low_delay else "AUTO"
        container = stream.container.format
        self.times_are_exact = container.name not in GUESSED_TIMES or self.context.codec.intra_only
        self._counts_frames = not low_delay and bool(container.flags & Flags.no_timestamps.value)  # type: ignore[operator]
        self._tick, self._frame_length = float(stream.time_base or 1), 1 / DEFAULT_FRAME_RATE
        self._pixel_aspect, self._ignored = float(stream.sample_aspect_ratio or 1), needs.ignored
        self._instants = [*instants(needs), 1 + instants(needs)[0]]
        self._miniatures = needs.miniatures
        self._turns: dict[int, int] = {}
        self._can_drop = self.context.name in DROPPING
        self._sub_layers = SubLayers(self.context) if self.context.name == "hevc" else None

    def twin(self, turns: int, threads: int) -> Self:
        """A decoder of the same stream for another thread. It is told the rotation, which only the container knows."""
        twin = copy.copy(self)
        twin.stats, twin._turns = DecodeStats(), {0: turns}
        twin._sub_layers = copy.copy(self._sub_layers)
        twin.context = context = av.CodecContext.create(self.context.name, "r")
        context.extradata, context.options = self.context.extradata, {"max_pixels": str(MAX_PIXELS)}
        for name in STATED_BY_CONTAINER:
            setattr(context, name, getattr(self.context, name))
        context.thread_type, context.thread_count = "AUTO", threads
        return twin

    def is_looked_at(self, packet: av.Packet) -> bool:
        """Whether a packet's frame is on show at an instant that some view samples."""
        if self._miniatures or packet.pts is None or not packet.duration or not self.times_are_exact:
            return True
        shown = (packet.pts * self._tick - TOLERANCE) % 1
        return self._instants[bisect.bisect_left(self._instants, shown)] - shown < packet.duration * self._tick + 0.001

    def decode(self, packet: av.Packet) -> list[DecodedFrame]:
        # Frames that no other depends on and no view looks at are dropped inside the decoder.
        droppable = self._sub_layers.is_in_top(packet) if self._sub_layers else self._can_drop
        unwanted = droppable and self.drops_frames and not packet.is_keyframe and not self.is_looked_at(packet)
        self.context.skip_frame = "NONREF" if unwanted else "DEFAULT"
        return [self._shown(frame) for frame in self.stats.decode(self.context, packet)]

    def peek(self, key: av.Packet) -> DecodedFrame | None:
        """A key frame alone, from a decoder that holds no frames back. What it says of the stream is remembered."""
        due, frames = self.due, self.decode(key) + self.drain()
        self.due = due
        return frames[0] if frames else None

    def drain(self) -> list[DecodedFrame]:
        """The frames that the decoder holds back. Afterwards it can go on at any key frame."""
        frames = self.stats.decode(self.context, None)
        self.context.flush_buffers()
        return [self._shown(frame) for frame in frames]

    def _shown(self, frame: av.VideoFrame) -> DecodedFrame:
        stamp = frame.pts if self.times_are_exact and frame.pts is not None else frame.dts
        time = self.due if stamp is None or self._counts_frames else stamp * self._tick
        self._frame_length = frame.duration * self._tick or self._frame_length
        self.due = time + self._frame_length
        if (rotation := frame.rotation) not in self._turns:
            self._turns[rotation] = quarter_turns(frame)
        picture = Picture(frame, self._turns[rotation], self._pixel_aspect, self._ignored)
        miniature = picture.rgb(MINIATURE_WIDTH, MINIATURE_HEIGHT) if self._miniatures else None
        return DecodedFrame(picture, time, self._frame_length, miniature=miniature)


def quarter_turns(frame: av.VideoFrame) -> int:
    """How often `frame` is turned anticlockwise to stand upright."""
    # PyAV 18 frees a PNG's colour profile twice, and crashes, once its side data has been looked at. PNG is never YUV.
    # `frame.side_data` would also tie the frame into a cycle.
    side_data = SideDataContainer(frame).get("DISPLAYMATRIX") if frame.format.name.startswith("yuv") else None  # type: ignore[call-arg]
    if side_data is None:
        return round(frame.rotation / 90) % 4
    # frame.rotation takes a mirrored picture for an upside-down one, so see which way the matrix points down.
    matrix = np.frombuffer(bytes(side_data), np.int32)
    return round(math.atan2(-matrix[1], matrix[4]) / (math.pi / 2)) % 4
