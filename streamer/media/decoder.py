"""Decodes a container's packets onto a timeline."""

from collections.abc import Iterable

import av
from av.container import InputContainer

from streamer.media.clock import Clock
from streamer.media.container import choose_streams
from streamer.media.second import Needs, Phrase, Region
from streamer.media.sound import BATCH_SECONDS, SoundConverter
from streamer.media.timeline import Shown, Timeline, instants
from streamer.media.video import GUESSED_TIMES, Tally, VideoDecoder, quarter_turns  # noqa: F401


class Decoder:
    """Feeds `timeline` from the streams that `needs` calls for.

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
        self.needs = needs
        self.streams = streams = choose_streams(container)
        self.video = streams.video if instants(needs) and _decodable(streams.video) else None
        self.audio = streams.audio if needs.sound and _decodable(streams.audio) else None
        self.tally = Tally()
        self.damaged, self.frames = self.tally.damaged, self.tally.frames
        self.pictures = self.video and VideoDecoder(
            self.video, needs, self.tally, start=timeline.reached, low_delay=low_delay, ignored=ignored
        )
        self._timeline, self._clock = timeline, clock
        self._subtitles = streams.subtitles if needs.text else None
        self._timed = {stream.index for stream in (streams.video, streams.audio) if stream is not None}
        self._sound = SoundConverter(batch=0.0 if low_delay else BATCH_SECONDS)
        self._format = container.format.name
        self._stated_rate = self.audio.sample_rate if self.audio else 0
        self._true_length: float | None = None
        timeline.expect_picture, timeline.expect_sound = self.video is not None, self.audio is not None

    def retime(self, packet: av.Packet) -> None:
        """Put a packet's timestamps on the timeline. Call it for every packet, in the order of reading."""
        if packet.stream is self.streams.audio:
            self._distrust_invented_times(packet)
        if packet.stream_index in self._timed:
            self._clock.retime(packet)

    def decode(self, packet: av.Packet) -> None:
        """Take a retimed packet of any stream."""
        stream = packet.stream
        if stream is self.video and self.pictures:
            self.show(self.pictures.decode(packet))
        elif stream is self.audio:
            self._decode_audio(packet)
        elif stream is self._subtitles:
            self._decode_subtitles(packet)

    def show(self, frames: Iterable[Shown], hold_until: float = 0.0) -> None:
        """Put frames on the timeline. The last stays on show until `hold_until`, in place of undecoded ones."""
        for shown in frames:
            self._timeline.add_picture(*shown)
        if hold_until and self.pictures:
            self._timeline.hold_picture(hold_until)
            self.pictures.due = hold_until

    def drain_video(self, hold_until: float = 0.0) -> None:
        """Show the frames that the decoder holds back. It can go on at any key frame."""
        if self.pictures:
            self.show(self.pictures.drain(), hold_until)

    def finish(self) -> None:
        self.drain_video()
        if self.audio is not None:
            self._decode_audio(None)
            for samples, time in self._sound.flush():
                self._timeline.add_sound(samples, time)

    def _distrust_invented_times(self, packet: av.Packet) -> None:
        if self._format == "avi" and _decodable(packet.stream) and packet.stream.codec_context.name.startswith("g726"):
            packet.pts = packet.dts = None  # FFmpeg counts their bytes where it should count their blocks
        elif self._format == "mpegts" and self._true_length:
            # Between the stored times, FFmpeg goes on counting at the sample rate that the stream began with.
            packet.duration = round(self._true_length / packet.time_base)
            if packet.pos is None:
                packet.pts = packet.dts = None

    def _decode_audio(self, packet: av.Packet | None) -> None:
        assert self.audio is not None
        for frame in self.tally.decode(self.audio.codec_context, packet):
            try:
                rate = frame.sample_rate
                self._true_length = None if rate == self._stated_rate else frame.samples / rate
                for samples, time in self._sound.convert(frame, frame.time):
                    self._timeline.add_sound(samples, time)
            except (av.FFmpegError, ValueError, ZeroDivisionError):  # a damaged header can claim any rate or layout
                self.damaged["audio"] += 1
                self._sound = SoundConverter()

    def _decode_subtitles(self, packet: av.Packet) -> None:
        try:
            lines = [subtitle.dialogue.decode(errors="replace") for subtitle in packet.decode()]  # type: ignore[attr-defined]
        except av.FFmpegError:
            self.damaged["subtitle"] += 1
            return
        start = self._clock.place(packet)
        end = start + float((packet.duration or 0) * packet.time_base or 1)
        if text := " ".join(" ".join(lines).split()):
            self._timeline.add_phrase(Phrase(text, start, end))


def _decodable(stream: av.stream.Stream | None) -> bool:
    return stream is not None and stream.codec_context is not None
