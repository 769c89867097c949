"""Clips and copies of a file."""

import bisect
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import av

from streamer.media.container import decodable
from streamer.media.replay import INTERLEAVING, frame_times, replaying
from streamer.media.timeline import TOLERANCE
from streamer.media.writing.clip import SOUND_LEAD, Clip
from streamer.media.writing.tracks import KEY_FRAME_SECONDS, Chunk, EncodedSound, EncodedVideo, Paint, Track, can_copy

# With key frames further apart than this, encoding makes smaller clips than copying.
LONGEST_LEAD_IN = 12.0

Span = tuple[float, float, Path]
Progress = Callable[[float], None]
"""Is told the time reached. It can abandon the unfinished files by raising an error."""


def cut_clips(source: str, spans: Sequence[Span], progress: Progress, *, mark: str, limit: float = math.inf) -> None:
    """Write each span of a file to its path, in one pass, with nothing from `limit` on. `spans` are sorted."""
    until = max(end for _, end, _ in spans)
    with replaying(source, until=until) as (streams, packets):
        video, sound = decodable(streams.video), decodable(streams.audio)
        lead_ins = _key_frames_before(source, spans, until) if video and can_copy(video) else None
        tracks = [Track(video)] if lead_ins else []
        if not lead_ins:
            lead_ins = [start // KEY_FRAME_SECONDS * KEY_FRAME_SECONDS for start, _, _ in spans]
            if video:
                tracks.append(EncodedVideo(video, wanted=_covering(spans, lead=KEY_FRAME_SECONDS)))
        if sound:
            tracks.append(Track(sound) if can_copy(sound) else EncodedSound(sound, wanted=_covering(spans, lead=1)))
        clips = [
            (min(lead_in, start - SOUND_LEAD), Clip(path, tracks, start, end, lead_in=lead_in, mark=mark))
            for (start, end, path), lead_in in zip(spans, lead_ins, strict=True)
        ]
        _write(_before(limit, _chunks(tracks, packets)), clips, progress)


def write_copy(source: str, path: Path, paint: Paint | None, progress: Progress, *, until: float, mark: str) -> None:
    """Write the picture and sound of a file's first `until` seconds, with any `paint` applied to each frame."""
    with replaying(source, until=until) as (streams, packets):
        video, sound = decodable(streams.video), decodable(streams.audio)
        tracks: list[Track] = []
        if video and not paint and can_copy(video) and _begins_with_key_frame(source):
            tracks.append(Track(video))
        elif video:
            tracks.append(EncodedVideo(video, prompt=False, wanted=lambda time: 0 <= time < until, paint=paint))
        if sound:
            tracks.append(Track(sound) if can_copy(sound) else EncodedSound(sound))
        chunks = _before(until, _chunks(tracks, packets))
        _write(chunks, [(-math.inf, Clip(path, tracks, 0.0, math.inf, lead_in=-TOLERANCE, mark=mark))], progress)


def _begins_with_key_frame(source: str) -> bool:
    """If not, copying would bring along frames that an edit list hides."""
    keys = frame_times(source, until=LONGEST_LEAD_IN, keys_only=True)
    return bool(keys) and keys[0] >= -TOLERANCE


def _before(limit: float, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Each track up to its first chunk at `limit`, on which frames that are shown earlier may depend."""
    ended = set()
    for chunk in chunks:
        if chunk.time >= limit:
            ended.add(chunk.track)
        if chunk.track not in ended:
            yield chunk


def _key_frames_before(source: str, spans: Sequence[Span], until: float) -> list[float] | None:
    """The key frame from which to copy each span, or None if one is too far back."""
    keys = frame_times(source, until=until, keys_only=True)
    if not keys:
        return None
    found = [keys[max(bisect.bisect_right(keys, start) - 1, 0)] for start, _, _ in spans]
    return found if all(span[0] - key <= LONGEST_LEAD_IN for span, key in zip(spans, found, strict=True)) else None


def _covering(spans: Sequence[Span], *, lead: int) -> Callable[[float], bool]:
    seconds = {second for start, end, _ in spans for second in range(math.floor(start) - lead, math.ceil(end) + 1)}
    return lambda time: math.floor(time) in seconds


def _chunks(tracks: Sequence[Track], packets: Iterable[av.Packet]) -> Iterator[Chunk]:
    by_kind = {track.kind: track for track in tracks}
    for packet in packets:
        if track := by_kind.get(packet.stream.type):
            yield from track.convert(packet)
    for track in tracks:
        yield from track.convert(None)


def _write(chunks: Iterable[Chunk], clips: Sequence[tuple[float, Clip]], progress: Progress) -> None:
    """Offer each clip the chunks from its time on, with only the overlapping clips open at once."""
    coming = deque(clips)
    current: list[Clip] = []
    try:
        for chunk in chunks:
            while coming and coming[0][0] <= chunk.time:
                current.append(coming.popleft()[1])
            for clip in current:
                clip.take(chunk)
            for clip in [clip for clip in current if clip.end + INTERLEAVING < chunk.time and clip.size]:
                clip.finish()
                current.remove(clip)
            progress(chunk.time)
        for clip in [*current, *(clip for _, clip in coming)]:
            clip.finish()
    finally:
        for clip in current:
            clip.discard()
