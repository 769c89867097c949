"""Finds what shows a moment, among the library's files and in a running camera's memory."""

import asyncio
import functools
import os
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from streamer.media.ring_buffer import Excerpt
from streamer.media.writing.playable import may_play, write_playable
from streamer.storage.library.store import Footage, Store
from streamer.web.live.footage import StoredFootage
from streamer.web.live.source_state import SourceState

LONGEST_CUT = 60.0
# Less than this is not worth playing, and clips of one event meet only this exactly.
SLACK = 0.5


class Playback:
    """A `recording` is as the store gives it. The coroutines run on the loop that owns the `states`."""

    def __init__(self, store: Store, states: Sequence[SourceState]) -> None:
        self._store, self._states = store, states
        self._cutting = asyncio.Semaphore()  # the cameras need the other cores

    def sources(self) -> list[dict[str, Any]]:
        return [one | {"real_path": one["path"] and _real_path(one["path"])} for one in self._store.sources()]

    async def pieces(self, recording: dict[str, Any], start: float, end: float) -> list[dict[str, Any]]:
        """What there is of a span, in order. A piece has a `url` if a browser may play its file as it is."""
        pieces = await asyncio.to_thread(self._files, recording["id"], start, end)
        for excerpt in self._held(recording, start, end):
            first, last = max(start, excerpt.start), min(end, excerpt.end)
            if not any(piece["start"] <= first + SLACK and last - SLACK <= piece["end"] for piece in pieces):
                pieces.append({"start": round(first, 3), "end": round(last, 3), "url": None})
        return sorted(pieces, key=lambda piece: piece["start"])

    def file(self, recording: int, start: float, end: float) -> Path | None:
        """The library's file that `pieces` gave with this span."""
        found = self._store.footage(recording, start, end)
        return next((one.path for one in found if one.start == start), None)

    async def cut(self, recording: dict[str, Any], start: float, end: float) -> bytes | None:
        """An MP4 from `start`, as far towards `end` as one piece reaches. Raises StreamerError."""
        end = min(end, start + LONGEST_CUT)
        held = self._held(recording, start, end)
        stored = await asyncio.to_thread(self._store.footage, recording["id"], start, end)
        pieces: list[Footage | Excerpt] = [*stored, *held]
        begun = [piece for piece in pieces if piece.start - SLACK <= start < piece.end]
        if not begun:
            return None
        async with self._cutting:
            return await asyncio.to_thread(_cut, max(begun, key=lambda piece: min(piece.end, end)), start, end)

    def for_labels(self, source: str, run: str | None, start: float, end: float) -> list[StoredFootage]:
        """A label names a file as this run does, or else by its `real_path`."""
        files = (one["name"] for one in self.sources() if one["real_path"] == source) if run is None else iter(())
        id = self._store.recording_of(next(files, source), run)
        if id is None or (recording := self._store.recording(id)) is None:
            return []
        if recording["path"]:
            return [StoredFootage(one.path, is_clip=False) for one in self._store.footage(id, start, end)]
        return [
            StoredFootage(one.path, one.start, datetime.fromtimestamp(recording["at"] + one.start, UTC))
            for one in self._store.footage(id, start, end)
        ]

    def saved_spans(self, source: str, run: str, start: float, end: float) -> list[tuple[float, float]]:
        id = self._store.recording_of(source, run)
        return [] if id is None else [(one.start, one.end) for one in self._store.footage(id, start, end)]

    def _files(self, recording: int, start: float, end: float) -> list[dict[str, Any]]:
        return [
            {"start": one.start, "end": one.end, "url": _url(recording, one) if may_play(one.path) else None}
            for one in self._store.footage(recording, start, end)
        ]

    def _held(self, recording: dict[str, Any], start: float, end: float) -> list[Excerpt]:
        for state in self._states:
            if state.footage and (state.recording.name, state.recording.header.run) == (
                recording["source"],
                recording["run"],
            ):
                return state.footage.around(start, end)
        return []


_real_path = functools.lru_cache(maxsize=100_000)(os.path.realpath)


def _cut(piece: Footage | Excerpt, start: float, end: float) -> bytes:
    with tempfile.TemporaryDirectory(prefix="streamer-") as folder:
        whole, cut = piece.path if isinstance(piece, Footage) else Path(folder, "held.mp4"), Path(folder, "cut.mp4")
        if isinstance(piece, Excerpt):
            piece.save(whole)
        write_playable(whole, max(start - piece.start, 0), min(end, piece.end) - piece.start, cut)
        return cut.read_bytes()


def _url(recording: int, file: Footage) -> str:
    return f"api/recordings/{recording}/file?start={file.start}&end={file.end}"
