"""Writes a stretch of a source's chunks as an MP4."""

import contextlib
import heapq
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from streamer.errors import StreamerError
from streamer.files import replacing
from streamer.media.writing.marks import tags_for
from streamer.media.writing.tracks import VIDEO_RATE, Chunk, Track

# AAC needs the frame before the first that is heard.
SOUND_LEAD = 0.2
# Sound that waits for a first picture stops waiting after this many chunks: about a minute.
MOST_WAITING = 3000


class Clip:
    """Keeps the chunks of `tracks` from `start` until `end`, and passes over the rest. Time 0 of the file is `start`.

    Video begins at the first key frame from `lead_in` on; an edit list hides what comes before `start`. The file
    appears at `path` only once it is whole. Its methods raise StreamerError, after which it is to be discarded.
    """

    def __init__(
        self, path: Path, tracks: Sequence[Track], start: float, end: float, *, lead_in: float, mark: str
    ) -> None:
        self.path, self.start, self.end = path, start, end
        self.size = 0
        self._origin = start
        self._tracks, self._lead_in, self._mark = tracks, lead_in, mark
        self._has_video = any(track.kind == "video" for track in tracks)
        self._keyed = False
        self._beyond: list[Chunk] = []
        """Frames from after the end. One from before it may yet come, and depend on them."""
        self._waiting: list[Chunk] = []
        self._streams: dict[Track, _Stream] = {}
        self._file = contextlib.ExitStack()

    def take(self, chunk: Chunk) -> None:
        kept = self._kept(chunk)
        if not kept:
            return
        self.size += sum(len(one.data) for one in kept)
        self._waiting += kept
        # An encoder can describe its video only once it has seen a frame.
        if self._streams or self._keyed or not self._has_video or len(self._waiting) > MOST_WAITING:
            with self._explaining():
                self._write_waiting()

    def finish(self) -> None:
        if not self.size:
            raise StreamerError(f"{self.path}: not written, as nothing was recorded at that time")
        with self._explaining():
            self._write_waiting()
            self._file.close()

    def discard(self) -> None:
        """Leave nothing behind, unless the clip is finished."""
        with contextlib.suppress(OSError, av.FFmpegError):
            self._file.__exit__(GeneratorExit, GeneratorExit(), None)

    def _kept(self, chunk: Chunk) -> list[Chunk]:
        if chunk.track not in self._tracks:
            return []
        if chunk.track.kind == "audio":
            return [chunk] if self.start - SOUND_LEAD <= chunk.time < self.end else []
        if chunk.time < self._lead_in or len(self._beyond) > chunk.track.reorder_depth:
            return []
        if chunk.time >= self.end:
            self._beyond.append(chunk)
            return []
        if chunk.key and not self._keyed:
            self._keyed, self._lead_in = True, chunk.time
        kept, self._beyond = [*self._beyond, chunk], []
        return kept if self._keyed else []

    def _write_waiting(self) -> None:
        if not self._streams:
            container = self._open()
            present = [track for track in self._tracks if self._keyed or track.kind == "audio"]
            self._streams = {track: _Stream(container, track, self._origin) for track in present}
        for chunk in self._waiting:
            if stream := self._streams.get(chunk.track):
                stream.write(chunk)
        self._waiting.clear()

    def _open(self) -> Any:
        partial = self._file.enter_context(replacing(self.path))
        container = self._file.enter_context(av.open(f"file:{partial}", "w", format="mp4"))
        container.metadata.update(tags_for(self._mark))
        return container

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise StreamerError(f"{self.path}: {error.strerror}") from None


class _Stream:
    """Gives chunks the rising decoding times that MP4 demands, which Matroska and cameras leave out."""

    def __init__(self, container: Any, track: Track, start: float) -> None:
        self._stream = stream = container.add_stream_from_template(track.template, opaque=True)
        self._start = start
        self._rate = VIDEO_RATE if track.kind == "video" else stream.codec_context.sample_rate
        self._time_base = stream.time_base = Fraction(1, self._rate)
        self._depth = track.reorder_depth
        self._shown: list[int] = []
        self._decoded: int | None = None
        if stream.codec_context.name == "hevc" and container.format.name == "mp4":
            stream.codec_context.codec_tag = "hvc1"  # the only form that Apple's players open

    def write(self, chunk: Chunk) -> None:
        shown, duration = round((chunk.time - self._start) * self._rate), round(chunk.duration * self._rate)
        if self._decoded is None:
            self._shown = [shown - step * max(duration, 1) for step in range(self._depth, 0, -1)]
        # Frames are decoded at the times at which they are shown, in sorted order and a few frames early.
        due = heapq.heappushpop(self._shown, shown)
        self._decoded = due if self._decoded is None else max(due, self._decoded + 1)
        packet = av.Packet(chunk.data)
        packet.stream, packet.time_base, packet.is_keyframe = self._stream, self._time_base, chunk.key
        packet.pts, packet.dts, packet.duration = max(shown, self._decoded), self._decoded, duration
        self._stream.container.mux(packet)
