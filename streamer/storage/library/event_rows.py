"""Keeps a row up to date for each event, and for each visit of a tracked object. A record may come twice."""

import json
from typing import Any

from streamer.events.records import Cross, Enter, Event, EventStart, Leave, Linger, ObjectEvent, Status, rounded
from streamer.storage.library.database import Sql, storable

# An object on a line can cross it all day.
MOST_CROSSINGS = 200


class EventRows:
    """Those of one recording, whose second 0 was at the Unix time `origin`."""

    def __init__(self, sql: Sql, source: int, recording: int, origin: float) -> None:
        self._sql, self._source, self._recording, self._origin = sql, source, recording, origin

    def add_event(self, record: EventStart | Event, still: float | None) -> None:
        row = self._event_at(record.concept, record.start)
        details: dict[str, Any] = {"number": record.id} | ({"region": record.region} if record.region else {})
        if isinstance(record, EventStart):
            if row is None:
                self._insert(
                    record.concept, None, record.start, max(record.start + 1, still or 0), record.score, still, details
                )
            return
        details |= {name: getattr(record, name) for name in ("detected", "peak", "views", "reason")}
        row = row or self._insert(record.concept, None, record.start, record.end, record.score, record.peak, {})
        shown = self._sql.execute(
            "SELECT 1 FROM thumbnails WHERE recording = ? AND time = ?", (self._recording, row["still"])
        )
        still = row["still"] if shown.fetchone() else record.peak
        self._update(row, end=record.end, score=record.score, still=still, open=False, details=details)

    def add_status(self, status: Status) -> None:
        """How far the open events have come, which is all that a killed run leaves of their ends."""
        for event in status.open:
            row = self._event_at(event.concept, event.start)
            row = row or self._insert(event.concept, None, event.start, event.detected[1], 0.0, None, {})
            if row["open"]:
                details = {"number": event.id, "detected": event.detected}
                self._update(row, end=max(row["end"], event.detected[1]), details=details)
        self._sql.execute(
            """UPDATE events INDEXED BY open_events SET end = ?2, until = at + ?2 - start
               WHERE recording = ?1 AND open AND track IS NOT NULL AND end < ?2""",
            (self._recording, status.end),
        )

    def add_to_visit(self, record: ObjectEvent, still: float | None) -> None:
        """A rotated log may lack the visit's earlier records."""
        row = self._sql.execute(
            "SELECT * FROM events WHERE recording = ? AND track = ?", (self._recording, record.track)
        ).fetchone()
        began = max(rounded(record.time - record.stayed), 0) if isinstance(record, Leave) else record.time
        if row is None:
            row = self._insert(record.concept, record.track, began, record.time, 0.0, record.time, {})
            self._set_path(row, [[record.time, *record.box]] if record.box else [])
        changes: dict[str, Any] = {"end": max(row["end"], record.time)} if row["open"] else {}
        match record:
            case Cross():
                crossings = json.loads(row["details"]).get("crossings", [])
                crossing = {"line": record.line, "direction": record.direction, "time": record.time}
                crossings += [crossing] * (crossing not in crossings)
                changes["details"] = {"crossings": crossings[:MOST_CROSSINGS]}
            case Linger():
                changes["details"] = {"lingered": True}
            case Enter(zone=str(zone)):
                self._sql.execute(
                    "INSERT OR IGNORE INTO stays VALUES (?, ?, ?, NULL)", (row["id"], storable(zone), began)
                )
            case Enter():
                changes["score"] = record.score or 0.0
            case Leave(zone=str(zone)):
                stay = row["id"], storable(zone), began, record.time
                self._sql.execute("DELETE FROM stays WHERE event = ? AND zone = ? AND abs(start - ?) < 0.01", stay[:3])
                self._sql.execute("INSERT INTO stays VALUES (?, ?, ?, ?)", stay)
            case Leave():
                changes = {"start": min(began, row["start"]), "end": record.time, "open": False}
                changes["details"] = {"reason": record.reason, "moved": bool(record.moved)}
                self._set_path(row, record.path or [])
        # It is still half outside the picture when it enters, so its next alert shows it better.
        if not isinstance(record, Leave) and row["still"] < row["start"] + 0.5:
            changes["still"] = record.time if still is None else still
            changes["details"] = changes.get("details", {}) | ({"region": record.box} if record.box else {})
        self._update(row, **changes)

    def _event_at(self, concept: str, start: float) -> Any:
        return self._sql.execute(
            "SELECT * FROM events WHERE concept = ? AND recording = ? AND start = ? AND track IS NULL",
            (storable(concept), self._recording, start),
        ).fetchone()

    def _insert(
        self,
        concept: str,
        track: int | None,
        start: float,
        end: float,
        score: float,
        still: float | None,
        details: dict[str, Any],
    ) -> Any:
        times = start, end, rounded(self._origin + start), rounded(self._origin + end)
        return self._sql.execute(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1, 0, ?) RETURNING *",
            (
                self._recording,
                self._source,
                storable(concept),
                track,
                *times,
                score,
                end if still is None else still,
                compact(details),
            ),
        ).fetchall()[0]

    def _update(self, row: Any, details: dict[str, Any] | None = None, **changes: Any) -> None:
        new, origin = {**row, **changes}, row["at"] - row["start"]
        new |= {"at": rounded(origin + new["start"]), "until": rounded(origin + new["end"])}
        self._sql.execute(
            """UPDATE events SET start = :start, end = :end, at = :at, until = :until, score = :score, still = :still,
               open = :open, details = :details WHERE id = :id""",
            new | {"details": compact(json.loads(row["details"]) | (details or {}))},
        )

    def _set_path(self, row: Any, path: list[list[float]]) -> None:
        if path:
            self._sql.execute("INSERT OR REPLACE INTO paths VALUES (?, ?)", (row["id"], compact(path)))


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
