"""The last moments of a live source, from which clips are cut."""

import logging
import math
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import av

from streamer.errors import StreamerError
from streamer.events.records import Record
from streamer.media.threads import MediaThread
from streamer.media.writing.clip import SOUND_LEAD, Clip
from streamer.media.writing.journal import Journal
from streamer.media.writing.tracks import Chunk, EncodedSound, EncodedVideo, Track, can_copy

log = logging.getLogger(__name__)

SHORTEST_KEEP = 30.0
MOST_HELD_BYTES = 128 << 20
MOST_QUEUED_BYTES = 64 << 20


class Packets(Record, kw_only=True, tag="packets"):
    """About a second of a live source as it came, retimed. None in place of a packet ends its track."""

    tracks: list[Track]
    """All those of the connection."""
    packets: list[tuple[Track, av.Packet | None]]


class PacketBatcher:
    """Gathers the packets of one connection's `streams` into records, which outlive the connection."""

    def __init__(self, streams: Sequence[Any]) -> None:
        self._by_kind = {stream.type: _track(stream) for stream in streams if stream.codec_context is not None}
        self._tracks = list(self._by_kind.values())
        self._packets: list[tuple[Track, av.Packet | None]] = []

    def add(self, packet: av.Packet) -> None:
        if track := self._by_kind.get(packet.stream.type):
            self._packets.append((track, packet))

    def take(self, *, last: bool = False) -> Iterator[Packets]:
        packets, self._packets = self._packets + [(track, None) for track in self._tracks if last], []
        if packets:
            yield Packets(tracks=self._tracks, packets=packets)


@dataclass(frozen=True)
class Excerpt:
    """A stretch of a live source, in memory. It reaches back to the key frame at `lead_in`."""

    start: float
    end: float
    lead_in: float
    tracks: Sequence[Track]
    chunks: Sequence[Chunk]

    @property
    def size(self) -> int:
        return sum(len(chunk.data) for chunk in self.chunks)

    def save(self, path: Path) -> None:
        """Write an MP4 whose time 0 is `start`. Raises StreamerError."""
        clip = Clip(path, self.tracks, self.start, self.end, lead_in=self.lead_in, mark="excerpt")
        try:
            for chunk in self.chunks:
                clip.take(chunk)
            clip.finish()
        finally:
            clip.discard()


