"""Which files show a camera's recordings."""

import os
from pathlib import Path
from typing import NamedTuple

from streamer.storage.library.database import CLIPS, Database, storable


class ClipFile(NamedTuple):
    source: str
    run: str
    path: Path
    start: float
    end: float
    """The same as `start` while only its snapshot has been saved."""


def own_files(path: Path) -> list[Path]:
    """A clip, and its snapshot."""
    return [path, path.with_suffix(".jpg")]


def add_clips(database: Database, clips: list[ClipFile], *, own: bool) -> list[ClipFile]:
    """Returns those of recordings that are not known yet. Only its `own` clips are the library's to delete."""
    unknown = []
    with database.writing() as sql:
        for clip in clips:
            path = clip.path.relative_to(database.folder) if own else clip.path.absolute()
            size = sum(file.stat().st_size for file in own_files(clip.path) if own and file.is_file())
            if not sql.execute(
                """INSERT INTO clips SELECT ?, recordings.id, ?, ?, ?, ?
                   FROM recordings JOIN sources ON sources.id = source WHERE name = ? AND run = ?
                   ON CONFLICT DO UPDATE SET end = max(end, excluded.end), size = excluded.size""",
                (os.fsencode(path), clip.start, clip.end, own, size, storable(clip.source), clip.run),
            ).rowcount:
                unknown.append(clip)
    return unknown


def is_own(database: Database, path: Path) -> bool:
    """Whether `path` is a clip or a snapshot that the library saved."""
    if path.parent != database.folder / CLIPS:
        return False
    with database.reading() as sql:
        stored = os.fsencode(Path(CLIPS, path.name).with_suffix(".mp4"))
        return bool(sql.execute("SELECT 1 FROM clips WHERE path = ?", (stored,)).fetchone())
