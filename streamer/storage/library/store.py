"""What a library holds, as dicts that are ready for JSON."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from streamer.errors import SourceError
from streamer.events.records import THUMBNAIL_SIDE
from streamer.storage.library import activity, event_queries
from streamer.storage.library.database import Database, storable, valid_id
from streamer.storage.library.filters import Filters, distinct
from streamer.storage.library.schema import LONG_EVENT
from streamer.storage.library.stretches import clock_time

EVERYTHING = Filters()
# A camera's long event is saved in parts of about ten minutes.
LONGEST_CLIP = 3600


class Footage(NamedTuple):
    """A media file whose second 0 is second `start` of a recording."""

    path: Path
    start: float
    end: float


class Store(Database):
    """`at` and `until` are Unix times. `start`, `end` and `time` are seconds in a recording: one run of one source."""

    def sources(self) -> list[dict[str, Any]]:
        with self.reading() as sql:
            rows = sql.execute(
                """SELECT name, live, path, gone, min(at) AS at, max(at + end - start) AS until FROM sources
                   JOIN recordings ON source = sources.id JOIN stretches ON recording = recordings.id
                   GROUP BY sources.id ORDER BY name"""
            )
            return [{**row, "live": bool(row["live"]), "gone": bool(row["gone"]), "path": _path(row)} for row in rows]

    def concepts(self) -> list[str]:
        with self.reading() as sql:
            return distinct(sql, "events", "concept")

    def zones(self) -> list[str]:
        with self.reading() as sql:
            return distinct(sql, "stays", "zone")

    def events(
        self, filters: Filters = EVERYTHING, limit: int = 100, after: str | None = None, *, oldest_first: bool = False
    ) -> list[dict[str, Any]]:
        """Those that overlap the period, by their start. The next page is `after` the last one's `cursor`."""
        with self.reading() as sql:
            return event_queries.page(sql, filters, limit, after, oldest_first)

    def event(self, id: int) -> dict[str, Any] | None:
        with self.reading() as sql:
            return next(iter(event_queries.by_ids(sql, [id])), None)

    def star(self, id: int, starred: bool = True) -> bool:
        """False if there is no such event."""
        with self.writing() as sql:
            return bool(
                sql.execute("UPDATE events SET starred = ? WHERE id = ?", (bool(starred), valid_id(id))).rowcount
            )

    def recording(self, id: int) -> dict[str, Any] | None:
        with self.reading() as sql:
            row = sql.execute(
                """SELECT recordings.id, name AS source, live, run, complete, path, header,
                          (SELECT max(end) FROM stretches WHERE recording = recordings.id) AS seconds
                   FROM recordings JOIN sources ON sources.id = source WHERE recordings.id = ?""",
                (valid_id(id),),
            ).fetchone()
            if row is None:
                return None
            known = {"live": bool(row["live"]), "complete": bool(row["complete"]), "header": json.loads(row["header"])}
            return {**row, **known, "path": _path(row), "at": clock_time(sql, id, 0)}

    def recording_of(self, source: str, run: str | None = None) -> int | None:
        """The id of a source's recording in a run, or of its latest."""
        with self.reading() as sql:
            return sql.execute(
                """SELECT max(recordings.id) FROM recordings JOIN sources ON sources.id = source
                   WHERE name = ?1 AND run = coalesce(?2, run)""",
                (storable(source), run and storable(run)),
            ).fetchone()[0]

    def tracks(self, recording: int, start: float, end: float) -> list[dict[str, Any]]:
        """The visits that overlap a span. One that has not ended has only its first box."""
        with self.reading() as sql:
            rows = sql.execute(
                f"""SELECT id, track, concept, start, end, rows FROM events LEFT JOIN paths ON event = id WHERE id IN (
                        SELECT id FROM events WHERE recording = ?1 AND start BETWEEN ?3 - {LONG_EVENT} AND ?2
                        UNION SELECT id FROM events INDEXED BY long_events WHERE until - at > {LONG_EVENT}
                    ) AND +recording = ?1 AND +track IS NOT NULL AND start <= ?2 AND end >= ?3 ORDER BY start""",
                (valid_id(recording), end, start),
            ).fetchall()
            return [
                {name: row[name] for name in ("track", "concept", "start", "end")}
                | {"path": json.loads(row["rows"] or "[]"), "stays": event_queries.stays_of(sql, row["id"])}
                for row in rows
            ]

    def thumbnail(self, recording: int, time: float) -> bytes | None:
        """A JPEG, for the `still` of an event or a hit. One that is not stored is taken from the footage."""
        with self.reading() as sql:
            row = sql.execute(
                """SELECT jpeg FROM thumbnails WHERE recording = ?1 AND time BETWEEN ?2 - 0.5 AND ?2 + 0.5
                   ORDER BY abs(time - ?2) LIMIT 1""",
                (valid_id(recording), time),
            ).fetchone()
        if row:
            return row["jpeg"]
        from streamer.media.stills import stills_of  # FFmpeg is slow to import

        for path, start, end in self.footage(recording, time, time):
            with contextlib.suppress(SourceError):
                second = max(int(min(time, end - 1) - start), 0)
                return dict(stills_of(path, [second], THUMBNAIL_SIDE)).get(second)
        return None

    def footage(self, recording: int, start: float, end: float) -> list[Footage]:
        """The fewest files that show as much of a span as was saved, in order: a file itself, or a camera's clips."""
        if (about := self.recording(recording)) and about["path"]:
            return [Footage(Path(about["path"]), 0.0, about["seconds"])] if os.path.isfile(about["path"]) else []
        with self.reading() as sql:
            rows = sql.execute(
                """SELECT path, start, end FROM clips
                   WHERE recording = ?1 AND start BETWEEN ?3 - ?4 AND ?2 AND end >= ?3 AND end > start
                   ORDER BY start""",
                (valid_id(recording), end, start, LONGEST_CLIP),
            ).fetchall()
        clips = [Footage(self.folder / os.fsdecode(path), begins, ends) for path, begins, ends in rows]
        return _covering([clip for clip in clips if os.path.isfile(clip.path)], start, end)

    def timeline(self, filters: Filters, resolution: float = 60) -> list[dict[str, Any]]:
        """For each source and concept, `spans` of [at, until, count]. Events closer than `resolution` share one."""
        with self.reading() as sql:
            return activity.timeline(sql, filters, resolution)

    def counts(self, filters: Filters, step: float = 3600) -> list[dict[str, Any]]:
        """For each source and concept, the `counts` of the events that began in each step of the period."""
        with self.reading() as sql:
            return activity.counts(sql, filters, step)

    def coverage(self, filters: Filters) -> dict[str, list[list[float]]]:
        """For each source, the spans of [at, until] in which it was watched."""
        with self.reading() as sql:
            return activity.coverage(sql, filters)


def _covering(clips: list[Footage], start: float, end: float) -> list[Footage]:
    chosen: list[Footage] = []
    while clips and (not chosen or start < end - 0.5):
        begun = [clip for clip in clips if clip.start <= max(start, clips[0].start) + 0.5]
        chosen.append(max(begun, key=lambda clip: (min(clip.end, end), clip.start - clip.end)))
        start = chosen[-1].end
        clips = [clip for clip in clips if clip.end > start]
    return chosen


def _path(row: Any) -> str | None:
    return row["path"] and os.fsdecode(row["path"])
