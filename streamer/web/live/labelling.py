"""Turns what the user says on the page into rows of a labels file, and clips of streams for them to point at."""

import asyncio
import dataclasses
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from streamer.errors import StreamerError, UsageError
from streamer.media.ring_buffer import Excerpt
from streamer.names import RESERVED, sensed, slug, without_sense
from streamer.web.live.labels_file import Label, LabelsFile
from streamer.web.live.source_state import SourceState

LONGEST_NAME = 80


class Labeller:
    """Raises LabelsError if `path` is there but is not a labels file."""

    def __init__(self, path: Path, states: Sequence[SourceState]) -> None:
        self.file = LabelsFile(path)
        self._lock = asyncio.Lock()
        self._rows: defaultdict[SourceState, dict[Label, tuple[Path, Label]]] = defaultdict(dict)
        """For each label on a source's timeline, its row: for a stream, that is on the clip's timeline."""
        by_file = {state.recording.media.resolve(): state for state in states if state.recording.media}
        for media, label in self.file.read():
            if media in by_file:
                self._rows[by_file[media]][label] = media, label

    def labels_of(self, state: SourceState) -> list[dict[str, Any]]:
        return [dataclasses.asdict(label) for label in self._rows[state]]

    async def add(self, state: SourceState, label: Label) -> None:
        """Raises StreamerError or OSError, and then leaves nothing behind."""
        async with self._lock:
            if label in self._rows[state]:
                return
            if media := state.recording.media:
                if label.end > state.recording.reached:
                    raise UsageError("the span reaches past what has been annotated")
                await asyncio.to_thread(self.file.add, media, label)
                row = media, label
            elif state.footage and (excerpt := state.footage.cut(label.start, label.end)):
                row = await asyncio.to_thread(self._add_clip, state.recording.name, label, excerpt)
            else:
                raise UsageError("that part of the stream is no longer held")
            self._rows[state][label] = row
            state.version += 1

    async def remove(self, state: SourceState, label: Label) -> None:
        async with self._lock:
            if row := self._rows[state].get(label):
                await asyncio.to_thread(self.file.remove, *row)
                del self._rows[state][label]
                state.version += 1
                if state.footage:
                    row[0].unlink(missing_ok=True)

    def _add_clip(self, source: str, label: Label, excerpt: Excerpt) -> tuple[Path, Label]:
        name = (
            f"{time.strftime('%Y%m%d-%H%M%S')}-{slug(source)[:24]}-{slug(label.concept)[:24]}-{os.urandom(3).hex()}.mp4"
        )
        clip = self.file.path.parent / "clips" / name
        start, end = max(label.start, excerpt.start), min(label.end, excerpt.end)
        within = dataclasses.replace(label, start=round(start - excerpt.start, 3), end=round(end - excerpt.start, 3))
        excerpt.save(clip)
        try:
            self.file.add(clip, within)
        except (StreamerError, OSError):
            clip.unlink()
            raise
        return clip, within


def parse_label(body: Any) -> Label:
    """The label in a request. Raises UsageError."""
    match body:
        case {
            "concept": str(name),
            "start": int() | float() as start,
            "end": int() | float() as end,
            "present": bool(),
        }:
            concept = sensed(name)
            if not 0 < len(concept) <= LONGEST_NAME or without_sense(concept) in RESERVED:
                raise UsageError(f"{name[:LONGEST_NAME]!r} cannot name a concept")
            if not 0 <= start < end < 1e10:
                raise UsageError("a span starts at 0 or later, and ends after it starts")
            return Label(concept, float(start), float(end), body["present"])
    raise UsageError('a label is {"concept": text, "start": seconds, "end": seconds, "present": true or false}')
