"""Reads a video, sound or picture file from start to end."""

import contextlib
from collections.abc import Generator, Iterator
from datetime import UTC, datetime
from pathlib import Path

import av
from av.container import InputContainer

from streamer.errors import SourceError
from streamer.media.clock import clock_for
from streamer.media.container import MAX_PIXELS, Streams
from streamer.media.decoder import Decoder
from streamer.media.demuxer import Demuxer
from streamer.media.files import open_file
from streamer.media.parallel import ParallelGopDecoder
from streamer.media.second import DecodeRequirements, Gap, Second, TimedPicture
from streamer.media.skipping import GopSkipper
from streamer.media.timebase import timebase_of
from streamer.media.timeline import Timed, Timeline, instants
from streamer.sources.base import SourceInfo

TOLERABLE_DAMAGE = 0.2
# Sound is decoded as it is read, and video a few GOPs later.
SOUND_AHEAD = 240.0


class FileSource:
    """A file on disk. With `fast`, only key frames are decoded, unless they are far apart.

    With `skim`, frames that no view looks at may be left out, and GOPs are decoded in parallel. No result changes,
    unless the reader tells of its scene's `busyness`.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        name: str | None = None,
        fast: bool = False,
        skim: bool = True,
        hwaccel: str | None = None,
    ) -> None:
        self.path = Path(path)
        self.info = SourceInfo(name or str(path), path=self.path)
        self._fast, self._skim, self._hwaccel = fast, skim, hwaccel

    def read(self, needs: DecodeRequirements) -> Generator[Timed, None, None]:
        with self.open() as container:
            try:
                yield from self._decode(container, needs)
            except (av.FFmpegError, ArithmeticError, MemoryError, ValueError) as error:  # a header can claim anything
                raise SourceError(f"it cannot be decoded ({getattr(error, 'strerror', error)})") from error

    def open(self) -> InputContainer:
        return open_file(self.path, self._hwaccel)

    def _decode(self, container: InputContainer, needs: DecodeRequirements) -> Iterator[Timed]:
        clock = clock_for(container)
        timeline = Timeline(needs, picture_patience=SOUND_AHEAD)
        decoder = Decoder(container, needs, timeline, clock)
        info, streams = self.info, decoder.streams
        info.sound, info.picture = streams.audio is not None, streams.video is not None
        info.subtitles, info.started = streams.subtitles is not None or None, _recorded_at(container)
        info.duration = round(container.duration / av.time_base, 3) if container.duration else None
        info.timebase = timebase_of(container, streams.video)
        demuxer = Demuxer(container)
        try:
            yield from self._feed(demuxer, decoder, timeline)
        finally:  # also when the reader stops early
            info.damaged_packets = decoder.damaged.total() + demuxer.errors
        if (decoder.video or decoder.audio or _lacks_decoder(decoder.streams)) and not decoder.frames.total():
            raise SourceError(
                f"nothing in it could be decoded: it is damaged, in an unknown codec, or over {MAX_PIXELS:,} pixels"
            )
        info.problem = demuxer.shortfall(self.path) or _undecoded(decoder, needs, timeline)
        if decoder.video_packets == 1 and decoder.streams.audio is None:
            info.still, info.duration, info.timebase = True, 1.0, None
            picture = next((s.picture for s in timeline.finish() if not isinstance(s, Gap) and s.picture), None)
            if picture:
                yield from (TimedPicture(tick / needs.picture_rate, picture) for tick in range(needs.picture_rate))
            yield Second(0.0, 1.0, picture=picture)
        else:
            timeline.extend(clock.reached)
            yield from timeline.finish()

    def _feed(self, demuxer: Demuxer, decoder: Decoder, timeline: Timeline) -> Iterator[Timed]:
        if decoder.pictures is None or not (self._skim or self._fast):
            if decoder.pictures:
                decoder.pictures.drops_frames = False
            for packet in demuxer:
                decoder.retime(packet)
                decoder.decode(packet)
                yield from timeline.closed()
        else:
            with ParallelGopDecoder(decoder) as gops:
                for _ in GopSkipper(decoder, gops, fast=self._fast).run(demuxer):
                    yield from timeline.closed()
        decoder.finish()


def _lacks_decoder(streams: Streams) -> bool:
    return all(stream is None or stream.codec_context is None for stream in (streams.video, streams.audio))


def _undecoded(decoder: Decoder, needs: DecodeRequirements, timeline: Timeline) -> str | None:
    wanted = {"video": bool(instants(needs)), "audio": needs.sound}
    for stream in (decoder.streams.video, decoder.streams.audio):
        if stream is None or not wanted[kind := stream.type]:
            continue
        if stream.codec_context is None:
            return f"its {kind} is in a codec that FFmpeg cannot decode"
        if decoder.stats.packets[kind] and not decoder.frames[kind]:
            return f"none of its {kind} could be decoded"
        if decoder.damaged[kind] > 1 + TOLERABLE_DAMAGE * decoder.stats.packets[kind]:
            return f"{decoder.damaged[kind]} of its {decoder.stats.packets[kind]} {kind} packets are damaged"
    if timeline.late_seconds > 1:
        return f"{timeline.late_seconds:.0f} s of it are stored too far out of order to be analysed; remux the file"
    return None


def _recorded_at(container: InputContainer) -> datetime | None:
    with contextlib.suppress(KeyError, ValueError):
        moment = datetime.fromisoformat(container.metadata["creation_time"])
        # A time without a zone, or from a camera whose clock was never set, is no known time.
        if moment.tzinfo and 2000 < moment.year < 3000:
            return moment.astimezone(UTC)
    return None
