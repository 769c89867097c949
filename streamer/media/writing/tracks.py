"""Turns a source's packets into ones that an MP4 can hold and players can play, by copying where it can."""

import io
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.codec.context import Flags
from av.format import Flags as FormatFlags
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from streamer.arrays import Array
from streamer.errors import StreamerError
from streamer.media.clock import DEFAULT_FRAME_RATE
from streamer.media.hdr import BT709, is_hdr, sdr_frame
from streamer.media.video import GUESSED_TIMES, quarter_turns
from streamer.media.writing.user_data import user_data_filter

COPIED_VIDEO = frozenset({"h264", "hevc", "vp9", "av1"})
AAC_RATES = (8000, 16000, 22050, 24000, 32000, 44100, 48000)
VIDEO_RATE = 90_000
KEY_FRAME_SECONDS = 2
# No common encoder moves a frame further from its place in time.
REORDER_DEPTH = 4

Paint = Callable[[list[Array], float], None]
"""Draws on the upright Y, U and V planes of the frame at a time. U and V are half as wide and high as Y."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """A compressed frame of video or sound. Times are seconds on the source's timeline."""

    track: "Track"
    data: bytes
    time: float
    duration: float
    key: bool


class Track:
    """Copies a stream's packets, less their user data. It describes the stream itself, so it outlives the container."""

    def __init__(self, stream: Any) -> None:
        self.kind: str = stream.type
        self.template: Any = _detached(stream)
        """Describes the chunks to a muxer, once there has been one."""
        self.reorder_depth = REORDER_DEPTH if self.kind == "video" else 0
        self._tick = float(stream.time_base)
        codec = stream.codec_context
        self._without_user_data = user_data_filter(codec.codec.canonical_name, codec.extradata)

    def convert(self, packet: av.Packet | None) -> Iterator[Chunk]:
        """Take the next retimed packet, or None after the last."""
        if packet is not None and (data := self._without_user_data(bytes(packet))):
            yield self._chunk(packet, data, self._tick)

    def _chunk(self, packet: av.Packet, data: bytes, tick: float) -> Chunk:
        stamp = packet.dts if packet.pts is None else packet.pts
        return Chunk(self, data, (stamp or 0) * tick, (packet.duration or 0) * tick, packet.is_keyframe)


class _Encoded(Track):
    """Decodes a stream and encodes the frames at the `wanted` times. A damaged packet costs only itself."""

    def __init__(self, stream: Any, wanted: Callable[[float], bool] | None) -> None:
        super().__init__(stream)
        self._input, self.template, self.reorder_depth = self.template, None, 0
        self._encoder: Any = None
        self._converter: Any = None
        self._wanted = wanted
        self._times_are_exact = stream.container.format.name not in GUESSED_TIMES
        self._counts_frames = False
        self._due = 0.0

    def convert(self, packet: av.Packet | None) -> Iterator[Chunk]:
        try:
            frames = self._input.codec_context.decode(packet)
        except av.FFmpegError:
            frames = []
        for frame in frames:
            stamp = frame.pts if self._times_are_exact and frame.pts is not None else frame.dts
            time = self._due if stamp is None or self._counts_frames else stamp * self._tick
            self._due = time + self._duration(frame)
            try:
                for prepared in self._prepare(frame, time) if self._wanted is None or self._wanted(time) else ():
                    yield from self._encode(prepared)
            except (av.FFmpegError, ValueError):  # a damaged header can claim any size, rate or layout
                if self.template is None:
                    raise StreamerError(
                        f"pictures of {frame.width}x{frame.height} cannot be written as H.264"
                    ) from None
        if packet is None:
            yield from self._encode(None) if self._encoder else ()
            self._release()

    def _encode(self, frame: Any) -> Iterator[Chunk]:
        for packet in self._encoder.encode(frame):
            yield self._chunk(packet, bytes(packet), float(self._encoder.time_base))

    def _start(self, stream: Any) -> None:
        with stream.container:
            stream.codec_context.flags |= Flags.global_header | Flags.frame_duration
            stream.container.start_encoding()
            self._encoder, self.template = stream.codec_context, _detached(stream)

    def _release(self) -> None:
        """Chunks keep their track alive, long after its threads and buffers are of any use."""
        self._input.container.close()
        self._input = self._encoder = self._converter = None

    def _duration(self, frame: Any) -> float:
        raise NotImplementedError

    def _prepare(self, frame: Any, time: float) -> list[Any]:
        raise NotImplementedError


