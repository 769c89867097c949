"""Decodes a container's packets onto a timeline."""

import math
from collections import deque
from collections.abc import Iterable

import av
from av.container import InputContainer

from streamer.media.clock import Clock, decoded_at, shown_at
from streamer.media.container import choose_streams, decodable
from streamer.media.gop import REORDER_DEPTH
from streamer.media.pauses import LAST_LOOK, SHORTEST_PAUSE, Pauses
from streamer.media.second import DecodeRequirements, Phrase
from streamer.media.sound import BATCH_SECONDS, SoundConverter
from streamer.media.timeline import LONGEST_HOLD, DecodedFrame, Timeline, instants
from streamer.media.video import DecodeStats, VideoDecoder


class Decoder:
    """Feeds `timeline` from the streams that `needs` calls for.

    `low_delay` gives up the speed of frame threads and of batched sound. It is for live sources, which tell of their
    own gaps.
    """

    def __init__(
        self,
        container: InputContainer,
        needs: DecodeRequirements,
        timeline: Timeline,
        clock: Clock,
        *,
        low_delay: bool = False,
    ) -> None:
        self.needs = needs
        self.streams = streams = choose_streams(container)
        self.video = decodable(streams.video) if instants(needs) else None
        self.audio = decodable(streams.audio) if needs.sound else None
        self.video_packets = 0
        """Read so far, whether or not they were decoded."""
        self.sound_read_until = math.inf if streams.audio is None else -math.inf
        self.stats = DecodeStats()
        self.damaged, self.frames = self.stats.damaged, self.stats.frames
        self.pictures: VideoDecoder | None = None
        if self.video is not None:
            self.pictures = VideoDecoder(self.video, needs, self.stats, start=timeline.reached, low_delay=low_delay)
        self._timeline, self._clock = timeline, clock
        self._pauses, self._low_delay = Pauses(), low_delay
        self._last_shown, self._last_ends = math.inf, 0.0
        self._latest_frames: deque[float] = deque(maxlen=REORDER_DEPTH)
        self._subtitles = streams.subtitles if needs.text else None
        self._batch = 0.0 if low_delay else BATCH_SECONDS
        self._sound = SoundConverter(batch=self._batch)
        self._format = container.format.name
        codec = audio.codec_context.name if (audio := decodable(streams.audio)) else ""
        # FFmpeg counts the bytes of this sound where it should count its blocks.
        self._miscounted = self._format == "avi" and codec.startswith("g726")
        timeline.expect_picture, timeline.expect_sound = self.video is not None, self.audio is not None

    def retime(self, packet: av.Packet) -> None:
        """Put a packet's timestamps on the timeline. Call it for every packet, in the order of reading."""
        if packet.stream is self.streams.video:
            self.video_packets += 1
            self._clock.retime(packet)
            self._pauses.note_frame(shown_at(packet))
            if not self._low_delay:
                self._latest_frames.append(shown_at(packet))
                self._timeline.read_until = min(self._latest_frames)
                if self.video is None:
                    self._pass_over(shown_at(packet), _length(packet))
        elif packet.stream is self.streams.audio:
            if self._miscounted:
                packet.pts = packet.dts = None
            self._clock.retime(packet, trusted=not self._is_interpolated(packet))
            self._pauses.note_sound(decoded_at(packet))
            self.sound_read_until = decoded_at(packet)
            if self.audio is None and not self._low_delay:
                self._timeline.add_undecoded(shown_at(packet), shown_at(packet) + min(_length(packet), LAST_LOOK))

    def decode(self, packet: av.Packet) -> None:
        """Take a retimed packet of any stream."""
        stream = packet.stream
        if stream is self.video and self.pictures:
            self.show(self.pictures.decode(packet))
        elif stream is self.audio:
            self._decode_audio(packet)
        elif stream is self._subtitles:
            self._decode_subtitles(packet)

    def show(self, frames: Iterable[DecodedFrame], hold_until: float = 0.0) -> None:
        """Put frames on the timeline. The last stays on show until `hold_until`, in place of undecoded ones."""
        for frame in frames:
            self._wait_until(frame.time)
            self._timeline.add_picture(*frame)
            self._last_shown, self._last_ends = frame.time, frame.time + frame.duration
        if hold_until and self.pictures:
            self._last_shown = self._last_ends = hold_until
            self._timeline.hold_picture(hold_until)
            self.pictures.due = hold_until

    def skip(self, second: int) -> None:
        """Note that the frames after the start of `second`, up to the next key frame, are left out."""
        self._timeline.skip(second)

    def drain_video(self, hold_until: float = 0.0) -> None:
        """Show the frames that the decoder holds back. It can go on at any key frame."""
        if self.pictures:
            self.show(self.pictures.drain(), hold_until)

    def finish(self) -> None:
        self.drain_video()
        self._wait_until(self._last_ends)
        if self.video is None and self._last_shown < math.inf:
            self._pass_over(self._last_ends, 0.0)
            self._timeline.extend(self._last_ends)
        if self.audio is not None:
            self._decode_audio(None)
            self._flush_sound()

    def _pass_over(self, time: float, duration: float) -> None:
        """Cover the time until an undecoded frame as showing the last one would, so that the gaps are the same."""
        if (last := min(self._last_shown, time)) < time or self._last_shown == math.inf:
            paused = time - last > SHORTEST_PAUSE and self._pauses.is_pause_after(last)
            self._timeline.add_undecoded(last, last + LAST_LOOK if paused else min(time, last + LONGEST_HOLD))
            self._last_shown, self._last_ends = time, time + duration

    def _wait_until(self, time: float) -> None:
        """Settle for how much of a long wait for the next frame the last one is on show."""
        if self._low_delay or self.video is None or time - self._last_shown <= SHORTEST_PAUSE:
            return
        if self._pauses.is_pause_after(self._last_shown):
            self._timeline.end_picture(self._last_shown + LAST_LOOK)
            self._flush_sound()
        else:
            self._timeline.hold_picture(min(time, self._last_shown + LONGEST_HOLD))

    def _flush_sound(self) -> None:
        for samples, time in self._sound.flush():
            self._timeline.add_sound(samples, time)

    def _is_interpolated(self, packet: av.Packet | None) -> bool:
        """MPEG-TS stores a time for only some packets of sound. FFmpeg's guess is wrong once the rate has changed."""
        return self._format == "mpegts" and packet is not None and packet.pos is None

    def _decode_audio(self, packet: av.Packet | None) -> None:
        assert self.audio is not None
        for frame in self.stats.decode(self.audio.codec_context, packet):
            try:
                for samples, time in self._sound.convert(frame, None if self._is_interpolated(packet) else frame.time):
                    self._timeline.add_sound(samples, time)
            except (av.FFmpegError, ValueError, ZeroDivisionError):  # a damaged header can claim any rate or layout
                self.damaged["audio"] += 1
                self._sound = SoundConverter(batch=self._batch)

    def _decode_subtitles(self, packet: av.Packet) -> None:
        try:
            lines = [subtitle.dialogue.decode(errors="replace") for subtitle in packet.decode()]
        except av.FFmpegError:
            self.damaged["subtitle"] += 1
            return
        start = self._clock.place(packet)
        end = start + (_length(packet) or 1)
        if text := " ".join(" ".join(lines).split()):
            self._timeline.add_phrase(Phrase(text, start, end))


def _length(packet: av.Packet) -> float:
    return float((packet.duration or 0) * packet.time_base)