class PacketRingBuffer:
    """Holds a source's last `keep` seconds, compressed. It converts and writes on a thread of its own.

    A clip that is being saved takes each chunk as that leaves memory. So it can be of any length, and its end may
    become known up to `keep` seconds late. Its journal takes each chunk as that arrives.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.keep = SHORTEST_KEEP
        self.has_packets = False
        self._chunks: deque[tuple[Chunk, list[Track]]] = deque()
        """Each with all the tracks of its connection."""
        self._lock = threading.Lock()
        self._held_bytes = self._given_bytes = self._converted_bytes = 0
        self._clips: dict[Path, Clip] = {}
        self._journals: dict[Path, Clip] = {}
        self._last_warning = ""
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = MediaThread("clips", self._work, partial(self._jobs.put, None))

    def add(self, record: Packets) -> None:
        self.has_packets = True
        for track, packet in record.packets:
            if packet is not None and self._given_bytes - self._converted_bytes > MOST_QUEUED_BYTES:
                self._warn_once("saving cannot keep up, so clips will lack some frames")
            else:
                self._given_bytes += 0 if packet is None else packet.size
                self._jobs.put(partial(self._convert, record.tracks, track, packet))

    @property
    def held(self) -> tuple[float, float] | None:
        """The times of the oldest and newest chunks."""
        with self._lock:
            return (self._chunks[0][0].time, self._chunks[-1][0].time) if self._chunks else None

    def cut(self, start: float, end: float) -> Excerpt | None:
        """What is held of a span, up to the first reconnection in it."""
        with self._lock:
            held = list(self._chunks)
        tracks = next((tracks for chunk, tracks in held if chunk.time >= start), None)
        if tracks is None:
            return None
        chunks = [chunk for chunk, connection in held if connection is tracks]
        keys = [chunk.time for chunk in chunks if chunk.key and chunk.track.kind == "video"] or [chunks[0].time]
        lead_in = max((key for key in keys if key <= start), default=keys[0])
        start, end = max(start, lead_in), min(end, max(chunk.time + chunk.duration for chunk in chunks))
        # Frames just past the end may be needed to decode those before it.
        kept = [chunk for chunk in chunks if min(lead_in, start - SOUND_LEAD) <= chunk.time < end + 1]
        return Excerpt(start, end, lead_in, tracks, kept) if start < end else None

    def begin_clip(self, path: Path, start: float, mark: str, about: Any = None) -> None:
        """`about` is JSON for whoever recovers the clip after a kill."""
        self._jobs.put(partial(self._begin_clip, path, start, mark, about))

    def end_clip(self, path: Path, end: float, saved: Callable[[Path], None]) -> None:
        """Finish a clip, and then call `saved`. A failure is logged."""
        self._jobs.put(partial(self._end_clip, path, end, saved))

    def clip_size(self, path: Path) -> int:
        """The bytes written so far to an unfinished clip."""
        clip = self._clips.get(path)
        return clip.size if clip else 0

    def journal_size(self, path: Path) -> int:
        journal = self._journals.get(path)
        return journal.size if journal else 0

    def close(self) -> None:
        """Wait for the clips that were ended."""
        self._jobs.put(None)
        self._thread.join()

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                job()
            except (StreamerError, OSError, av.FFmpegError) as error:
                self._warn_once(str(error))
        for clip in *self._clips.values(), *self._journals.values():
            clip.discard()

    def _warn_once(self, warning: str) -> None:
        if warning != self._last_warning:
            log.warning("%s: %s", self.name, warning)
        self._last_warning = warning

    def _convert(self, tracks: list[Track], track: Track, packet: av.Packet | None) -> None:
        self._converted_bytes += packet.size if packet is not None else 0
        for chunk in track.convert(packet):
            with self._lock:
                self._chunks.append((chunk, tracks))
            self._held_bytes += len(chunk.data)
            self._give(chunk, self._journals)
            while self._chunks[0][0].time < chunk.time - self.keep or self._held_bytes > MOST_HELD_BYTES:
                self._release_oldest()

    def _release_oldest(self) -> None:
        with self._lock:
            oldest, _ = self._chunks.popleft()
        self._held_bytes -= len(oldest.data)
        self._give(oldest, self._clips)

    def _give(self, chunk: Chunk, clips: dict[Path, Clip]) -> None:
        for path, clip in list(clips.items()):
            try:
                clip.take(chunk)
            except StreamerError as error:
                self._warn_once(str(error))
                clips.pop(path).discard()

    def _begin_clip(self, path: Path, start: float, mark: str, about: Any) -> None:
        if (found := self.cut(start, math.inf)) is None:
            raise StreamerError(f"{path}: not written, as nothing was recorded at that time")
        # Sound need not wait for a connection's first key frame.
        start = start if any(track.kind == "audio" for track in found.tracks) else found.start
        self._clips[path] = Clip(path, found.tracks, start, math.inf, lead_in=found.lead_in, mark=mark)
        begun: dict[Path, Clip] = {path: Journal(self._clips[path], about)}
        for chunk in found.chunks:
            self._give(chunk, begun)
        self._journals |= begun

    def _end_clip(self, path: Path, end: float, saved: Callable[[Path], None]) -> None:
        clip, journal = self._clips.pop(path, None), self._journals.pop(path, None)
        try:
            if clip:
                clip.end = end
                for chunk, _ in self._chunks:
                    clip.take(chunk)
                clip.finish()
                saved(path)
        finally:
            for one in filter(None, (clip, journal)):
                one.discard()


def _track(stream: Any) -> Track:
    if can_copy(stream):
        return Track(stream)
    return EncodedVideo(stream, preset="ultrafast", live=True) if stream.type == "video" else EncodedSound(stream)
