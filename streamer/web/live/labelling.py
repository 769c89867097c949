"""Turns what the user says on the page into rows of the labels file, and those rows into what the page shows."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from streamer.errors import StreamerError, UsageError
from streamer.media.ring_buffer import Excerpt
from streamer.web.live.footage import StoredFootage
from streamer.web.live.label_clips import LabelClips, Piece, cover, measured
from streamer.web.live.labels_file import ClipOrigin, Label, LabelsFile, SavedLabel, Sheet, source_cell
from streamer.web.live.source_state import SourceState

FindStored = Callable[[str, str | None, float, float], Sequence[StoredFootage]]
"""Gives what is on disk of a source and run between two times. It is called on a worker thread."""

CONFLICT = "that label was changed elsewhere; the page now shows it as the file has it"


class LabelConflict(StreamerError):
    """The page asked for a change to labels that are no longer as it showed them."""


@dataclass(frozen=True)
class NewLabel:
    """A label on the timeline of a file, or of one run of a camera."""

    source: str
    run: str | None
    concept: str
    start: float
    end: float
    present: bool
    event: str = ""


class Labeller:
    """Keeps no labels of its own. A change happens whole, or raises StreamerError or OSError and changes nothing.

    Raises LabelsError if `path` is there but is not a labels file.
    """

    def __init__(self, path: Path, states: Sequence[SourceState], stored: FindStored = lambda *_: ()) -> None:
        self.file, self.clips, self._stored = LabelsFile(path), LabelClips(path), stored
        self._states = {state.recording.name: state for state in states}
        self._names_of_files = {
            media.resolve(): name for name, state in self._states.items() if (media := state.recording.media)
        }
        self._cameras = {source_cell(name): name for name, state in self._states.items() if state.footage}
        self._lock = asyncio.Lock()
        self.file.read()

    def for_page(self, saved: SavedLabel) -> dict[str, Any]:
        """On its source's timeline. See static/labels.js."""
        label, origin = saved.label, saved.origin
        offset, began = (origin.start, _moment(origin.start_utc)) if origin else (0, None)
        return {
            "id": saved.id,
            "source": self._source_of(saved),
            "run": origin and origin.run,
            "concept": label.concept,
            "present": label.present,
            "event": label.event,
            "start": round(offset + label.start, 3),
            "end": label.end and round(offset + label.end, 3),
            "utc": began and (began + timedelta(seconds=label.start)).isoformat(timespec="milliseconds"),
            "clip": self.clips.owns(saved.media),
        }

    async def change(self, *, add: NewLabel | None = None, remove: Sequence[str] = ()) -> None:
        """Remove the labels with these ids, and add one. Adding what is there already changes nothing."""
        held = self._held(add) if add else []  # now, and on the thread that owns the states
        async with self._lock:
            await asyncio.to_thread(self._change, add, held, remove)

    def _held(self, new: NewLabel) -> list[Piece]:
        if (state := self._states.get(new.source)) is None:
            return []
        recording = state.recording
        if recording.media:
            if new.end > recording.reached:
                raise UsageError("the span reaches past what has been annotated")
            return [Piece(0, recording.reached, None, StoredFootage(recording.media, is_clip=False))]
        if not state.footage or new.run != recording.header.run:
            return []
        began = _moment(recording.started or "")
        excerpts = state.footage.around(new.start, new.end)
        return [Piece(one.start, one.end, began and began + timedelta(seconds=one.start), one) for one in excerpts]

    def _change(self, new: NewLabel | None, held: list[Piece], ids: Sequence[str]) -> None:
        if new and not any(isinstance(piece.content, StoredFootage) for piece in held):
            held = [*held, *measured(self._stored(new.source, new.run, new.start, new.end))]
        with self.file.editing() as sheet:
            before = sheet.labels()
            leaving = [saved for saved in before if saved.id in ids]
            if len(leaving) < len(set(ids)):
                raise LabelConflict(CONFLICT)
            made: list[Path] = []
            try:
                if new:
                    # The clip of the verdict that is being changed may be the only footage that is left.
                    pieces = measured(_clips_of([one for one in leaving if _of_run(one, new)])) + held
                    leaving += self._add(sheet, new, pieces, [one for one in before if one not in leaving], made)
                sheet.remove(leaving)
                sheet.save()
            except BaseException:
                for clip in made:
                    clip.unlink(missing_ok=True)
                raise
            for clip in filter(self.clips.owns, {saved.media for saved in leaving} - sheet.files()):
                with contextlib.suppress(OSError):  # the change has happened
                    clip.unlink()

    def _add(
        self, sheet: Sheet, new: NewLabel, pieces: list[Piece], others: list[SavedLabel], made: list[Path]
    ) -> list[SavedLabel]:
        """Gives the labels that said otherwise of the very same span. Each clip is put into `made` as it is written."""
        files = {one.content.path.resolve() for one in pieces if isinstance(one.content, StoredFootage)}
        related = [
            one for one in others if one.label.concept == new.concept and (_of_run(one, new) or one.media in files)
        ]
        if verdicts := {one.label.present for one in related if new.event and one.label.event == new.event}:
            if verdicts != {new.present}:
                raise LabelConflict(CONFLICT)
            return []
        if not (parts := cover(new.start, new.end, pieces)):
            raise UsageError("that part of the stream is no longer held")
        replaced = []
        for piece, start, end in parts:
            same = [one for one in related if _spans(one, start, end)]
            if any(one.label.present == new.present and new.event in ("", one.label.event) for one in same):
                continue
            replaced += same
            if (media := self.clips.file_for(piece.content, new.source, new.concept)) not in files:
                made.append(media)
            within = round(start - piece.start, 3), round(end - piece.start, 3)
            sheet.add(SavedLabel(media, Label(new.concept, *within, new.present, new.event), _origin(new, piece)))
        return replaced

    def _source_of(self, saved: SavedLabel) -> str:
        if saved.media in self._names_of_files:
            return self._names_of_files[saved.media]
        if saved.origin:
            return self._cameras.get(saved.origin.source, saved.origin.source)
        return next((name for name in self._cameras.values() if self.clips.is_of(saved.media, name)), str(saved.media))


def _origin(new: NewLabel, piece: Piece) -> ClipOrigin | None:
    if not (isinstance(piece.content, Excerpt) or piece.content.is_clip):
        return None
    began = piece.start_utc.isoformat(timespec="milliseconds").replace("+00:00", "Z") if piece.start_utc else ""
    return ClipOrigin(new.source, new.run or "", round(piece.start, 3), began)


def _of_run(saved: SavedLabel, new: NewLabel) -> bool:
    origin = saved.origin
    return origin is not None and (origin.source, origin.run) == (source_cell(new.source), new.run or "")


def _clips_of(labels: Sequence[SavedLabel]) -> list[StoredFootage]:
    return [StoredFootage(one.media, one.origin.start, _moment(one.origin.start_utc)) for one in labels if one.origin]


def _spans(saved: SavedLabel, start: float, end: float) -> bool:
    offset = saved.origin.start if saved.origin else 0
    return abs(offset + saved.label.start - start) + abs(offset + (saved.label.end or 0) - end) < 0.01


def _moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None
