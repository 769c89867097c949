"""Follows MPEG-TS into another codec, as when a camera's settings change. PyAV would keep its first decoder."""

import contextlib
import io
import re
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from typing import cast

import av
from av.container import InputContainer

from streamer.media.container import open_container

TICK = Fraction(1, 90_000)
# How each codec's packets begin.
SIGNATURES = {
    "video": re.compile(
        rb"\0{2,3}\x01(?:(?P<h264>[\x09\x27\x67])|(?P<hevc>[\x40\x46]\x01)|(?P<mpeg2video>\xb3)|(?P<mpeg4>\xb0))"
    ),
    "audio": re.compile(
        rb"\xff(?:(?P<aac>[\xf0\xf1\xf8\xf9])|(?P<mp2>[\xf4\xf5\xfc\xfd])|(?P<mp3>[\xe2\xe3\xf2\xf3\xfa\xfb]))"
        rb"|(?P<ac3>\x0b\x77)"
    ),
}
# Damaged sound can begin like another codec's, but not this often in a row.
AGREEING = {"video": 1, "audio": 4}
# The muxer insists on these, though MPEG-TS does not store them.
PLACEHOLDERS = {"video": {"width": 16, "height": 16}, "audio": {"rate": 48_000}}


def following_codecs(container: InputContainer, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """From a change of codec on, packets belong to the streams of a new container, whose decoders fit."""
    if container.format.name not in ("mpegts", "hls"):
        yield from packets
        return
    tracks = {
        stream.index: _Track(stream)
        for stream in container.streams
        if stream.type in SIGNATURES and stream.codec_context and stream.time_base == TICK
    }
    for packet in packets:
        if track := tracks.get(packet.stream_index):
            if track.changes_with(packet):
                _renew([one for one in tracks.values() if one.samples])
                container = cast(InputContainer, track.stream.container)
            packet.stream = track.stream
        if packet.stream.container is container and not any(one.awaits_key for one in tracks.values()):
            yield packet


class _Track:
    def __init__(self, stream: av.stream.Stream) -> None:
        self.stream, self.kind, self.codec = stream, stream.type, stream.codec_context.codec.canonical_name
        self.samples: list[bytes] = []
        """The latest packets from which `codec` can be probed."""
        self.awaits_key = False
        """Whether its codec has changed, and no key frame has come since. FFmpeg's parser swallows the first."""
        self._recent: deque[tuple[str | None, bytes]] = deque(maxlen=AGREEING[self.kind])
        self._is_recognised = False

    def changes_with(self, packet: av.Packet) -> bool:
        if self.kind == "video" and not packet.is_keyframe:
            match = SIGNATURES["video"].match(memoryview(packet))
            self.awaits_key = bool(self._is_recognised and match and match.lastgroup != self.codec)
            return False
        self.awaits_key = False
        match = SIGNATURES[self.kind].match(data := bytes(packet))
        self._recent.append((codec := match.lastgroup if match else None, data))
        self._is_recognised |= codec == self.codec
        is_new = self._is_recognised and codec not in (None, self.codec)
        if is_new and [name for name, _ in self._recent].count(codec) < AGREEING[self.kind]:
            return False
        self.codec = str(codec) if is_new else self.codec
        self.samples = [data for name, data in self._recent if name == codec]
        return is_new


def _renew(tracks: list[_Track]) -> None:
    """Have FFmpeg probe a short stream of the tracks' samples. If it cannot, they show as undecodable."""
    with contextlib.suppress(av.FFmpegError, ValueError):
        with av.open(buffer := io.BytesIO(), "w", format="mpegts") as output:
            streams = [output.add_mux_stream(track.codec, **PLACEHOLDERS[track.kind]) for track in tracks]
            for track, stream in zip(tracks, streams, strict=True):
                for index, sample in enumerate(track.samples):
                    packet = av.Packet(sample)
                    packet.stream, packet.time_base, packet.is_keyframe = stream, TICK, True
                    packet.pts = packet.dts = index * 2000
                    output.mux(packet)
        probed = open_container(io.BytesIO(buffer.getvalue()), format="mpegts", options={})
        for track, stream in zip(tracks, probed.streams, strict=True):
            track.stream = stream
