"""Decodes a container's packets onto a timeline."""

import bisect
import math
from collections import Counter

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.sidedata.sidedata import SideDataContainer

from streamer.media.clock import DEFAULT_FRAME_RATE, Clock
from streamer.media.container import choose_streams
from streamer.media.picture import Picture
from streamer.media.second import Needs, Phrase, Region
from streamer.media.sound import BATCH_SECONDS, SoundConverter
from streamer.media.timeline import TOLERANCE, Timeline, instants

# Formats whose presentation times are guessed, so that they cannot tell which frames are needed.
GUESSED_TIMES = frozenset({"avi", "asf", "h264", "hevc", "m4v", "mpegvideo"})


class Decoder:
    """Feeds `timeline` from the streams that `needs` calls for. A damaged packet is counted and costs only itself.

    `low_delay` gives up the speed of frame threads and of batched sound.
    """

    def __init__(
        self,
        container: InputContainer,
        needs: Needs,
        timeline: Timeline,
        clock: Clock,
        *,
        low_delay: bool = False,
        ignored: tuple[Region, ...] = (),
    ) -> None:
        self.streams = streams = choose_streams(container)
        self.video = streams.video if instants(needs) and _decodable(streams.video) else None
        self.audio = streams.audio if needs.sound and _decodable(streams.audio) else None
        self.packets: Counter[str] = Counter()
        self.damaged: Counter[str] = Counter()
        self.frames: Counter[str] = Counter()
        """These three count by stream type: packets given to a decoder, those that failed, and what came out."""
        self._timeline, self._clock, self._ignored = timeline, clock, ignored
        self._subtitles = streams.subtitles if needs.text else None
        self._timed = {stream.index for stream in (streams.video, streams.audio) if stream is not None}
        in_avi = container.streams.audio if container.format.name == "avi" else ()
        # FFmpeg counts the bytes of these streams where it should count their blocks.
        self._miscounted = {s.index for s in in_avi if _decodable(s) and s.codec_context.name.startswith("g726")}
        self._sound = SoundConverter(batch=0.0 if low_delay else BATCH_SECONDS)
        self._instants = [*instants(needs), *(1 + instant for instant in instants(needs)[:1])]
        self._times_are_exact = container.format.name not in GUESSED_TIMES
        self._counts_frames = bool(container.format.flags & Flags.no_timestamps.value)
        self._turns: dict[int, int] = {}
        self._due, self._frame_length = timeline.reached, 1 / DEFAULT_FRAME_RATE
        timeline.expect_picture, timeline.expect_sound = self.video is not None, self.audio is not None
        if self.video is not None:
            self.video.codec_context.thread_type = "SLICE" if low_delay else "AUTO"
            self._tick = float(self.video.time_base or 1)
            self._pixel_aspect = float(self.video.sample_aspect_ratio or 1)

    def retime(self, packet: av.Packet) -> None:
        """Put a packet's timestamps on the timeline. Call it for every packet, in the order of reading."""
        if packet.stream_index in self._miscounted:
            packet.pts = packet.dts = None
        if packet.stream_index in self._timed:
            self._clock.retime(packet)

    def decode(self, packet: av.Packet) -> None:
        """Take a retimed packet of any stream."""
        stream = packet.stream
        if stream is self.video:
            # Frames that no other depends on and no view looks at are dropped inside the decoder.
            stream.codec_context.skip_frame = "DEFAULT" if self.is_looked_at(packet) else "NONREF"
            self._decode_video(packet)
        elif stream is self.audio:
            self._decode_audio(packet)
        elif stream is self._subtitles:
            self._decode_subtitles(packet)

    def is_looked_at(self, packet: av.Packet) -> bool:
        """Whether a video packet's frame is on show at an instant that some view samples."""
        if packet.pts is None or not packet.duration or not self._times_are_exact:
            return True
        shown = (packet.pts * self._tick - TOLERANCE) % 1
        return self._instants[bisect.bisect_left(self._instants, shown)] - shown < packet.duration * self._tick + 0.001

    def drain_video(self, hold_until: float = 0.0) -> None:
        """Take the frames that the decoder holds back, and keep the last on show. It can go on at any key frame."""
        if self.video is not None:
            self._decode_video(None)
            self.video.codec_context.flush_buffers()
            self._timeline.hold_picture(hold_until)
            self._due = max(self._due, hold_until)

    def peek(self, key: av.Packet) -> Picture | None:
        """A key frame's picture, kept off the timeline. The decoder must have been drained, and stays so."""
        assert self.video is not None
        self.video.codec_context.skip_frame = "DEFAULT"
        frames = self._frames(self.video, key) + self._frames(self.video, None)
        self.video.codec_context.flush_buffers()
        return self._picture(frames[0]) if frames else None

    def show(self, picture: Picture, start: float, end: float) -> None:
        """Let one picture stand for frames that are not decoded."""
        self._timeline.add_picture(picture, start, end - start)
        self._due = end

    def finish(self) -> None:
        self.drain_video()
        if self.audio is not None:
            self._decode_audio(None)
            for samples, time in self._sound.flush():
                self._timeline.add_sound(samples, time)

    def _frames(self, stream: av.VideoStream | av.AudioStream | None, packet: av.Packet | None) -> list:
        assert stream is not None
        self.packets[stream.type] += packet is not None
        try:
            frames = stream.codec_context.decode(packet)
        except av.FFmpegError:
            self.damaged[stream.type] += 1
            return []
        self.frames[stream.type] += len(frames)
        return frames

    def _decode_video(self, packet: av.Packet | None) -> None:
        for frame in self._frames(self.video, packet):
            stamp = frame.pts if self._times_are_exact and frame.pts is not None else frame.dts
            if self._counts_frames:
                stamp = None
            time = self._due if stamp is None else stamp * self._tick
            self._frame_length = frame.duration * self._tick or self._frame_length
            self._due = time + self._frame_length
            self.damaged["video"] += frame.is_corrupt
            self._timeline.add_picture(self._picture(frame), time, self._frame_length)

    def _picture(self, frame: av.VideoFrame) -> Picture:
        if frame.rotation not in self._turns:
            self._turns[frame.rotation] = quarter_turns(frame)
        return Picture(frame, self._turns[frame.rotation], self._pixel_aspect, self._ignored)

    def _decode_audio(self, packet: av.Packet | None) -> None:
        for frame in self._frames(self.audio, packet):
            try:
                for samples, time in self._sound.convert(frame, frame.time):
                    self._timeline.add_sound(samples, time)
            except (av.FFmpegError, ValueError):  # a damaged header can claim any rate or layout
                self.damaged["audio"] += 1
                self._sound = SoundConverter()

    def _decode_subtitles(self, packet: av.Packet) -> None:
        try:
            lines = [subtitle.dialogue.decode(errors="replace") for subtitle in packet.decode()]  # type: ignore[attr-defined]
        except av.FFmpegError:
            self.damaged["subtitle"] += 1
            return
        start = self._clock.place(packet)
        if text := " ".join(" ".join(lines).split()):
            self._timeline.add_phrase(
                Phrase(text, start, start + float((packet.duration or 0) * packet.time_base or 1))
            )


def quarter_turns(frame: av.VideoFrame) -> int:
    """How often `frame` is turned anticlockwise to stand upright."""
    # PyAV 18 frees a PNG's colour profile twice, and crashes, once its side data has been looked at. PNG is never YUV.
    # `frame.side_data` would also tie the frame into a cycle.
    side_data = SideDataContainer(frame).get("DISPLAYMATRIX") if frame.format.name.startswith("yuv") else None
    if side_data is None:
        return round(frame.rotation / 90) % 4
    # frame.rotation takes a mirrored picture for an upside-down one, so see which way the matrix points down.
    matrix = np.frombuffer(bytes(side_data), np.int32)  # type: ignore[call-overload]
    return round(math.atan2(-matrix[1], matrix[4]) / (math.pi / 2)) % 4


def _decodable(stream: av.stream.Stream | None) -> bool:
    return stream is not None and stream.codec_context is not None