class EncodedVideo(_Encoded):
    """Upright H.264 with square pixels, and a key frame first in every KEY_FRAME_SECONDS of the timeline.

    With `prompt`, no frame waits for later ones, at some cost in size and speed.
    """

    def __init__(
        self,
        stream: av.VideoStream,
        *,
        preset: str = "veryfast",
        prompt: bool = True,
        wanted: Callable[[float], bool] | None = None,
        paint: Paint | None = None,
        live: bool = False,
    ) -> None:
        super().__init__(stream, wanted)
        # As in the analysis: a raw file's frames come out of the decoder later than their packets' times.
        self._counts_frames = not live and bool(stream.container.format.flags & FormatFlags.no_timestamps.value)  # type: ignore[operator]
        self._input.codec_context.thread_type = "SLICE" if prompt else "AUTO"
        self._options = {"preset": preset, "forced-idr": "1", "bf": "0"} | ({"tune": "zerolatency"} if prompt else {})
        self._paint = paint
        self._rate = stream.guessed_rate or DEFAULT_FRAME_RATE
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._converter = VideoReformatter()
        self._period: int | None = None
        self._stamp = -math.inf

    def _duration(self, frame: av.VideoFrame) -> float:
        return frame.duration * self._tick or float(1 / self._rate)

    def _prepare(self, frame: av.VideoFrame, time: float) -> list[av.VideoFrame]:
        turns = quarter_turns(frame) if frame.rotation else 0
        coloured = frame.format.is_rgb or frame.format.has_palette or is_hdr(frame)
        if self.template is None:
            self._start(self._h264_stream(frame, turns, Colorspace.ITU601 if coloured else frame.colorspace))
        size = self._encoder.width, self._encoder.height
        width, height = size[::-1] if turns % 2 else size
        scaled = self._converter.reformat(
            sdr_frame(frame, width, height) if is_hdr(frame) else frame,
            width,
            height,
            format="yuv420p",
            dst_colorspace=Colorspace.ITU601 if coloured else None,
            dst_color_range=ColorRange.MPEG,
        )
        # Always a copy: the decoder predicts later frames from this one.
        upright = av.VideoFrame(*size, "yuv420p")
        planes = _planes(upright)
        for plane, source in zip(planes, _planes(scaled), strict=True):
            plane[:] = np.rot90(source, turns)
        if self._paint:
            self._paint(planes, time)
        upright.pts = self._stamp = int(max(round(time * VIDEO_RATE), self._stamp + 1))
        upright.time_base, upright.duration = Fraction(1, VIDEO_RATE), round(self._duration(frame) * VIDEO_RATE)
        if (period := math.floor(time / KEY_FRAME_SECONDS)) != self._period:
            self._period, upright.pict_type = period, PictureType.I
        return [upright]

    def _h264_stream(self, frame: av.VideoFrame, turns: int, colorspace: int) -> av.VideoStream:
        size = [max(round(side) // 2 * 2, 2) for side in (frame.width * self._pixel_aspect, frame.height)]
        width, height = size[::-1] if turns % 2 else size
        stream = _holder().add_stream(
            "libx264", self._rate, self._options, width=width, height=height, time_base=Fraction(1, VIDEO_RATE)
        )
        encoder = stream.codec_context
        encoder.thread_type = self._input.codec_context.thread_type
        encoder.colorspace, encoder.color_range = colorspace, ColorRange.MPEG
        encoder.color_primaries, encoder.color_trc = frame.color_primaries, frame.color_trc
        if is_hdr(frame):
            encoder.color_primaries = encoder.color_trc = BT709
        return stream


class EncodedSound(_Encoded):
    """AAC in mono or stereo."""

    def __init__(self, stream: av.AudioStream, *, wanted: Callable[[float], bool] | None = None) -> None:
        super().__init__(stream, wanted)
        codec = stream.codec_context
        rate = codec.sample_rate if codec.sample_rate in AAC_RATES else AAC_RATES[-1]
        layout = "mono" if codec.channels == 1 else "stereo"
        self._start(
            _holder().add_stream("aac", rate, {"aac_coder": "fast"}, layout=layout, time_base=Fraction(1, rate))
        )
        self._form: tuple[str, str, int] | None = None

    def _duration(self, frame: av.AudioFrame) -> float:
        return frame.samples / (frame.sample_rate or 1)

    def _prepare(self, frame: av.AudioFrame, time: float) -> list[av.AudioFrame]:
        # A resampler silently passes on frames whose form is not the one that it began with.
        if (form := (frame.format.name, frame.layout.name, frame.sample_rate)) != self._form:
            self._form = form
            self._converter = av.AudioResampler("fltp", self._encoder.layout, self._encoder.sample_rate)
        frame.pts, frame.time_base = round(time * frame.sample_rate), Fraction(1, frame.sample_rate)
        return self._converter.resample(frame)


def can_copy(stream: Any) -> bool:
    codec = stream.codec_context
    if stream.type == "audio":  # without a header, as in MPEG-TS, its rate and layout can change midway
        return codec.name == "aac" and bool(codec.extradata and codec.sample_rate)
    known = codec.codec.canonical_name in COPIED_VIDEO and bool(codec.width)
    return known and stream.container.format.name not in GUESSED_TIMES


def _detached(stream: Any) -> Any:
    """A copy of a stream's description, with a codec context of its own. PyAV 19 voids it if its container closes."""
    return _holder().add_stream_from_template(stream, opaque=True)


def _holder() -> Any:
    """A container that is never written. Until it is closed, only a full garbage collection can free its streams."""
    return av.open(io.BytesIO(), "w", format="null")


def _planes(frame: av.VideoFrame) -> list[Array]:
    return [
        np.frombuffer(plane, np.uint8, plane.height * plane.line_size).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[call-overload]
        for plane in frame.planes
    ]
