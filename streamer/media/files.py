"""Reads a video, sound or picture file from start to end."""

import contextlib
from collections.abc import Generator, Iterator
from datetime import UTC, datetime
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags

from streamer.errors import SourceError
from streamer.media.clock import LARGEST_STEP_AHEAD, Clock
from streamer.media.container import MAX_PIXELS, Streams, open_container
from streamer.media.decoder import Decoder
from streamer.media.second import Gap, Needs, Second
from streamer.media.skipping import Skipper
from streamer.media.source import Facts
from streamer.media.timeline import Timeline

# A playlist in a file's clothing must not make FFmpeg reach for the network; nor is "%d" in a name a pattern.
OPTIONS = {"protocol_whitelist": "file", "pattern_type": "none"}
# Formats that state their length, where others leave FFmpeg to guess it from the bit rate.
STATED_LENGTH = frozenset({"mov", "matroska", "avi", "flv", "asf", "flac", "mxf", "caf", "aiff"})
READ_ERRORS_IN_A_ROW = 50
TOLERABLE_DAMAGE = 0.2


class FileSource:
    """A file on disk. With `fast`, only key frames are decoded, unless they are far apart.

    With `skim`, stretches in which nothing changes are passed over.
    """

    live = False

    def __init__(self, path: str | Path, *, fast: bool = False, skim: bool = False, hwaccel: str | None = None) -> None:
        self.name = str(path)
        self.facts = Facts()
        self._fast, self._skim, self._hwaccel = fast, skim, hwaccel

    def read(self, needs: Needs) -> Generator[Second | Gap, None, None]:
        with self.open() as container:
            yield from self._decode(container, needs)

    def open(self) -> InputContainer:
        path = Path(self.name)
        try:
            if path.is_dir():
                next(path.iterdir(), None)  # fails with the cause if it cannot be listed
                raise SourceError("this folder holds no video, sound or picture files")
            if path.is_file() and path.stat().st_size == 0:
                raise SourceError("the file is empty")
            return open_container(f"file:{path}", options=OPTIONS, hwaccel=self._hwaccel)
        except OSError as error:
            raise SourceError((error.strerror or "cannot be read").lower()) from None
        except av.FFmpegError:
            raise SourceError("not a video, sound or picture file, or one whose header or index is missing") from None

    def _decode(self, container: InputContainer, needs: Needs) -> Iterator[Second | Gap]:
        jumps = container.format.flags & Flags.ts_discont.value
        origin = None if container.start_time is None else container.start_time / av.time_base
        clock = Clock(origin=origin, largest_step=LARGEST_STEP_AHEAD if jumps else None)
        timeline = Timeline(needs)
        decoder = Decoder(container, needs, timeline, clock)
        self.facts.media, self.facts.started = _describe(container, decoder.streams), _recorded_at(container)
        skipper = Skipper(decoder, fast=self._fast, skim=self._skim)
        reading = _Reading(container)
        for packet in reading:
            decoder.retime(packet)
            for _ in skipper.take(packet):
                yield from timeline.closed()
        for _ in skipper.finish():
            yield from timeline.closed()
        decoder.finish()
        if (decoder.video or decoder.audio or _lacks_decoder(decoder.streams)) and not decoder.frames.total():
            raise SourceError(
                f"nothing in it could be decoded: it is damaged, in an unknown codec, or over {MAX_PIXELS:,} pixels"
            )
        self.facts.losses = {"damaged_packets": decoder.damaged.total() + reading.errors}
        self.facts.problem = reading.shortfall() or _undecoded(decoder, needs, timeline)
        if reading.packets == 1 and decoder.streams.video is not None:
            self.facts.media.update(still=True, duration=1.0)
            picture = next((s.picture for s in timeline.finish() if isinstance(s, Second)), None)
            yield Second(0.0, 1.0, picture=picture)
        else:
            timeline.extend(clock.reached)
            yield from timeline.finish()


class _Reading:
    """A container's packets, read past damage, and whether they came to what its header promised."""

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


def _lacks_decoder(streams: Streams) -> bool:
    return all(stream is None or stream.codec_context is None for stream in (streams.video, streams.audio))


def _undecoded(decoder: Decoder, needs: Needs, timeline: Timeline) -> str | None:
    wanted = {"video": needs.picture or bool(needs.frame_rates), "audio": needs.sound}
    for stream in (decoder.streams.video, decoder.streams.audio):
        if stream is None or not wanted[kind := stream.type]:
            continue
        if stream.codec_context is None:
            return f"its {kind} is in a codec that FFmpeg cannot decode"
        if decoder.packets[kind] and not decoder.frames[kind]:
            return f"none of its {kind} could be decoded"
        if decoder.damaged[kind] > 1 + TOLERABLE_DAMAGE * decoder.packets[kind]:
            return f"{decoder.damaged[kind]} of its {decoder.packets[kind]} {kind} packets are damaged"
    if timeline.late_seconds > 1:
        return f"{timeline.late_seconds:.0f} s of it are stored too far out of order to be analysed; remux the file"
    return None


def _describe(container: InputContainer, streams: Streams) -> dict[str, object]:
    media: dict[str, object] = {"sound": streams.audio is not None, "picture": streams.video is not None}
    if container.duration:
        media["duration"] = round(container.duration / av.time_base, 3)
    return media


def _recorded_at(container: InputContainer) -> datetime | None:
    with contextlib.suppress(KeyError, ValueError):
        moment = datetime.fromisoformat(container.metadata["creation_time"])
        # A time without a zone, or from a camera whose clock was never set, is no known time.
        if moment.tzinfo and 2000 < moment.year < 3000:
            return moment.astimezone(UTC)
    return None
