"""What browsers can play, and a stretch of any file as an MP4 that they all can."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import av
from av.format import Flags

from streamer.errors import SourceError
from streamer.media.container import choose_streams, decodable
from streamer.media.files import open_file
from streamer.media.replay import replaying
from streamer.media.writing.clip import Clip
from streamer.media.writing.tracks import EncodedSound, EncodedVideo, Track, can_copy

CONTAINERS = {"mp4", "webm", "ogg", "mp3", "wav", "flac"}
SOUND_CODECS = {"aac", "mp3", "opus", "vorbis", "flac", "pcm_s16le"}
# Players disagree on where a file begins whose first timestamp is later than this.
LATEST_BEGINNING = 0.1
SOUND_LEAD = 1.0


def may_play(path: Path) -> bool:
    """Whether a browser that can show its picture will also play its sound, on the analysis's clock."""
    try:
        with open_file(path) as container:
            sound = decodable(choose_streams(container).audio)
            return (
                not CONTAINERS.isdisjoint(container.format.name.split(","))
                and (container.start_time or 0) / av.time_base <= LATEST_BEGINNING
                and (sound is None or sound.codec_context.codec.canonical_name in SOUND_CODECS)
            )
    except SourceError:
        return False


def write_playable(source: Path, start: float, end: float, path: Path) -> None:
    """Write a span as H.264 and AAC, with `start` as its time 0. Raises StreamerError."""
    with replaying(str(source), until=end) as (streams, packets):
        video, sound = decodable(streams.video), decodable(streams.audio)
        # The frames of a raw stream are timed by counting them, so none can be skipped.
        raw = video and video.container.format.flags & Flags.no_timestamps.value  # type: ignore[operator]
        lead_in, packets = (0.0, packets) if raw else _from_key_frame(packets, start)
        tracks = []
        if video and can_copy(video) and (video.codec_context.name, video.codec_context.pix_fmt) == ("h264", "yuv420p"):
            tracks.append(Track(video))
        elif video:
            tracks.append(EncodedVideo(video, preset="ultrafast", wanted=lambda time: start - 1 <= time < end))
        if sound:
            tracks.append(Track(sound) if can_copy(sound) else EncodedSound(sound, wanted=lambda time: time < end))
        by_kind = {track.kind: track for track in tracks}
        clip = Clip(path, tracks, start, end, lead_in=min(lead_in, start - 1), mark="excerpt")
        try:
            for packet in packets:
                if (track := by_kind.get(packet.stream.type)) and _time(packet) < end + 1:
                    for chunk in track.convert(packet):
                        clip.take(chunk)
            for chunk in itertools.chain.from_iterable(track.convert(None) for track in tracks):
                clip.take(chunk)
            clip.finish()
        finally:
            clip.discard()


def _from_key_frame(packets: Iterator[av.Packet], start: float) -> tuple[float, Iterator[av.Packet]]:
    """The time of the last key frame before `start`, and the packets without those that nothing after it needs."""
    gop: list[av.Packet] = []
    sound: list[av.Packet] = []
    for packet in packets:
        time = _time(packet)
        if packet.stream.type == "video":
            gop = [] if packet.is_keyframe and time <= start else gop
            gop.append(packet)
        elif time >= start - SOUND_LEAD:
            sound.append(packet)
        if time > start and (packet.stream.type == "video" or not gop):
            break
    return min(map(_time, gop), default=math.inf), itertools.chain(gop, sound, packets)


def _time(packet: av.Packet) -> float:
    return float((packet.dts or 0 if packet.pts is None else packet.pts) * (packet.stream.time_base or 0))
