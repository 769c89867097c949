"""Records as the rows of a table of events, for CSV and pandas alike."""

from datetime import datetime, timedelta
from typing import Any

from streamer.events.records import Enter, Event, Leave, ObjectEvent, Record, rounded, to_dict

EVENT_COLUMNS = (
    *("source", "id", "concept", "start", "end", "detected_start", "detected_end", "peak", "score"),
    *("picture", "motion", "sound", "text", "reason", "start_utc", "end_utc"),
)
OBJECT_COLUMNS = ("type", "track", "zone", "line", "direction")
"""These follow only in a run that tracks objects."""


class EventRows:
    """An object has a row for each visit to the picture or a zone, and one of no length when it crosses or lingers."""

    def __init__(self) -> None:
        self._scores: dict[tuple[str, int], float | None] = {}

    def of(self, record: Record | None) -> dict[str, Any] | None:
        match record:
            case Event(detected=[start, end]):
                return to_dict(record) | record.views | {"type": "event", "detected_start": start, "detected_end": end}
            case Enter():
                self._scores[record.source, record.track] = record.score
            case Leave():
                row = self._object_row(record, record.stayed) | {"type": "visit"}
                if record.zone is None:
                    self._scores.pop((record.source, record.track), None)
                return row
            case ObjectEvent():
                return self._object_row(record, 0.0)
        return None

    def _object_row(self, record: ObjectEvent, length: float) -> dict[str, Any]:
        start, end = rounded(max(record.time - length, 0)), record.time
        times = {"start": start, "end": end, "detected_start": start, "detected_end": end, "peak": start}
        clock = {"start_utc": utc_of(start, record), "end_utc": record.time_utc}
        return to_dict(record) | times | clock | {"score": self._scores.get((record.source, record.track))}


def utc_of(time: float, known: ObjectEvent) -> str | None:
    """The clock time of another moment in the source of `known`."""
    if known.time_utc is None:
        return None
    moment = datetime.fromisoformat(known.time_utc) + timedelta(seconds=time - known.time)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
